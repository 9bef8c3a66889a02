"""Tools' exports and sample sheets."""

import numpy as np
import pytest

from markersift import InputError, read

NAN = np.nan
# Each holds the samples a and b and two features, with one value that was not quantified. Bars stand for tabs.
EXPORTS = {
    "maxquant": (
        "Protein IDs|Gene names|Intensity|Intensity a|Intensity b|LFQ intensity a|LFQ intensity b|"
        "Reverse|Potential contaminant\n"
        "P1;P9|TP53|9|7|7|100|300||\nREV__P3||9|7|7|1|1|+|\nP2|ALB|9|7|7|200|0||\nCON__P4||9|7|7|1|1||+\n",
        ["P1", "P2"],
    ),
    "dia-nn": ("Protein.Group|Genes|N.Sequences|a|b\nP1|TP53|3|100|300\nP2|ALB|4|200|\n", ["P1", "P2"]),
    "dia-nn report": (
        "Run|Protein.Group|Genes|Precursor.Id|Q.Value|PG.MaxLFQ\na|P1|TP53|AK2|0.001|100\na|P1|TP53|CK2|0.001|100\n"
        "a|P2|ALB|DK2|0.001|200\nb|P1|TP53|AK2|0.001|300\nb|P2|ALB|DK2|0.04|999\n",
        ["P1", "P2"],
    ),
    "fragpipe": (
        "Protein|Protein ID|Gene|a Intensity|b Intensity|a MaxLFQ Intensity|b MaxLFQ Intensity\n"
        "sp_P1|P1|TP53|7|7|100|300\ncontam_P3|P3|KRT1|7|7|1|1\nsp_P2|P2|ALB|7|7|200|0\n",
        ["P1", "P2"],
    ),
    "mzmine": (
        "row ID|row m/z|row retention time|a Peak area|b Peak area|\n1|150.1|2|100|300|\n2|160|3|200|0|\n",
        ["1", "2"],
    ),
    "mzmine full": (
        "id|mz|rt|area|datafile:a:area|datafile:a:height|datafile:b:area\n1|150.1|2|9|100|7|300\n2|160|3|9|200|7|\n",
        ["1", "2"],
    ),
    "ms-dial": (
        "|||Class|x|y|NA\n|||File type|Sample|Sample|NA\n|||Batch ID|1|1|Average\n"
        "Alignment ID|Average Rt(min)|Average Mz|MS/MS spectrum|a|b|x\n0|2|150.1|71:5|100|300|9\n1|3|160||200|0|9\n",
        ["0", "1"],
    ),
    "xcms": (
        "mzmed|mzmin|rtmed|npeaks|KO|WT|a|b|pcgroup\nFT1|150.1|150|2|2|1|1|100|300|1\nFT2|160|159|3|1|1|0|200|NA|2\n",
        ["FT1", "FT2"],
    ),
    "mztab-m": (
        "MTD|mzTab-version|2.0.0-M\nMTD|assay[1]|a\nMTD|assay[2]|b\n\n"
        "SMH|SML_ID|chemical_name|abundance_assay[1]|abundance_assay[2]|abundance_study_variable[1]\n"
        "SML|1|urea|100|300|9\nSML|2|null|200|null|9\n",
        ["1", "2"],
    ),
    "olink": ("SampleID;OlinkID;Assay;NPX\na;O1;IL6;100\na;O2;TNF;200\nb;O1;IL6;300\nb;O2;TNF;NA\n", ["IL6", "TNF"]),
    "long": ("sample,metabolite,value\nb,urea,300\na,urea,100\na,iron,200\nb,iron,\n", ["urea", "iron"]),
}


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.txt"):
        (tmp_path / name).write_text(content.replace("|", "\t"))
        return tmp_path / name

    return write


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_is_recognised_and_joined(write, tool):
    content, features = EXPORTS[tool]
    cohort = read(write(content), samples=write("status,file\nwell,b.raw\nill,a.raw\n", "sheet.csv"), target="status")
    np.testing.assert_array_equal(cohort.X.loc[["a", "b"]], [[100, 200], [300, NAN]])
    assert (list(cohort.X), cohort.y.to_dict()) == (features, {"a": "ill", "b": "well"})
    assert any(f"The format is {tool.split()[0]}" in notice for notice in cohort.notices)


def test_annotations_and_another_quantity(write):
    cohort = read(write(EXPORTS["maxquant"][0]), quantity="Intensity")
    assert (cohort.X.to_numpy() == 7).all()
    assert cohort.annotations["gene"].to_dict() == {"P1": "TP53", "P2": "ALB"}
    assert read(write(EXPORTS["mzmine"][0])).annotations.loc["1"].tolist() == ["150.1", "2"]


