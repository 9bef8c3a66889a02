"""Every public table, with the options that it needs."""

import re
from functools import partial
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from markersift import InputError, read

SEEK = "cancerseek/NIHMS982921-supplement-Tables_S1_to_S11.xlsx"
LABOR = ["stabl-labor/DOS.csv", "stabl-labor/ID.csv"]
METABOLITES = {"target": "Class", "features": r"^M\d+$"}
MAXQUANT = "fmt-maxquant/proteinGroups_example_feb19.txt"
DESIGN = "fmt-maxquant/experimental_design_example_feb19.txt"

# The file, its options, the shape, and the counts of classes (or target values) and of subjects.
TABLES = [
    ("pima/diabetes.csv", {"target": "Outcome"}, (768, 8), 2, None),
    ("pima/pima-indians-diabetes.csv", {"target": "9"}, (768, 8), 2, None),
    (SEEK, {"target": "Tumor type", "exclude": "CancerSEEK Logistic Regression Score"}, (1817, 39), 9, None),
    (SEEK, {"target": "tumor type", "sheet": "Table S6", "classes": ["Pancreas", "Normal"]}, (905, 40), 2, None),
    ("pancreas-urine/Debernardi et al 2020 data.csv", {"target": "diagnosis"}, (590, 8), 3, None),
    ("maldi-milk/train.csv.gz", {"target": "Percent_milk", "groups": "Percent_milk"}, (180, 1030), 37, 37),
    ("maldi-milk/test.csv", {"exclude": "Percent_milk"}, (45, 1030), None, None),
    ("prostate-seldi/matrix.csv", {"target": "type", "groups": "pair"}, (652, 779), 3, 326),
    ("ovarian-srm/matrix.csv", {"target": "Condition"}, (173, 67), 2, None),
    (
        "spiked-apple/pos_matrix.csv",
        {"target": "class", "annotations": "spiked-apple/pos_features.csv"},
        (40, 1632),
        4,
        None,
    ),
    ("spiked-apple/neg_matrix.csv", {"target": "class"}, (40, 995), 4, None),
    ("arcene/arcene.mat", {"target": "Y"}, (200, 10_000), 2, None),
    ("madelon/madelon.mat", {"target": "Y"}, (2600, 500), 2, None),
    ("skfeature/Prostate-GE.mat", {"target": "Y"}, (102, 5966), 2, None),
    ("mice-protein/Data_Cortex_Nuclear.csv", {"target": "class", "groups": "MouseID:(.+)_"}, (1080, 77), 8, 72),
    (
        "stabl-covid/Proteomics.csv",
        {"target": "Mild&ModVsSevere", "samples": ["stabl-covid/Mild&ModVsSevere.csv"]},
        (68, 1463),
        2,
        None,
    ),
    ("stabl-labor/Proteomics.csv.gz", {"target": "DOS", "groups": "Id", "samples": LABOR}, (150, 1317), 83, 53),
    (
        "stabl-labor/Proteomics_validation.csv",
        {"target": "DOS", "samples": ["stabl-labor/DOS_validation.csv"]},
        (21, 1317),
        21,
        None,
    ),
    ("cimcb/MTBLS404.xlsx", {"target": "Class"}, (184, 120), 2, None),
    ("cimcb/MTBLS92.xlsx", METABOLITES, (253, 138), 2, None),
    ("cimcb/MTBLS92.xlsx", {"features": r"^M\d+$"}, (447, 138), None, None),
    ("cimcb/ST001047.xlsx", {"target": "Class"}, (123, 149), 3, None),
    ("metaboanalyst/human_cachexia.csv", {"target": "Muscle loss"}, (77, 63), 2, None),
    ("metaboanalyst/data1.csv", {"target": "Class"}, (86, 152), 2, None),
    ("metaboanalyst/data1.csv", {}, (86, 152), None, None),
    ("metaboanalyst/dup_feat_example.csv", {}, (26, 18), None, None),
    (MAXQUANT, {"target": "condition", "samples": [DESIGN]}, (12, 1315), 3, None),
    ("fmt-diann/report.pg_matrix.tsv", {}, (40, 3502), None, None),
    (
        "fmt-fragpipe/combined_protein.tsv",
        {"target": "condition", "samples": ["fmt-fragpipe/fragpipe_exp_design.txt"]},
        (6, 4723),
        2,
        None,
    ),
    ("fmt-mzmine/FeatureMatrix.csv", {}, (13, 3726), None, None),
    ("fmt-mzmine/FeatureMatrix.csv", {"target": "Sample", "samples": ["fmt-mzmine/MetaData.txt"]}, (12, 3726), 4, None),
    ("fmt-msdial/MSDIAL_Alignment_result_LC-MS.txt", {}, (5, 230), None, None),
    ("fmt-msdial/MSDIAL_Alignment_result_LC-MS.txt", {"target": "Class"}, (4, 230), 2, None),
    ("fmt-xcms/faahko/data.csv", {}, (12, 205), None, None),
    (
        "fmt-xcms/faahko/data.csv",
        {"target": "class", "samples": ["fmt-xcms/faahko/sample.csv"], "annotations": "fmt-xcms/faahko/feature.csv"},
        (12, 205),
        2,
        None,
    ),
    ("fmt-mztab-m/MTBLS263.mztab", {"target": "study_variable", "groups": "sample_ref"}, (6, 17), 2, 4),
    ("fmt-olink/npx_data1_long.csv.gz", {"target": "Treatment", "groups": "Subject"}, (156, 184), 2, 52),
    ("fmt-olink/Example_NPX_Data_3K.zip", {}, (4, 2943), None, None),
    ("fmt-h5ad/example.h5ad", {"target": "leiden"}, (50, 100), 6, None),
    ("fmt-more/atkin.adat", {}, (67, 20), None, None),
    ("fmt-more/biocrates.txt", {"target": "Group"}, (70, 41), 2, None),
    ("fmt-more/gct13_mini.gct", {}, (6, 6), None, None),
    (
        "fmt-more/maf_mtbls1.tsv",
        {"target": "Factor Value[Metabolic syndrome]", "samples": ["fmt-more/s_MTBLS1.txt"]},
        (132, 218),
        2,
        None,
    ),
    ("fmt-more/metabolon_v1.1.xlsx", {}, (100, 100), None, None),
    ("fmt-more/metabolon_v2.xlsx", {}, (10, 8), None, None),
    ("fmt-more/mq_tmt_pg.csv", {}, (150, 4), None, None),
    ("fmt-more/mwtab_ms.txt", {}, (42, 14), None, None),
    ("fmt-more/nightingale_v1.xlsx", {}, (50, 12), None, None),
    ("fmt-more/olink_wide.xlsx", {"target": "Treatment", "samples": ["fmt-more/olink_meta.csv"]}, (156, 184), 2, None),
    ("fmt-more/pd_tiny.txt.gz", {}, (6, 299), None, None),
    ("fmt-more/progenesis_tidyms.csv", {}, (50, 411), None, None),
    ("fmt-more/skyline_msstats.csv", {"target": "Condition"}, (15, 40), 5, None),
    ("fmt-more/spectronaut_long.csv", {"target": "R.Condition"}, (6, 1), 2, None),
]


