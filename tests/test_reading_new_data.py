"""What a cohort records of its file, and reading new data to match."""

import numpy as np
import pandas as pd
import pytest

from markersift import InputError, read
from markersift.io.options import ReadOptions
from markersift.io.provenance import Expected, Provenance
from markersift.io.reading import read_cohort

MAXQUANT = "Protein IDs,LFQ intensity a,LFQ intensity b,iBAQ a,iBAQ b\nP1,100,300,1000,3000\nP2,200,0,2000,0\n"
PLAIN = "sample,P1,P2\na,1,2\nb,3,0\n"
MSDIAL = (
    ",,,Class,x,y,x\n,,,Injection order,1,2,3\nAlignment ID,Average Rt(min),Average Mz,MS/MS spectrum,a,b,c\n"
    "7,2,150.1,71:5,100,300,500\n8,3,160,,200,400,600\n"
)
MZTAB = (
    "MTD\tmzTab-version\t2.0.0-M\nMTD\tassay[1]\ta\n"
    "SMH\tSML_ID\tSMF_ID_REFS\ttheoretical_neutral_mass\tabundance_assay[1]\n"
    "SML\t7\t1 | 2\t149.1\t100\nSML\t8\tnull\t159\t200\nSML\t9\tnull\tnull\t300\n"
    "SFH\tSMF_ID\texp_mass_to_charge\tretention_time_in_seconds\nSMF\t1\t172.1\t126\nSMF\t2\t150.1\t120\n"
)
XCMS = ",mzmed,rtmed,npeaks,a,b\n7,150.1,120,2,100.5,300\n8,160,180,2,200,400\n"
PEAKS = {"7": {"mz": 150.1, "rt": 2}, "8": {"mz": 160, "rt": 3}}


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write


def read_new(path, expected, **options):
    return read_cohort(path, ReadOptions(**options), expected)


@pytest.mark.parametrize(
    ("content", "options", "provenance"),
    [
        (PLAIN, {}, Provenance()),
        (PLAIN, {"zeros": "keep"}, Provenance(zeros="keep")),
        (MAXQUANT, {}, Provenance("maxquant", "LFQ intensity", "missing")),
        (MAXQUANT, {"quantity": "ibaq"}, Provenance("maxquant", "iBAQ", "missing")),
        ("Protein IDs,iBAQ a,iBAQ b\nP1,1.5,0\nP2,2.5,3\n", {}, Provenance("maxquant", "iBAQ")),
        (MSDIAL, {}, Provenance("ms-dial", None, "missing", PEAKS)),
        (MSDIAL, {"exclude": "8"}, Provenance("ms-dial", None, "missing", {"7": PEAKS["7"]})),
        (XCMS, {}, Provenance("xcms", None, "missing", PEAKS)),
        (XCMS.replace("120", "2").replace("180", "3"), {}, Provenance("xcms", None, "missing", PEAKS)),
        (
            "row ID,row m/z,row retention time,a Peak area\n7,150.1,2,100\n7,160,3,200\n",
            {},
            Provenance("mzmine", "area", "missing", {"7": PEAKS["7"], "7 (2)": PEAKS["8"]}),
        ),
        (MZTAB, {}, Provenance("mztab-m", identities={"7": PEAKS["7"], "8": {"mz": 159, "rt": None}})),
        (
            "SampleID,OlinkID,Assay,NPX\na,O1,IL6,1\na,O2,IL6,2\na,O3,TNF,2\n",
            {},
            Provenance(
                "olink",
                "NPX",
                None,
                {"IL6 (O1)": {"olink_id": "O1"}, "IL6 (O2)": {"olink_id": "O2"}, "TNF": {"olink_id": "O3"}},
            ),
        ),
        ("id,mz,rt (s),a,b\n7,150.1,120,1,2\n8,160,180,3,4\n", {"samples_in": "columns"}, Provenance(identities=PEAKS)),
        ("metabolite,mz,rt,a,b\nurea,61,1,1,2\nIL6,160,3,3,4\n", {}, Provenance()),
    ],
)
def test_a_cohort_records_how_it_was_read(write, content, options, provenance):
    assert Provenance.of(read(write(content), **options).X) == provenance


def test_numbered_features_are_identified_by_their_annotations(write):
    peaks = pd.DataFrame({"id": ["FT2", "FT1"], "mzmed": [160, 150.1], "rtmin": [1, 1], "rtmed": [180, 120]})
    cohort = read(write("sample,age,FT1,FT2\na,50,1,2\nb,60,3,4\n"), annotations=peaks)
    assert Provenance.of(cohort.X).identities == {"FT1": PEAKS["7"], "FT2": PEAKS["8"]}


