"""Threads and the device for one fit, with every global setting put back afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

from markersift.errors import InputError


def find_device(name: str) -> torch.device:
    """The device called `name`, or an error that says why it cannot be used."""
    try:
        device = torch.device(name)
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise InputError(f"Unknown device '{name}'. Use 'cpu', 'cuda' or a numbered GPU such as 'cuda:1'.")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"The device '{name}' is not available: PyTorch {torch.__version__} finds no such GPU here.")
    return device


@contextmanager
def computing(n_jobs: int | None) -> Iterator[None]:
    """Compute on `n_jobs` threads, with denormal numbers flushed to zero.

    None keeps PyTorch's thread count: all cores, unless the caller or a joblib worker has limited it.
    """
    if n_jobs == 0:
        raise InputError("n_jobs must be a number of threads, or -1 for all cores. It cannot be 0.")
    before = torch.get_num_threads()
    threads = before if n_jobs is None else effective_n_jobs(n_jobs)
    # PyTorch has no getter for flushing, so see what becomes of a denormal.
    flushing = bool(torch.tensor(1e-30, dtype=torch.float32) * 1e-10 == 0)
    # glibc returns large blocks to the system, and faults them in again, until it has seen one this large freed.
    torch.empty(31 << 20, dtype=torch.uint8)
    torch.set_num_threads(threads)
    try:
        # A thread inherits the flushing of its parent for life, so start the pool before turning it on.
        torch.ones(1 << 17).sum()
        torch.set_flush_denormal(True)
        # NumPy does little of the work, and its idle threads would spin on the cores that PyTorch needs.
        with threadpool_limits({"libscipy_openblas": 1, "libopenblas": 1}), torch.no_grad():
            yield
    except torch.cuda.OutOfMemoryError:
        raise InputError("The GPU has too little free memory for this fit. Use fewer jobs, or the CPU.") from None
    finally:
        torch.set_flush_denormal(flushing)
        torch.set_num_threads(before)