@pytest.mark.parametrize(("path", "options", "shape", "values", "subjects"), TABLES, ids=[row[0] for row in TABLES])
def test_a_public_table_is_read(data, monkeypatch, path, options, shape, values, subjects):
    monkeypatch.chdir(data)
    cohort = read(path, **options)
    assert cohort.X.shape == shape
    assert cohort.X.columns.is_unique
    assert (None if cohort.y is None else cohort.y.nunique()) == values
    assert (None if cohort.groups is None else cohort.groups.nunique()) == subjects


def test_the_dia_nn_sheet_has_no_safe_join(data):
    with pytest.raises(InputError, match=r"62_Slot1-54_1_2674\.d.*'62_1'"):
        read(data / "fmt-diann/report.pg_matrix.tsv", samples=data / "fmt-diann/sample_info.xlsx", target="Group")


def test_rank_runs_on_maxquant_and_on_the_published_workbook(data, command):
    status, output, _ = command("rank", data / MAXQUANT, "--samples", data / DESIGN, "--target", "condition")
    assert (status, "gene" in output) == (0, True)
    status, output, messages = command("rank", data / SEEK, "--target", "Tumor type", "--classes", "Pancreas", "Normal")
    assert (status, "CA19-9" in "".join(output.splitlines()[:4]) and "Score" not in output, "Table S6" in messages) == (
        0,
        True,
        True,
    )


def sample_rows(path, index=None, **options):
    reader = pd.read_excel if path.endswith(".xlsx") else pd.read_csv
    frame = reader(path, **options)
    return frame if index is None else frame.set_index(index)


def feature_rows(path, index, sample, **options):
    """The columns that the pattern `sample` matches, as rows that are named by its group."""
    frame = pd.read_csv(path, **{"sep": "\t", "low_memory": False} | options).set_index(index)
    names = {column: match[1] for column in frame if (match := re.fullmatch(sample, column))}
    return frame[list(names)].rename(columns=names).T


