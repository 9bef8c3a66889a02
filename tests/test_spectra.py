"""From raw spectra to markers."""

import base64
import gzip
import io
import json
import socket
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from markersift import InputError, load_model, read, run_study, save_study
from markersift.audit.auditing import audit_cohort
from markersift.audit.settings import DesignSettings
from markersift.datasets import make_spectra
from markersift.io.spectra.bruker import read_bruker
from markersift.io.spectra.spectrum import Spectrum, binned
from markersift.io.spectra.xml_formats import _vocabulary, read_mzxml
from markersift.preprocess import PeakPicker, condition

ACQU = b"##$BYTORDA= 0\n##$DELAY= 20000\n##$DW= 2\n##$ML1= 2500000\n##$ML2= 0\n##$ML3= 0\n##$TD= 600\n"
MZ = (20_000 + 2 * np.arange(600)) ** 2 / 400_000
INTENSITY = (10 + 1000 * np.exp(-(((MZ - 1060) / 2) ** 2))).round()
FID = INTENSITY.astype("<i4").tobytes()


def text(line="{:.6f},{:.0f}\n", head="mz,intensity\n"):
    return (head + "".join(map(line.format, MZ, INTENSITY))).encode()


def mzml(scans=((1, 1),)):
    def parameter(number, name, value=""):
        return f'<cvParam cvRef="MS" accession="MS:{number}" name="{name}" value="{value}"/>'

    def array(values, kind):
        data = base64.b64encode(zlib.compress(values.astype("<f8").tobytes())).decode()
        facts = parameter(1000523, "64-bit float") + parameter(1000574, "zlib compression") + kind
        return f'<binaryDataArray encodedLength="{len(data)}">{facts}<binary>{data}</binary></binaryDataArray>'

    spectra = "".join(
        f'<spectrum index="{index}" id="scan={index}" defaultArrayLength="600">{parameter(1000511, "ms level", level)}'
        f'{parameter(1000128, "profile spectrum")}<binaryDataArrayList count="2">'
        f"{array(MZ, parameter(1000514, 'm/z array'))}{array(gain * INTENSITY, parameter(1000515, 'intensity array'))}"
        "</binaryDataArrayList></spectrum>"
        for index, (level, gain) in enumerate(scans)
    )
    run = f'<run id="a"><spectrumList count="{len(scans)}">{spectra}</spectrumList></run>'
    return f'<?xml version="1.0"?><mzML xmlns="http://psi.hupo.org/ms/mzml" version="1.1.0">{run}</mzML>'.encode()


def mzxml():
    data = base64.b64encode(np.column_stack([MZ, INTENSITY]).astype(">f8").tobytes()).decode()
    peaks = f'<peaks precision="64" byteOrder="network" pairOrder="m/z-int">{data}</peaks>'
    scan = f'<scan num="1" msLevel="1" peaksCount="600">{peaks}</scan>'
    return f'<?xml version="1.0"?><mzXML><msRun>{scan}</msRun></mzXML>'.encode()


FILES = {
    "ill/a.mzML": mzml(),
    "ill/b.mzML.gz": gzip.compress(mzml([(1, 0.5), (2, 99), (1, 1.5)])),
    "ill/c.MZXML": mzxml(),
    "well/0_A1/1/1SLin/fid": FID,
    "well/0_A1/1/1SLin/acqu": ACQU,
    "well/d.csv": text(),
    "well/e.txt": text("{:.6f} {:.0f}\r\n", "# exported\r\n\r\n"),
    "well/f.csv": text("{:.6f};{:.1f}\n", "").replace(b".", b","),
    "well/g.tsv": text("{:.6f}\t{:.0f}\n").decode().encode("utf-16"),
}


def laid_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def packed(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return path
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


@pytest.mark.parametrize("container", ["folder", "a.zip", "a.tar.gz"])
def test_every_format_gives_the_same_spectrum_without_the_network(tmp_path, monkeypatch, container):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **_: attempts.append(arguments) or [])
    _vocabulary.cache_clear()
    files = FILES | {"ill/empty.csv": b"mz,intensity\n", "README.txt": b"1 2\n", "ill/.hidden.csv": b"x"}
    cohort = read(
        laid_out(tmp_path, files) if container == "folder" else packed(tmp_path / container, files), target="folder"
    )
    assert cohort.y.tolist() == ["ill"] * 3 + ["well"] * 5
    centres = cohort.X.columns.astype(float)
    for spectrum in cohort.X.to_numpy():
        np.testing.assert_allclose(spectrum, np.interp(centres, MZ, INTENSITY), atol=4)
    notices = " ".join(cohort.notices)
    assert ("empty spectra: 'ill/empty.csv'" in notices, "'ill/b.mzML.gz: 2'" in notices, attempts) == (True, True, [])


