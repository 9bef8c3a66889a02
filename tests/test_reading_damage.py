"""Who is blamed when reading fails."""

import bz2
import errno
import gzip
import os
import re
import struct
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

from markersift import InputError, read


@pytest.fixture(params=["table.csv", "table.npz", "spectra"])
def path(request, tmp_path):
    (tmp_path / "table.csv").write_text("sample,a,b\nx,1,2\ny,3,4\n")
    np.savez(tmp_path / "table.npz", X=np.eye(3))
    (tmp_path / "spectra").mkdir()
    (tmp_path / "spectra/a.csv").write_text("1000,1\n1001,5\n1002,2\n")
    return tmp_path / request.param


def fail_in_our_own_code(monkeypatch, error):
    def fail(*arguments, **keywords):
        raise error

    monkeypatch.setattr("markersift.io.table.Table.__init__", fail)


@pytest.mark.parametrize("kind", [ValueError, RuntimeError])
def test_our_own_fault_is_not_blamed_on_the_file(path, monkeypatch, kind):
    fail_in_our_own_code(monkeypatch, kind("ours"))
    with pytest.raises(kind, match=r"^ours$"):
        read(path)


def test_a_lack_of_memory_is_called_that(path, monkeypatch):
    fail_in_our_own_code(monkeypatch, MemoryError())
    with pytest.raises(InputError, match=f"not enough memory to read .*{path.name}"):
        read(path)


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "npz", "mat", "csv.gz", "zip"])
def test_a_file_with_wrong_bytes_is_read_or_named_but_never_crashes(tmp_path, kind):
    path = tmp_path / f"table.{kind}"
    frame = pd.DataFrame(np.eye(4), list("abcd")).add_prefix("m")
    writers = {
        "xlsx": frame.to_excel,
        "parquet": frame.to_parquet,
        "npz": lambda path: np.savez(path, X=frame),
        "mat": lambda path: savemat(path, {"X": frame.to_numpy()}, do_compression=True),
    }
    writers.get(kind, frame.to_csv)(path)
    sound = path.read_bytes()
    messages = []
    for position in range(0, len(sound), len(sound) // 25):
        damaged = bytearray(sound)
        damaged[position] ^= 0xFF
        path.write_bytes(damaged)
        try:
            read(path)
        except InputError as error:
            messages.append(str(error))
    assert messages
    assert all(path.name in message for message in messages)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (OSError(errno.ENOMEM, "Cannot allocate memory"), "not enough memory"),
        (ValueError("C error: out of memory"), "not enough memory"),
        (OSError(errno.EIO, "Input/output error"), "Cannot open"),
        (ModuleNotFoundError("No module named 'lz4'"), "not installed.*lz4"),
        (NotImplementedError("That compression method is not supported"), "not supported"),
        (RuntimeError("File is encrypted, password required for extraction"), "protected by a password"),
    ],
)
def test_a_sound_file_is_not_called_corrupt(tmp_path, monkeypatch, error, cause):
    def fail(*arguments, **keywords):
        raise error

    np.savez(tmp_path / "table.npz", X=np.eye(3))
    monkeypatch.setattr(np, "load", fail)
    with pytest.raises(InputError, match=cause) as raised:
        read(tmp_path / "table.npz")
    assert "is truncated, corrupt" not in str(raised.value)


def test_another_packing_is_named(tmp_path):
    (tmp_path / "table.csv.bz2").write_bytes(bz2.compress(b"sample,a\nx,1\n"))
    with pytest.raises(InputError, match="packed with bzip2"):
        read(tmp_path / "table.csv.bz2")


@pytest.mark.parametrize("order", "<>")
def test_matlab_version_4_is_read(tmp_path, order):
    header = struct.pack(f"{order}5i", 0 if order == "<" else 1000, 3, 2, 0, 2)
    (tmp_path / "old.mat").write_bytes(header + b"X\0" + struct.pack(f"{order}6d", 1, 2, 3, 4, 5, 6.5))
    assert read(tmp_path / "old.mat").X.to_numpy().tolist() == [[1, 4], [2, 5], [3, 6.5]]


def test_a_lack_of_memory_after_reading_is_a_message_too(tmp_path, monkeypatch, command):
    def fail(*arguments, **keywords):
        raise MemoryError

    (tmp_path / "table.csv").write_text("sample,a,b\nx,1,2\ny,3,4\n")
    monkeypatch.setattr("markersift.io.cohort.Cohort.__init__", fail)
    status, _, messages = command("inspect", tmp_path / "table.csv")
    assert status != 0
    assert "not enough memory" in messages


def test_a_container_s_limit_counts(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text("100000\n")
    monkeypatch.setattr("markersift.io.limits._CONTAINER_LIMIT", tmp_path / "memory.max")
    (tmp_path / "table.csv").write_text("a,b,c\n" + "1,2,3\n" * 10_000)
    with pytest.raises(InputError, match=r"not enough memory to read .*table\.csv\. It needs about"):
        read(tmp_path / "table.csv")


def too_large_text(path):
    row = b",".join([b"1"] * 50_000) + b"\n"
    path.write_bytes(gzip.compress(row * 100, 1) * 30)


def too_large_workbook(path):
    book = openpyxl.Workbook()
    for step in range(1, 5001):
        book.active.cell(12 * step, step, 1)
    book.save(path)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on a process's memory.")
@pytest.mark.parametrize("write", [too_large_text, too_large_workbook])
def test_a_file_too_large_for_the_memory_is_refused_before_it_is_read(tmp_path, write):
    write(tmp_path / "large")
    capped = "import resource, runpy; resource.setrlimit(resource.RLIMIT_DATA, (2 << 30,) * 2); "
    program = capped + "runpy.run_module('markersift', run_name='__main__')"
    result = subprocess.run(
        [sys.executable, "-c", program, "inspect", tmp_path / "large"],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    assert result.returncode == 2
    assert re.match(r"Error: There is not enough memory to read \S+large\. It needs about", result.stderr)
