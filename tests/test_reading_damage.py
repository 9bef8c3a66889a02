"""Who is blamed when reading fails."""

import numpy as np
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