def test_centroids_are_summed_in_their_bins():
    result = binned(Spectrum(np.array([1500, 1000.01, 1000.02, 1203]), np.array([7, 1, 2, 4])), 200)
    assert result.is_centroided
    assert result.values[result.values > 0].tolist() == [3, 4, 7]
    np.testing.assert_allclose(result.bins.mz(np.flatnonzero(result.values) + 0.5), [1000, 1203, 1500], rtol=1.2e-4)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.mzML": mzml()[:-300]}, r"a\.mzML is truncated"),
        ({"a.mzXML": mzxml()[:900]}, r"a\.mzXML is truncated"),
        ({"a.mzML": b"<html></html>"}, r"a\.mzML"),
        ({"a.csv.gz": gzip.compress(text())[:-20]}, r"a\.csv\.gz is truncated"),
        ({"a.csv": text()[:-6]}, r"a\.csv: The line .* truncated"),
        ({"s/fid": FID[:-8], "s/acqu": ACQU}, "s/fid: It is truncated"),
        ({"s/fid": FID, "s/acqu": ACQU[:-11]}, "lacks TD"),
        ({"s/fid": FID}, "not both fid and acqu"),
        ({"a.mzML": mzml([(2, 1)])}, "only fragment"),
        ({"table.csv": b"id,a,b\nx,1,2\ny,3,4\n"}, "To read a table, name its file"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read(laid_out(tmp_path, files))


def test_an_archive_writes_nothing_and_keeps_to_its_limit(tmp_path, monkeypatch):
    inside = tmp_path / "inside"
    inside.mkdir()
    monkeypatch.chdir(inside)
    path = packed(inside / "a.tar", {"../up.csv": text(), "b.csv": text()})
    assert list(read(path).X.index) == ["b", "up"]
    assert sorted(tmp_path.rglob("*")) == [inside, path]
    with tarfile.open(path) as archive:
        second = archive.getmembers()[1].offset
    (inside / "cut.tar").write_bytes(path.read_bytes()[:second])
    with pytest.raises(InputError, match=r"cut\.tar.*truncated"):
        read(inside / "cut.tar")
    monkeypatch.setattr("markersift.io.spectra.containers.MOST_ARCHIVE_BYTES", 10_000)
    for archive in path, packed(inside / "a.zip", FILES):
        with pytest.raises(InputError, match="more than the limit"):
            read(archive)


def test_a_sheet_may_name_the_folders_which_then_are_the_subjects(tmp_path):
    random = np.random.default_rng(0)
    files = {
        f"p{n // 2}/0_A{n}/1/1SLin/{name}": content
        for n in range(8)
        for name, content in (("acqu", ACQU), ("fid", random.integers(99, size=600, dtype="<i4").tobytes()))
    }
    cohort = read(laid_out(tmp_path, files | {"sheet.csv": b"name,status\np3,b\np2,b\np1,a\np0,a\n"}), target="status")
    assert cohort.y.tolist() == list("aaaabbbb")
    assert audit_cohort(cohort, DesignSettings()).data.design.subjects.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


def in_folders(tmp_path, folders):
    return laid_out(tmp_path, {f"{folder}/{number}.csv": text() for number, folder in enumerate(folders)})


def test_folders_are_the_default_target_and_qc_is_no_class(tmp_path):
    in_folders(tmp_path, ["ill", "ill", "well", "well", "QC", "QC", "blank"])
    cohort = read(tmp_path)
    assert cohort.y.tolist() == ["ill", "ill", "well", "well"]
    pd.testing.assert_frame_equal(cohort.X, read(tmp_path, target="folder").X)
    assert read(tmp_path, classes=["ill", "QC"]).y.tolist() == ["QC", "QC", "ill", "ill"]


@pytest.mark.parametrize(
    "folders", ["aaaa", "abcde", "12345", "aabcde", [*range(11)] * 2, ["QC", "QC", "blank"], [".", "a", "a", "b"]]
)
def test_folders_that_are_not_classes_give_no_target(tmp_path, folders):
    cohort = read(in_folders(tmp_path, folders))
    assert cohort.y is None
    assert len(cohort.X) == len(folders)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    spectra, folder = make_spectra(260, 9000, 25, drift_ppm=900, random_state=1), tmp_path_factory.mktemp("spectra")
    spectra.write(folder)
    return spectra, folder, read(folder, target="folder")


def test_alignment_and_normalisation_recover_the_peaks_heights(simulated):
    spectra, _, cohort = simulated
    conditioned = condition(cohort.X, 200)
    picker = PeakPicker(cohort.bins).fit(conditioned[:200])
    nearest = np.abs(picker.peaks_.table()["mz"].to_numpy() - spectra.centres[:, None]).argmin(1)
    truth = spectra.heights[[int(name[-4:]) - 1 for name in cohort.X.index[200:]]]
    measured = picker.transform(conditioned[200:])
    assert (
        np.median([np.corrcoef(measured[:, peak] ** 2, own)[0, 1] for peak, own in zip(nearest, truth.T, strict=True)])
        > 0.9
    )
    np.testing.assert_allclose(picker.transform(conditioned[200:201]), measured[:1], rtol=1e-5)


def test_planted_markers_are_found_and_the_model_takes_raw_spectra(simulated, command, tmp_path):
    spectra, folder, cohort = simulated
    study = run_study(cohort, folds=3, repeats=1, n_jobs=1)
    panel = study.markers[study.markers["selected"]]
    names = [panel["feature"][(panel["mz_low"] < mz) & (mz < panel["mz_high"])].item() for mz in spectra.true_mz]
    assert set(study.interactions[0].features) == set(names[3:])
    assert panel["frequency"].iloc[0] == 1
    save_study(study, tmp_path)
    assert {"mean-spectra.svg", "marker-peaks.svg"} <= {path.name for path in (tmp_path / "figures").iterdir()}
    pd.testing.assert_frame_equal(
        load_model(tmp_path).predict(cohort.X), study.model.predict(cohort.X), check_exact=True
    )
    one = min((folder / "case").iterdir())
    status, output, _ = command("predict", tmp_path, one)
    assert status == 0
    assert float(output.split(",")[-1]) == pytest.approx(study.model.outputs(cohort.X[:1])[0, 1], abs=1e-3)


def test_an_outlying_spectrum_is_named(tmp_path):
    make_spectra(8, 9000, 25, random_state=0).write(tmp_path)
    make_spectra(1, 9000, 25, random_state=1).write(tmp_path / "odd")
    assert any(
        "resemble no other, and were kept: 'odd/" in notice and notice.count(".csv") == 1
        for notice in read(tmp_path).notices
    )


def test_a_spectra_model_of_format_1_still_gives_its_predictions():
    stored = Path(__file__).parent / "models"
    model = load_model(stored / "format-1-spectra.safetensors")
    predicted = model.predict(model.read(stored / "format-1-spectrum.csv.gz").X)
    expected = json.loads((stored / "format-1-spectrum.json").read_text())
    assert predicted["probability_case"].item() == pytest.approx(expected["probability_case"], abs=1e-4)


def test_every_public_file_reads_and_bruker_agrees_with_its_mzxml_copy(data):
    assert [len(read(data / name).X) for name in ("fmt-mzml", "fmt-mzxml")] == [5, 6]
    for spot in "0_A1", "0_A2":
        folder = data / "fmt-mzxml/bruker" / spot / "1/1SLin"
        bruker = read_bruker((folder / "fid").read_bytes(), (folder / "acqu").read_bytes())
        (copy,) = read_mzxml((data / f"fmt-mzxml/A1-{spot}.mzXML").read_bytes())
        np.testing.assert_allclose(bruker.mz, copy.mz, rtol=1e-6)
        np.testing.assert_array_equal(bruker.intensity, copy.intensity)


def test_species_are_named_for_spots_that_were_left_out(data, command, tmp_path):
    with tarfile.open(data / "maldi-species/spectra.tar.gz") as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    left_out = ("species1/0_F9/", "species2/0_F4/", "species3/0_F6/", "species4/0_H4/")
    for part, wanted in ("training", False), ("new", True):
        laid_out(
            tmp_path / part, {name: content for name, content in files.items() if name.startswith(left_out) == wanted}
        )
    assert (
        command("run", tmp_path / "training", "--out", tmp_path / "out", "--folds", 3, "--repeats", 1, "--jobs", 1)[0]
        == 0
    )
    assert json.loads((tmp_path / "out/summary.json").read_text())["n_subjects"] == 28
    predicted = pd.read_csv(io.StringIO(command("predict", tmp_path / "out", tmp_path / "new")[1]))
    assert predicted["predicted"].tolist() == [f"species{number}" for number in (1, 2, 3, 4) for _ in range(3)]


def test_eight_patients_can_be_inspected_but_not_validated(data, command, tmp_path):
    folder = data / "pancreas-maldi-fiedler"
    options = ("--samples", folder / "samples.csv", "--target", "class", "--groups", "patient")
    assert "8, by 'patient'" in command("inspect", folder, *options)[1]
    for given in options, ():
        output = command("run", folder, *given, "--out", tmp_path, "--overwrite")[1]
        assert "Too few subjects to validate on: 8 subjects" in output
        assert (tmp_path / "figures/mean-spectra.pdf").exists()