def test_the_training_quantity_is_read_from_the_same_format_unless_another_is_given(write):
    expected = Expected(provenance=Provenance("maxquant", "iBAQ"))
    assert read_new(write(MAXQUANT), expected).X.loc["a", "P1"] == 1000
    assert read_new(write(MAXQUANT), expected, quantity="LFQ intensity").X.loc["a", "P1"] == 100
    assert read_new(write(PLAIN), expected).X.loc["a", "P1"] == 1


def test_the_training_matrix_is_read_from_an_archive_of_arrays(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.eye(2), logged=np.full((2, 2), 7))
    provenance = Provenance.of(read(tmp_path / "a.npz", quantity="logged").X)
    assert provenance == Provenance("npz", "logged")
    assert read_new(tmp_path / "a.npz", Expected(provenance=provenance)).X.iloc[0, 0] == 7


@pytest.mark.parametrize(
    ("content", "format", "quantity"),
    [
        (MAXQUANT, "maxquant", "Intensity"),
        ("Protein.Group,a,b\nP1,100,300\nP2,200,400\n", "dia-nn", "PG.Quantity"),
        ("SampleID,Assay,NPX\na,IL6,1\na,TNF,2\n", "olink", "PCNormalizedNPX"),
    ],
)
def test_a_file_without_the_training_quantity_is_refused(write, content, format, quantity):
    with pytest.raises(InputError, match=f"data.txt.*training data used the quantity '{quantity}'") as refusal:
        read_new(write(content), Expected(provenance=Provenance(format, quantity)))
    assert refusal.value.option == "quantity"


@pytest.mark.parametrize(
    ("content", "trained", "given", "are_missing"),
    [
        (PLAIN, "missing", None, True),
        (PLAIN, "missing", "keep", False),
        (PLAIN, None, None, False),
        (MAXQUANT, None, None, True),
        (MAXQUANT, "keep", None, False),
    ],
)
def test_zeros_mean_what_they_meant_in_training(write, content, trained, given, are_missing):
    cohort = read_new(write(content), Expected(provenance=Provenance(zeros=trained)), zeros=given)
    assert np.isnan(cohort.X.loc["b", "P2"]) == are_missing
    assert cohort.zeros_are_missing == are_missing


@pytest.mark.parametrize(
    ("content", "features", "values"),
    [
        ("sample,sex,urea\na,F,1.5\n", ("sex", "urea"), [[0, 1.5]]),
        ("what,a,b\nurea,1,2\niron,3,4\n", ("urea",), [[1, 3], [2, 4]]),
        ("1,2\n0.5,0.7\n0.6,0.8\n", ("2",), [[0.5, 0.7], [0.6, 0.8]]),
    ],
)
def test_the_expected_features_help_to_find_the_layout(write, content, features, values):
    assert read_new(write(content), Expected(features)).X.to_numpy().tolist() == values


@pytest.mark.parametrize(
    "content",
    [
        MSDIAL,
        "id,mz,rt,1,2,3\n7,150.1,2,100,300,500\n8,160,3,200,400,600\n",
        "id,a,b,c\n7,100,300,500\n8,200,400,600\n",
        "sample,7,8\na,100,200\nb,300,400\nc,500,600\n",
    ],
)
def test_the_layout_is_found_although_the_features_were_renumbered(write, content):
    expected = Expected(("1", "2"), Provenance(identities={"1": PEAKS["7"], "2": PEAKS["8"]}))
    assert read_new(write(content), expected).X.to_dict("list") == {"7": [100, 300, 500], "8": [200, 400, 600]}


def test_inherited_options_need_not_apply(write):
    options = {"quantity": "iBAQ", "sheet": "Data", "format": "maxquant"}
    assert read_new(write(PLAIN), Expected(inherits_options=True), **options).X.shape == (2, 2)
    assert read_new(write(PLAIN), Expected(inherits_options=True), long=["a", "b", "c"]).X.shape == (2, 2)
    with pytest.raises(InputError, match="--sheet does not apply"):
        read_new(write(PLAIN), Expected(), sheet="Data")


def test_new_spectra_get_the_training_bins_and_keep_their_qc_folder(write, tmp_path):
    for name in "ill/a.csv", "ill/b.csv", "well/c.csv", "QC/d.csv":
        write("1000,1\n1001,5\n1002,2\n", name)
    to_predict = read_new(tmp_path, Expected(bin_ppm=50))
    assert to_predict.bins.ppm == 50
    assert to_predict.y is None
    assert len(to_predict.X) == 4
    assert read_new(tmp_path, Expected(bin_ppm=50, inherits_options=True)).y.tolist() == ["ill", "ill", "well"]
    assert len(read_new(tmp_path / "ill/a.csv", Expected(bin_ppm=50)).X) == 1
    with pytest.raises(InputError, match="bins of 50 ppm"):
        read_new(tmp_path, Expected(bin_ppm=50), bin_ppm=200)
