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
    "two headers and one quantity": (
        "Sample,,urea Results,iron Results,zinc Results\nName,status,Area,Area,Area\n"
        + "".join(f"s{n},{STATUS[n - 1]},{','.join(map(str, row))}\n" for n, row in enumerate(VALUES, 1))
    ),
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
    data = write(long("Signal").replace("RT", "Noise"))
    with pytest.raises(InputError, match=r"'Acquired' repeats throughout.*--long"):
        read(data)
    np.testing.assert_array_equal(read(data, quantity="Signal").X, VALUES)


@pytest.mark.parametrize(
    "headings", ["patient,analyte,value,p value", "ID,variable,count,padj", "sample,name,CT,Ct SD"]
)
def test_a_long_table_is_known_by_its_shape(write, headings):
    rows = [
        f"s{n},{name},{value},0.0{n}" for n, row in enumerate(VALUES, 1) for name, value in zip(NAMES, row, strict=True)
    ]
    np.testing.assert_array_equal(read(write("\n".join([headings, *rows]))).X, VALUES)


@pytest.mark.parametrize(
    "content",
    [
        "ID,Run,Assay,Hb concentration,IL6,CRP\nP1,R1,ELISA,{0}\nP2,R1,Luminex,{1}\nP3,R2,ELISA,{2}\nP4,R2,Luminex,{3}",
        "sample,target,protein conc,IL6,CRP\nP1,ill,{0}\nP1,ill,{1}\nP2,well,{2}\nP2,well,{3}",
        "patient,mass,RT,CRP\nP1,{0}\nP2,{1}\nP3,{2}\nP4,{3}",
        "sample,Accession,Abundance Vibrio,b,c\nP1,SRR1,{0}\nP2,SRR2,{1}\nP3,SRR3,{2}\nP4,SRR4,{3}",
        "patient,sample,group,a,b,c\n,,ill,{0}\nP2,S2,well,{1}\nP3,S3,ill,{2}\nP4,S4,well,{3}",
        "Sample information,,Lipids,,Others\nID,group,a,b,c\nP1,ill,{0}\nP2,ill,{1}\nP3,well,{2}\nP4,well,{3}",
    ],
    ids=lambda content: content[:20],
)
def test_a_wide_table_that_only_resembles_another_layout_stays_as_it_is(write, content):
    np.testing.assert_array_equal(read(write(content.format(*(",".join(map(str, row)) for row in VALUES)))).X, VALUES)


def test_measurements_that_recur_at_each_visit_are_all_kept(write):
    rows = "".join(f"P{n},{n}.1,{n}.2,{n}.3,{n}.4\n" for n in range(1, 5))
    cohort = read(write(f",Baseline,,Week 4,\nID,height,platelet count,height,platelet count\n{rows}"))
    assert list(cohort.X) == ["Baseline height", "Baseline platelet count", "Week 4 height", "Week 4 platelet count"]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ("a,,,b,,,", "a,a,a,b,b,b,"),
        ("a,b,,,c,,", "a,b,b,b,c,c,"),
        ("a,,b,,a,,", "a,,b,,a,,"),
        ("a,,,a,,b,", "a,,,a,,b,"),
        ("a,a,,b,b,,", "a,a,,b,b,,"),
    ],
)
def test_a_label_covers_the_cells_after_it_only_where_they_are_not_gaps(write, cells, labels):
    rows = "".join(f"{name},1.5,2.5,3.5,4.5,5.5,6.5,7.5\n" for name in NAMES)
    cohort = read(write(f"diet,{cells}\nmetabolite,s1,s2,s3,s4,s5,s6,QC1\n{rows}"), set_aside=["diet"])
    assert ",".join(cohort.metadata["diet"]) == labels


@pytest.mark.parametrize(
    "headings", ["GeneID,AveExpr,t,B", "baseMean,lfcSE,stat,padj", "Precursor m/z,Q1,Q3,ppm", "Mean,SD,CV (%),VIP"]
)
def test_results_and_annotations_after_the_samples_are_not_samples(write, headings):
    rows = "".join(f"{row},1.5,2.5,3.5,4.5\n" for row in FEATURE_ROWS.split())
    np.testing.assert_array_equal(read(write(f"{HEADER.strip()},{headings}\n{rows}")).X, VALUES)


def test_a_numbered_feature_keeps_its_number_beside_a_sparse_column_of_names(write):
    rows = "1,urea,10.5,11.5\n2,,20.5,21.5\n3,,30.5,31.5\n"
    assert list(read(write(f"Feature,Annotation,s1,s2\n{rows}")).X) == ["1", "2", "3"]


def test_a_table_for_each_compound_is_refused(write):
    table = "Compound: {}\nName,Type,RT,Area\ns1,Analyte,2.1,10.5\ns2,Analyte,2.2,11.5\n"
    with pytest.raises(InputError, match="stacks several tables of the same samples"):
        read(write("".join(map(table.format, NAMES))))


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
