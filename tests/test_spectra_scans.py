"""Which scans of an instrument's files are read, and on what m/z axis."""

import base64
import sys
import tarfile
import zlib

import numpy as np
import pynumpress
import pytest

from markersift import InputError, read
from markersift.io.options import ReadOptions
from markersift.io.provenance import Expected, Provenance
from markersift.io.reading import read_cohort
from markersift.io.spectra.bruker import read_bruker

ACCESSIONS = {
    "ms level": 1000511,
    "centroid spectrum": 1000127,
    "positive scan": 1000130,
    "negative scan": 1000129,
    "electromagnetic radiation spectrum": 1000804,
    "m/z array": 1000514,
    "wavelength array": 1000617,
    "intensity array": 1000515,
    "64-bit float": 1000523,
    "no compression": 1000576,
    "zlib compression": 1000574,
    "MS-Numpress linear prediction compression": 1002312,
    "MS-Numpress positive integer compression": 1002313,
    "MS-Numpress linear prediction compression followed by zlib compression": 1002746,
}
MZ = np.array([200.0, 300.0, 400.0])
LINEAR = "MS-Numpress linear prediction compression"


def term(name, value=""):
    return f'<cvParam cvRef="MS" accession="MS:{ACCESSIONS[name]}" name="{name}" value="{value}"/>'


def array(name, data, *compressions):
    terms = "".join(map(term, ["64-bit float", *(compressions or ["no compression"]), name]))
    return f"<binaryDataArray>{terms}<binary>{base64.b64encode(bytes(data)).decode()}</binary></binaryDataArray>"


def scan(*terms, level=1, heights=(1, 2, 3), axis=None):
    head = "".join(map(term, ["centroid spectrum", *terms])) + (term("ms level", level) if level else "")
    arrays = (axis or array("m/z array", MZ)) + array("intensity array", np.array(heights, dtype=float))
    return f'<spectrum id="s">{head}<binaryDataArrayList count="2">{arrays}</binaryDataArrayList></spectrum>'


def mzml(path, *scans):
    run = f'<run id="a"><spectrumList count="{len(scans)}">{"".join(scans)}</spectrumList></run>'
    path.write_text(f'<?xml version="1.0"?><mzML xmlns="http://psi.hupo.org/ms/mzml" version="1.1.0">{run}</mzML>')
    return path


def peaks(cohort):
    """The first spectrum's heights, by whole m/z."""
    return {round(float(mz)): height for mz, height in cohort.X.iloc[0].items() if height}


UV = scan("electromagnetic radiation spectrum", level=None, axis=array("wavelength array", MZ + 20))
POSITIVE = scan("positive scan")
NEGATIVE = scan("negative scan", heights=(7, 8, 9))


def test_a_uv_trace_is_left_out_or_refused_by_name(tmp_path):
    cohort = read(mzml(tmp_path / "a.mzML", scan(), UV))
    assert peaks(cohort) == {200: 1, 300: 2, 400: 3}
    assert "Left out the UV or other light spectra in 'a.mzML'." in cohort.notices
    with pytest.raises(InputError, match="only UV"):
        read(mzml(tmp_path / "b.mzML", UV))


def test_polarities_within_a_file_are_never_averaged(tmp_path):
    path = mzml(tmp_path / "a.mzML", POSITIVE, NEGATIVE)
    with pytest.raises(InputError, match=r"both positive and negative.*--quantity") as raised:
        read(path)
    assert str(raised.value).count("a.mzML") == 1
    assert peaks(read(path, quantity="positive")) == {200: 1, 300: 2, 400: 3}
    assert peaks(read(path, quantity="negative")) == {200: 7, 300: 8, 400: 9}
    with pytest.raises(InputError, match="--quantity does not apply"):
        read(mzml(path, POSITIVE), quantity="iBAQ")


def test_polarities_of_different_files_are_never_one_table(tmp_path):
    mzml(tmp_path / "a.mzML", POSITIVE)
    data = base64.b64encode(np.array([200, 5, 300, 6], ">f8").tobytes()).decode()
    points = f'<peaks precision="64" byteOrder="network" pairOrder="m/z-int">{data}</peaks>'
    negative = f'<scan num="1" msLevel="1" polarity="-" centroided="1">{points}</scan>'
    (tmp_path / "b.mzXML").write_text(f"<mzXML><msRun>{negative}</msRun></mzXML>")
    with pytest.raises(InputError, match=r"b\.mzXML: It has negative scans, but 'a\.mzML' has positive"):
        read(tmp_path)
    cohort = read(tmp_path, quantity="negative")
    assert (list(cohort.X.index), peaks(cohort)) == (["b"], {200: 5, 300: 6})
    assert "Left out the positive scans in 'a.mzML'." in cohort.notices


def test_new_spectra_are_read_in_the_polarity_of_the_training_spectra(tmp_path):
    trained = Expected(provenance=Provenance.of(read(mzml(tmp_path / "a.mzML", NEGATIVE)).X), bin_ppm=200)
    both = read_cohort(mzml(tmp_path / "b.mzML", POSITIVE, NEGATIVE), ReadOptions(), trained)
    assert peaks(both) == {200: 7, 300: 8, 400: 9}
    with pytest.raises(InputError, match=r"only positive scans.*training"):
        read_cohort(mzml(tmp_path / "c.mzML", POSITIVE), ReadOptions(), trained)