def maxquant(path):
    frame = feature_rows(path, "Majority protein IDs", "LFQ intensity (.+)")
    return frame.rename(columns=lambda proteins: proteins.split(";")[0]).replace(0, np.nan)


def mztab(path):
    lines = [line.split("\t") for line in Path(path).read_text().splitlines() if line.startswith(("SMH", "SML"))]
    frame = pd.DataFrame(lines[1:], columns=lines[0]).set_index("SML_ID").filter(like="abundance_assay")
    return frame.mask(frame == "null").T.reset_index(drop=True)


def olink(path):
    frame = pd.read_csv(path).query("not SampleID.str.startswith('CONTROL')")
    return frame.pivot(index="SampleID", columns="Assay", values="NPX")


def matlab(path):
    return pd.DataFrame(loadmat(path)["X"]).rename(columns=lambda position: f"column_{position + 1}")


def h5ad(path):
    import anndata

    return anndata.read_h5ad(path).to_df()


def cancerseek(path):
    frame = pd.read_excel(path, "Table S6", header=2, index_col="Sample ID #").dropna(subset="Tumor type")
    return frame.map(lambda cell: str(cell).strip("*"))


def somascan(path):
    rows = [line.split("\t") for line in Path(path).read_text().partition("^TABLE_BEGIN")[2].strip("\r\n").splitlines()]
    header = next(row for row, cells in enumerate(rows) if cells[0] == "PlateId")
    sequences = next(cells for cells in rows if "SeqId" in cells)
    return pd.DataFrame(rows[header + 1 :], columns=sequences).set_axis(
        [cells[rows[header].index("SampleId")] for cells in rows[header + 1 :]]
    )


def biocrates(path):
    frame = pd.read_csv(path, sep="\t", header=1, nrows=97, index_col="Sample Identification", encoding="latin-1")
    names = [name for name in frame if f"{name} Status" in frame]
    return frame[names].mask(frame[[f"{name} Status" for name in names]].isin(["< LOD", "No Intercept"]).to_numpy())


def skyline(path):
    frame = pd.read_csv(path)
    areas = frame.pivot_table("Area", "File.Name", ["Peptide.Modified.Sequence", "Precursor.Charge", "Fragment.Ion"])
    return areas.T.groupby(level=0).agg(lambda transitions: transitions.sum(skipna=False)).T


def long_report(path, sample, value, q_values=(), **options):
    frame = pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path, **options)
    protein = "Protein.Group" if "Protein.Group" in frame else "PG.ProteinGroups"
    return frame[(frame[list(q_values)] <= 0.01).all(axis=1)].pivot_table(value, sample, protein).replace(0, np.nan)


def mwtab(path):
    table = Path(path).read_text().partition("MS_METABOLITE_DATA_START")[2].partition("MS_METABOLITE_DATA_END")[0]
    return pd.read_csv(StringIO(table), sep="\t", index_col=0).drop("Factors").T


def olink_wide(path):
    frame = pd.read_excel(path, header=3, index_col=0).iloc[3:163]
    return frame[~frame.index.str.startswith("CONTROL")]


def progenesis(path):
    return pd.read_csv(path, header=2, index_col=0).T.replace(0, np.nan)


def maf(path):
    frame = pd.read_csv(path, sep="\t").dropna(how="all").filter(like="ADG").T
    return frame.set_axis(read(path).X.columns, axis=1)


def maxquant_labels(path, sample, **options):
    frame = feature_rows(
        path, "Majority protein IDs" if path.endswith(".txt") else "Majority.protein.IDs", sample, **options
    )
    return frame.rename(columns=lambda proteins: proteins.split(";")[0]).replace({",": "."}, regex=True)


DIA_NN = {"sample": "Run", "value": "PG.MaxLFQ", "q_values": ["Q.Value", "Global.Q.Value", "Global.PG.Q.Value"]}

