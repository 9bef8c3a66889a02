"""Tables that mix decimal points with commas, or percentages with fractions."""

import numpy as np
import pandas as pd
import pytest

from markersift import InputError, read
from markersift.io.tables.typed import numbers_in

SAMPLES = ["s1", "s2", "s3", "s4"]


@pytest.fixture(params=["rows", "columns", "workbook", "frame", "wide"])
def load(request, tmp_path):
    """Read columns of text, as they may be saved."""

    def load(columns, **options):
        frame = pd.DataFrame(columns, pd.Index(SAMPLES, name="sample"))
        if request.param == "frame":
            return read(frame, **options).X
        path = tmp_path / "table.txt"
        if request.param == "workbook":
            path = tmp_path / "table.xlsx"
            frame.to_excel(path)
        elif request.param == "columns":
            frame.T.to_csv(path, sep="\t")
            options["samples_in"] = "columns"
        elif request.param == "wide":  # The columns stand in the middle, which another converter reads.
            gaps = pd.DataFrame("NaN", frame.index, range(9000))
            pd.concat([gaps.iloc[:, :1000].add_prefix("left"), frame, gaps.add_prefix("right")], axis=1).to_csv(
                path, sep="\t"
            )
            options |= {"samples_in": "rows", "header": 1}
        else:
            frame.to_csv(path, sep="\t")
        return read(path, **options).X[list(columns)]

    return load


THREE_DECIMALS = ["26.001", "25.100", "24.999", "27.340"]
COMMAS = ["94,564", "153,84", "12,5", "0,75"]


def test_three_decimals_beside_a_column_of_commas_are_never_thousands(load):
    columns = {"a": THREE_DECIMALS, "b": THREE_DECIMALS[::-1], "weight": COMMAS}
    with pytest.raises(InputError, match=r"'26\.001' in row 2, column .*--decimal"):
        load(columns)
    X = load(columns, decimal=".")
    assert X["a"].tolist() == [26.001, 25.1, 24.999, 27.34]
    assert X["weight"].tolist() == [94.564, 153.84, 12.5, 0.75]


def test_the_mark_given_does_not_make_thousands_of_a_second_column_of_commas(load):
    columns = {
        "a": THREE_DECIMALS,
        "b": THREE_DECIMALS,
        "score": COMMAS,
        "mass": ["94,564", "184,262", "7,100", "9,001"],
    }
    with pytest.raises(InputError, match=r"'94,564' .* with one mark"):
        load(columns, decimal=".")


def test_a_grouped_number_in_one_column_does_not_outvote_three_decimals_in_the_rest(load):
    with pytest.raises(InputError, match="--decimal"):
        load({"a": [*THREE_DECIMALS[:3], "0"], "b": THREE_DECIMALS, "weight": ["1.200,5", "3,5", "7,25", "8"]})


def test_a_table_that_plainly_groups_thousands_does_so_throughout(load):
    X = load({"a": ["1.200,5", "3,5", "7,25", "8"], "b": COMMAS, "cells": ["8.309", "12.000", "45.120", "9.001"]})
    assert X["cells"].tolist() == [8309, 12_000, 45_120, 9001]


def test_each_feature_may_show_its_own_mark(load):
    points = ["1.5", "2.25", "3.5", "4.75"]
    X = load({"a": points, "b": points, "weight": COMMAS})
    assert X["a"].tolist() == [1.5, 2.25, 3.5, 4.75]
    assert X["weight"].tolist() == [94.564, 153.84, 12.5, 0.75]


def test_what_may_be_a_thousand_in_a_feature_of_the_other_mark_is_asked_about(load):
    points = ["1.5", "2.25", "3.5", "4.75"]
    columns = {"a": points, "b": points, "cells": ["1.200", "850,5", "920,25", "77,5"]}
    with pytest.raises(InputError, match=r"'1\.200' .*--decimal"):
        load(columns)
    X = load(columns, decimal=",")
    assert (X["a"].iloc[0], X["cells"].iloc[0]) == (1.5, 1200)


@pytest.mark.parametrize("marks", [".,", ",."])
def test_thousands_among_smaller_numbers_are_thousands(load, marks):
    columns = {"a": ["1.5", "2.25", "3.5", "4.75"], "cells": ["1,200", "850", "12,345", "1,234,567"]}
    respelt = {name: [cell.translate(str.maketrans(".,", marks)) for cell in cells] for name, cells in columns.items()}
    assert load(respelt)["cells"].tolist() == [1200, 850, 12_345, 1_234_567]


def test_quoted_thousands_in_a_comma_separated_file_are_thousands(tmp_path):
    (tmp_path / "a.csv").write_text('id,a,platelets\ns1,1.5,"250,000"\ns2,2.5,"310,500"\n')
    assert read(tmp_path / "a.csv").X["platelets"].tolist() == [250_000, 310_500]


def test_a_percentage_beside_a_fraction_is_named(load):
    with pytest.raises(InputError, match=r"'45%' in row 2, .* but '0\.45' in row .* one way"):
        load({"share": ["45%", "0.45", "50%", "0.3"], "b": ["1", "2", "3", "4"]})


def test_percentages_on_one_scale_are_their_numbers(load):
    X = load(
        {
            "all": ["45%", "5 %", "0", "50%"],
            "some": ["45%", "40", "0.5", "50%"],
            "small": ["0.5%", "0.4", "0.7%", "0.6"],
            "fractions": ["0.1", "0.2", "0.3", "0.4"],
        }
    )
    assert X.to_numpy().T.tolist() == [[45, 5, 0, 50], [45, 40, 0.5, 50], [0.5, 0.4, 0.7, 0.6], [0.1, 0.2, 0.3, 0.4]]


def test_a_description_on_both_scales_is_not_taken_for_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("id,fat,a\ns1,45%,1\ns2,0.4,2\ns3,0.3,3\n")
    numbers = numbers_in(read(tmp_path / "a.csv", set_aside="fat").metadata["fat"])
    np.testing.assert_array_equal(numbers.values, [np.nan, 0.4, 0.3])
    assert numbers.is_word.tolist() == [True, False, False]
