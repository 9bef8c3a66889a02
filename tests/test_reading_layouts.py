"""Tables whose block of measurements has rows and columns of descriptions around it."""

import numpy as np
import pytest

from markersift import InputError, read

NAMES = ["urea", "iron", "zinc"]
VALUES = np.array([[10.5, 20.5, 30.5], [11.5, 21.5, 31.5], [12.5, 22.5, 32.5], [13.5, 23.5, 33.5]])
FEATURE_ROWS = "urea,1176,10.5,11.5,12.5,13.5\niron,23925,20.5,21.5,22.5,23.5\nzinc,23994,30.5,31.5,32.5,33.5\n"
HEADER = "metabolite,PubChem,s1,s2,s3,s4\n"
STATUS = ["ill", "ill", "well", "well"]


def tiered(lower):
    """Each sample's row, with a retention time before each measurement."""
    rows = [f"s{n},{STATUS[n - 1]}," + ",".join(f"2.{n},{value}" for value in row) for n, row in enumerate(VALUES, 1)]
    return f"Sample,,urea Results,,iron Results,,zinc Results,\nName,status,{','.join([lower] * 3)}\n" + "\n".join(rows)


def long(value="Area"):
    """A row for each of two fragments of each compound, which repeat the compound's value."""
    rows = [
        f"s{n}.raw,{STATUS[n - 1]},{name},y{fragment},{n + fragment}.1,{measured}"
        for n, row in enumerate(VALUES, 1)
        for name, measured in zip(NAMES, row, strict=True)
        for fragment in (1, 2)
    ]
    return f"Acquired,status,Compound,Ion,RT,{value}\n" + "\n".join(rows)


LAYOUTS = {
    "rows above": f",batch,1,2,1,2\n,status,ill,ill,well,well\n{HEADER}{FEATURE_ROWS}",
    "rows above under a title": f"My study,,,,,\n,batch,1,2,1,2\n,status,ill,ill,well,well\n{HEADER}{FEATURE_ROWS}",
    "labels in the first column": f"status,,ill,ill,well,well\n{HEADER}{FEATURE_ROWS}",
    "labels that span": f",status,ill,,well,\n{HEADER}{FEATURE_ROWS}",
    "an unusual heading": f",status,ill,,well,\n{HEADER.replace('metabolite', 'Stoff')}{FEATURE_ROWS}",
    "names above and groups in the header": (
        f",sample,s1,s2,s3,s4\n,status,ill,ill,well,well\nmetabolite,PubChem,a,a,b,b\n{FEATURE_ROWS}"
    ),
    "names in a later column": (
        "class,metabolite,PubChem,s1,s2,s3,s4\n,status,,ill,ill,well,well\n"
        + "".join(f"small,{row}\n" for row in FEATURE_ROWS.split())
    ),
    "empty first cells": (
        "HMDB,metabolite,PubChem,s1,s2,s3,s4\n,status,,ill,ill,well,well\n"
        + "".join(f"{first},{row}\n" for first, row in zip(["", "", "H3"], FEATURE_ROWS.split(), strict=True))
    ),
    "two headers": tiered("RT,Area"),
    "long": long(),
}


@pytest.fixture
def write(tmp_path):
    def write(content):
        (tmp_path / "data.csv").write_text(content)
        return tmp_path / "data.csv"

    return write


@pytest.mark.parametrize("target", [None, "status"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_block_is_found_and_its_surroundings_describe_it(write, layout, target):
    cohort = read(write(LAYOUTS[layout]), target=target)
    np.testing.assert_array_equal(cohort.X, VALUES)
    assert list(cohort.X) == NAMES
    assert [name.removesuffix(".raw") for name in cohort.X.index] == ["s1", "s2", "s3", "s4"]
    assert cohort.metadata["status"].tolist() == STATUS


def test_numbers_around_the_block_can_be_named_but_are_not_measurements(write):
    cohort = read(write(LAYOUTS["rows above"]), target="status", groups="batch")
    assert cohort.groups.tolist() == ["1", "2", "1", "2"]
    assert cohort.annotations["PubChem"].tolist() == ["1176", "23925", "23994"]


def test_rows_above_features_describe_them(write):
    rows = "".join(f"s{n},{STATUS[n - 1]},{','.join(map(str, row))}\n" for n, row in enumerate(VALUES, 1))
    cohort = read(write(f",mass,60,56,65\nsample,status,urea,iron,zinc\n{rows}"), target="status")
    np.testing.assert_array_equal(cohort.X, VALUES)
    assert cohort.annotations["mass"].tolist() == ["60", "56", "65"]


def test_of_two_headers_the_quantity_is_stated_chosen_or_asked_for(write):
    assert any("'Area', out of 'RT', 'Area'" in notice for notice in read(write(tiered("RT,Area"))).notices)
    assert read(write(tiered("RT,Area")), quantity="rt").X["iron"].tolist() == [2.1, 2.2, 2.3, 2.4]
    with pytest.raises(InputError, match=r"'RT', 'S/N'.*--quantity") as refusal:
        read(write(tiered("RT,S/N")))
    assert refusal.value.option == "quantity"


def test_two_headers_that_name_no_quantity_are_joined(write):
    assert read(write(tiered("plasma,urine"))).X["iron Results urine"].tolist() == VALUES[:, 1].tolist()


def test_a_long_table_with_no_clear_value_asks_for_one(write):
    with pytest.raises(InputError, match=r"'Acquired' repeats throughout.*--long"):
        read(write(long("Signal")))
    np.testing.assert_array_equal(read(write(long("Signal")), quantity="Signal").X, VALUES)


@pytest.mark.parametrize("labels", [["S", "S", "M", "M"], ["m", "m", "s", "s"]])
def test_labels_that_look_like_units_are_labels(write, labels):
    cohort = read(write(f"{HEADER}size,,{','.join(labels)}\n{FEATURE_ROWS}"))
    assert cohort.metadata["size"].tolist() == labels


def test_a_row_of_dashes_for_units_is_left_out(write):
    cohort = read(write(f"{HEADER}-,-,mg/l,mg/l,mg/l,mg/l\n{FEATURE_ROWS}"))
    assert list(cohort.X) == NAMES


def test_a_sheet_that_fits_rows_and_columns_alike_asks_which(write, tmp_path):
    (tmp_path / "sheet.csv").write_text("sample,status\n1,ill\n2,ill\n3,well\n4,well\n")
    data = write("id,1,2,3,4\n" + "".join(f"{n},{n}.5,2.5,3.5,4.5\n" for n in range(1, 5)))
    with pytest.raises(InputError, match=r"rows as well as its columns.*--samples-in"):
        read(data, samples=tmp_path / "sheet.csv")
    assert read(data, samples=tmp_path / "sheet.csv", samples_in="columns").X.iloc[0].tolist() == [1.5, 2.5, 3.5, 4.5]