PACKED = pynumpress.encode_linear(MZ, 1e5)


@pytest.mark.parametrize(
    "axis",
    [
        array("m/z array", PACKED, LINEAR),
        array("m/z array", pynumpress.encode_pic(MZ), "MS-Numpress positive integer compression"),
        array("m/z array", zlib.compress(bytes(PACKED)), f"{LINEAR} followed by zlib compression"),
        array("m/z array", zlib.compress(bytes(PACKED)), LINEAR, "zlib compression"),
        array("m/z array", PACKED, "no compression", LINEAR),
    ],
    ids=["linear", "integer", "zlib", "zlib as a second term", "no further compression"],
)
def test_numpress_is_unpacked(tmp_path, axis):
    assert peaks(read(mzml(tmp_path / "a.mzML", scan(axis=axis)))) == {200: 1, 300: 2, 400: 3}


def test_a_broken_numpress_array_is_a_message_and_no_abort(tmp_path):
    packed = pynumpress.encode_linear(np.array([200, 300, 412.3]), 1e5)
    assert 412 in peaks(read(mzml(tmp_path / "a.mzML", scan(axis=array("m/z array", packed, LINEAR)))))
    with pytest.raises(InputError, match="numpress arrays is truncated"):
        read(mzml(tmp_path / "a.mzML", scan(axis=array("m/z array", packed[:-1], LINEAR))))


def test_without_pynumpress_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pynumpress", None)
    with pytest.raises(InputError, match=r"^\S+a\.mzML: This needs pynumpress.*\[numpress\]") as raised:
        read(mzml(tmp_path / "a.mzML", scan(axis=array("m/z array", PACKED, LINEAR))))
    assert str(raised.value).count("a.mzML") == 1


FID = np.arange(1, 601, dtype="<i4").tobytes()
TIMES = 30_000 + 50 * np.arange(600)


def acqu(**changes):
    fields = {"TD": 600, "DELAY": 30_000, "DW": 50, "ML1": 1_000_000, "ML2": 300.5, "ML3": 0.25} | changes
    return "".join(f"##${name}= {value} \r\n" for name, value in fields.items()).encode()


def ntbcal(constants):
    marker = "V1.0CTOF2CalibrationConstants"
    return f"<V3.0CCalibrator 12 1 0 0 endCHPCData {marker} {constants} 2 {marker} 0 0 0 0 0 0 0 -1 >"


@pytest.mark.parametrize(
    "constants", ["48 0.25 3880 1160000 6.1 -0.06 -34.4", "48 0,25 3880 1160000\r\n6,1 -6e-2 -34,4"]
)
def test_the_cubic_calibration_overrules_the_quadratic(constants):
    root = np.sqrt(read_bruker(FID, acqu(NTBCal=ntbcal(constants))).mz - 34.4)
    times = 3880 + np.sqrt(1e12 / 1_160_000) * root + 6.1 * root**2 - 0.06 * root**3
    np.testing.assert_allclose(times, TIMES, rtol=1e-8)


@pytest.mark.parametrize("changes", [{"ML2": "300,5", "ML3": "0,25"}, {"NTBCal": ntbcal("0 0 0 0 0 0 0")}])
def test_decimal_commas_and_an_unused_cubic_leave_the_quadratic(changes):
    mz = read_bruker(FID, acqu(**changes)).mz
    np.testing.assert_allclose(300.5 + 1000 * np.sqrt(mz) + 0.25 * mz, TIMES)


def test_a_cubic_that_turns_back_within_the_spectrum_is_refused():
    with pytest.raises(InputError, match="cubic calibration"):
        read_bruker(FID, acqu(NTBCal=ntbcal("48 0.25 3880 1160000 6.1 -6 0")))


def spot(folder, **files):
    folder.mkdir()
    for name, content in ({"fid": FID} | files).items():
        (folder / name).write_bytes(content)
    return folder


def test_acqus_stands_in_for_acqu_but_never_overrules_it(tmp_path):
    expected = read(spot(tmp_path / "a", acqu=acqu())).X.to_numpy()
    np.testing.assert_array_equal(read(spot(tmp_path / "b", acqus=acqu())).X, expected)
    both = spot(tmp_path / "c", acqu=acqu(), acqus=acqu(ML1=2_000_000))
    with tarfile.open(tmp_path / "c.tar", "w") as archive:
        for name in "acqus", "fid", "acqu":
            archive.add(both / name, f"c/{name}")
    for path in both, tmp_path / "c.tar":
        np.testing.assert_array_equal(read(path).X, expected)


def test_a_lift_spectrum_is_left_out_or_refused_by_name(tmp_path):
    spot(tmp_path / "survey", acqu=acqu(SPType=0))
    fragments = spot(tmp_path / "fragments", acqu=acqu(SPType=2))
    cohort = read(tmp_path)
    assert list(cohort.X.index) == ["survey"]
    assert "Left out the LIFT (fragment) spectra in 'fragments'." in cohort.notices
    with pytest.raises(InputError, match="only LIFT"):
        read(fragments)


def test_bruker_s_polarities_are_kept_apart(tmp_path):
    spot(tmp_path / "a", acqu=acqu(POLARI=1))
    spot(tmp_path / "b", acqu=acqu(POLARI=0))
    with pytest.raises(InputError, match="--quantity"):
        read(tmp_path)
    assert list(read(tmp_path, quantity="negative").X.index) == ["b"]