def test_zeros_stay_in_logarithms_and_on_request(write):
    logarithms = EXPORTS["maxquant"][0].replace("100|300", "-1.5|2.25").replace("200", "1.5")
    assert read(write(logarithms)).X.loc["b", "P2"] == 0
    assert read(write(EXPORTS["olink"][0].replace("NA", "0"))).X.loc["b", "TNF"] == 0
    assert read(write(EXPORTS["maxquant"][0]), zeros="keep").X.loc["b", "P2"] == 0


def test_a_long_table_with_a_repeated_run_keeps_both_but_one_repeated_value_is_an_error(write):
    twice = EXPORTS["olink"][0] + "a;O1;IL6;1\na;O2;TNF;2\n"
    assert read(write(twice)).X.loc["a (2)"].tolist() == [1, 2]
    with pytest.raises(InputError, match="'a' has several values for 'O1'"):
        read(write(EXPORTS["olink"][0] + "a;O1;IL6;1\n"))
    assert read(write("who,what,much\na,p,1\na,q,2\n"), long=["who", "what", "much"]).X.loc["a"].tolist() == [1, 2]


def test_paths_extensions_and_suffixes_are_matched_through_and_the_unmatched_listed(write):
    data = write("sample,p\nD:\\runs\\Liver-1.d,1\nliver-2.mzML Peak area,2\nX007,3\nNA,4\nextra,5\n")
    sheet = write("run,status\nNA,d\n7,c\nLiver-2,b\n/data/Liver.1.raw,a\nspare,e\nQC,QC\n", "sheet.csv")
    cohort = read(data, samples=sheet)
    assert cohort.metadata["status"].tolist() == ["a", "b", "c", "d", ""]
    assert "sheet.csv lacks 1 sample: 'extra'." in cohort.notices
    assert any("'spare', 'QC'" in notice for notice in cohort.notices)


def test_several_sheets_and_a_part_of_a_column(write):
    data = write("sample,p\n309_1,1\n309_2,2\n31_1,3\n")
    sheets = [write("id,owner\n31_1,B\n309_1,A\n309_2,A\n", "one.csv"), write("owner,dose\nB,1.5\nA,2\n", "two.csv")]
    cohort = read(data, samples=sheets, target="dose", groups=r"sample:(\d+)_")
    assert (cohort.y.tolist(), cohort.groups.tolist()) == ([2, 2, 1.5], ["309", "309", "31"])


@pytest.mark.parametrize(
    ("data", "sheet", "cause"),
    [
        ("p,q\n1,2\n3,4\n", "id,status\n1,ill\n2,well\n", "never joined by position"),
        ("sample,p\nx1,1\nx2,2\n", "id,status\na,ill\nb,well\n", "'x1', 'x2', and the sheet has 'a', 'b'"),
        ("sample,p\na,1\nb,2\n", "id,status\na.raw,ill\na.mzML,well\n", "'a' fits rows that differ, 'a.raw', 'a.mzML'"),
        ("sample,p\none/a.d,1\ntwo/a.d,2\n", "id,status\na,ill\nb,well\n", "'one/a.d', 'two/a.d' all fit its 'a'"),
        ("sample,p\n1,1\n2,2\n", "status,well,order\nill,1,2\nok,2,1\n", "both 'well' and 'order'"),
    ],
)
def test_an_unsafe_join_is_an_error_that_shows_both_sides(write, data, sheet, cause):
    with pytest.raises(InputError, match=cause):
        read(write(data), samples=write(sheet, "sheet.csv"), target="status")


def test_a_dia_nn_report_gives_genes_and_refuses_a_precursors_quantity(write):
    report = write(
        "Run|Protein.Group|Genes|First.Protein.Description|PG.MaxLFQ|PG.Quantity|Precursor.Quantity\n"
        "a|P1|TP53|Tumour antigen|100|110|60\na|P1|TP53|Tumour antigen|100|110|50\na|P2|ALB|Albumin|200|210|210\n"
        "b|P1|TP53|Tumour antigen|300|310|310\nb|P2|ALB|Albumin|400|410|410\n"
    )
    cohort = read(report, quantity="PG.Quantity")
    assert cohort.X.to_numpy().tolist() == [[110, 210], [310, 410]]
    assert cohort.annotations.loc["P2"].to_dict() == {"gene": "ALB", "description": "Albumin"}
    with pytest.raises(InputError, match=r"'Precursor\.Quantity' has several values for 'P1' in the run 'a'"):
        read(report, quantity="Precursor.Quantity")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Run|Protein.Group|Q.Value|PG.MaxLFQ\na|P1|0.5|100\nb|P1|0.5|300\n", "Every precursor has a q-value above"),
        ("Run|Channel|Protein.Group|PG.MaxLFQ\na|0|P1|100\na|4|P1|300\n", "more than one Channel"),
        ("SampleID|Assay|AssayType|NPX\na|Inc|inc_ctrl|1\nb|Inc|inc_ctrl|2\n", "only Olink's control assays"),
    ],
)
def test_an_export_without_one_value_for_each_feature_is_refused(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read(write(content))