# The file, its options, and the same table by pandas alone. Rows without names are compared by position.
VALUES = [
    ("pima/diabetes.csv", {"target": "Outcome"}, sample_rows),
    (
        "pima/pima-indians-diabetes.csv",
        {"target": "9"},
        partial(sample_rows, names=[f"column_{number}" for number in range(1, 10)]),
    ),
    ("maldi-milk/train.csv.gz", {"target": "Percent_milk"}, sample_rows),
    ("mice-protein/Data_Cortex_Nuclear.csv", {"target": "class"}, partial(sample_rows, index="MouseID")),
    ("metaboanalyst/human_cachexia.csv", {"target": "Muscle loss"}, partial(sample_rows, index="Patient ID")),
    ("stabl-covid/Proteomics.csv", {}, partial(sample_rows, index_col=0)),
    ("cimcb/ST001047.xlsx", {"target": "Class"}, partial(sample_rows, index="SampleID", sheet_name="Data")),
    (SEEK, {"target": "Tumor type", "exclude": "CancerSEEK Logistic Regression Score"}, cancerseek),
    ("madelon/madelon.mat", {}, matlab),
    ("fmt-h5ad/example.h5ad", {}, h5ad),
    (MAXQUANT, {}, maxquant),
    ("fmt-diann/report.pg_matrix.tsv", {}, partial(feature_rows, index="Protein.Group", sample=r"(.+\.d)")),
    (
        "fmt-fragpipe/combined_protein.tsv",
        {"quantity": "Total Intensity", "zeros": "keep"},
        partial(feature_rows, index="Protein ID", sample=r"(\S+) Total Intensity"),
    ),
    (
        "fmt-mzmine/FeatureMatrix.csv",
        {"zeros": "keep"},
        partial(feature_rows, index="row ID", sample="(.+) Peak area", sep=","),
    ),
    (
        "fmt-msdial/MSDIAL_Alignment_result_LC-MS.txt",
        {"zeros": "keep"},
        partial(feature_rows, index="Alignment ID", sample="(.+)", skiprows=4),
    ),
    ("fmt-xcms/faahko/data.csv", {}, lambda path: pd.read_csv(path, sep="\t").T),
    ("fmt-mztab-m/MTBLS263.mztab", {}, mztab),
    ("fmt-olink/npx_data1_long.csv.gz", {"target": "Treatment"}, olink),
    ("fmt-more/atkin.adat", {}, somascan),
    ("fmt-more/biocrates.txt", {}, biocrates),
    ("fmt-more/diann19_report.tsv", {}, partial(long_report, sep="\t", **DIA_NN)),
    ("fmt-more/diann2_report.parquet", {}, partial(long_report, **DIA_NN)),
    ("fmt-more/gct13_mini.gct", {}, lambda path: pd.read_csv(path, sep="\t", header=2, index_col=0).iloc[5:].T),
    ("fmt-more/maf_mtbls1.tsv", {}, maf),
    ("fmt-more/metabolon_v1.1.xlsx", {}, lambda path: sample_rows(path, sheet_name="OrigScale", index_col=0).T),
    ("fmt-more/metabolon_v2.xlsx", {}, partial(sample_rows, sheet_name="Batch-normalized Data", index_col=0)),
    (
        "fmt-more/mq_silac_triple.txt",
        {"zeros": "keep", "quantity": "Intensity"},
        partial(maxquant_labels, sample="Intensity (.+)"),
    ),
    (
        "fmt-more/mq_tmt_pg.csv",
        {"zeros": "keep"},
        partial(maxquant_labels, sample=r"Reporter.intensity.corrected.(.+)", sep=","),
    ),
    ("fmt-more/mwtab_ms.txt", {}, mwtab),
    ("fmt-more/mzmine39.csv", {}, partial(feature_rows, index="id", sample="datafile:(.+):area", sep=",")),
    ("fmt-more/mzmine45.csv", {}, partial(feature_rows, index="id", sample="datafile:(.+):area", sep=",")),
    (
        "fmt-more/nightingale_v1.xlsx",
        {},
        partial(sample_rows, sheet_name="Results", header=10, index_col=2, na_values="TAG"),
    ),
    ("fmt-more/olink_wide.xlsx", {}, olink_wide),
    ("fmt-more/pd_tiny.txt.gz", {}, partial(feature_rows, index="Accession", sample="Abundance (.+)")),
    ("fmt-more/progenesis_tidyms.csv", {}, progenesis),
    ("fmt-more/skyline_msstats.csv", {"zeros": "keep"}, skyline),
    ("fmt-more/spectronaut_long.csv", {}, partial(long_report, sample="R.FileName", value="PG.Quantity")),
]


@pytest.mark.parametrize(("path", "options", "by_pandas"), VALUES, ids=[row[0] for row in VALUES])
def test_every_value_is_the_one_that_pandas_reads(data, path, options, by_pandas):
    cohort = read(data / path, **options)
    reference = by_pandas(str(data / path)).rename(columns=lambda name: " ".join(str(name).split()))
    if not isinstance(reference.index, pd.RangeIndex):
        reference = reference.rename(index=str).loc[cohort.X.index]
    np.testing.assert_allclose(cohort.X, reference[cohort.X.columns].astype(float), rtol=1e-12)
    if options.get("target") in reference:
        assert cohort.y.tolist() == reference[options["target"]].tolist()
