"""Threads and the device for one fit, with every global setting put back afterwards."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from numbers import Integral

import torch
from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from markersift.errors import InputError

_LARGE_BLOCK_BYTES = 31 * 2**20
"""Just under 32 MiB, the largest block whose release makes glibc raise its threshold for using `mmap`."""

_PARALLEL_ELEMENTS = 2**17
"""Enough elements for PyTorch to share a sum among its threads."""

_NUMPY_BLAS_LIMITS = {"libscipy_openblas": 1, "libopenblas": 1}
"""NumPy does little of the work, and its idle threads would spin on the cores that PyTorch needs."""


def _available_devices() -> list[str]:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return ["cpu", *gpus]


def find_device(name: str) -> torch.device:
    """The device called `name`, or an error that says why it cannot be used."""
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise InputError(
            f"Unknown device '{name}'. Use 'cpu', 'cuda' or a numbered GPU such as 'cuda:1'.",
            option="device",
            choices=_available_devices(),
        )
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"The device '{name}' is not available: PyTorch {torch.__version__} finds no such GPU here.",
            option="device",
            choices=_available_devices(),
        )
    return device


def _is_flushing_denormals() -> bool:
    """PyTorch has no getter for this setting, so see what becomes of 1e-40, a denormal in single precision."""
    denormal = torch.tensor(1e-30, dtype=torch.float32) * 1e-10
    return bool(denormal == 0)


def _make_allocator_reuse_large_blocks() -> None:
    """glibc returns large blocks to the system, and faults them in again, until it has seen a larger one freed."""
    torch.empty(_LARGE_BLOCK_BYTES, dtype=torch.uint8)


def _start_thread_pool() -> None:
    torch.ones(_PARALLEL_ELEMENTS).sum()


@lru_cache(maxsize=1)
def _thread_pools(imported_modules: int) -> ThreadpoolController:
    """Finding the pools takes as long as a small fit, and only an import can bring a new one."""
    return ThreadpoolController()


def limited_threads(limits: int | dict[str, int]) -> AbstractContextManager:
    """Limit the threads of the numerical libraries, as threadpoolctl's `threadpool_limits` does."""
    return _thread_pools(len(sys.modules)).limit(limits=limits)


@contextmanager
def computing(n_jobs: int | None) -> Iterator[None]:
    """Compute on `n_jobs` threads, without autograd, and with denormal numbers, which are slow, flushed to zero.

    Parameters
    ----------
    n_jobs : int or None
        -1 takes all cores. None keeps PyTorch's thread count: all cores, unless the caller or a joblib worker has
        limited it.
    """
    if n_jobs == 0 or not isinstance(n_jobs, Integral | None):
        message = f"n_jobs must be a number of threads, or -1 for all cores. It cannot be {n_jobs!r}."
        raise InputError(message, option="n_jobs")
    threads_before = torch.get_num_threads()
    was_flushing = _is_flushing_denormals()
    _make_allocator_reuse_large_blocks()
    torch.set_num_threads(threads_before if n_jobs is None else effective_n_jobs(n_jobs))
    try:
        # A thread inherits the flushing of its parent for life, so start the pool before turning it on.
        _start_thread_pool()
        torch.set_flush_denormal(True)
        with limited_threads(_NUMPY_BLAS_LIMITS), torch.no_grad():
            yield
    except torch.cuda.OutOfMemoryError:
        raise InputError(
            "The GPU has too little free memory for this fit. Use fewer jobs, or the CPU.",
            option="device",
            choices=["cpu"],
        ) from None
    finally:
        torch.set_flush_denormal(was_flushing)
        torch.set_num_threads(threads_before)
