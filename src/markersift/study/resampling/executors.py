"""Where jobs run: on local cores or on a Dask cluster. Both give each result as it finishes."""

import time
import warnings
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from markersift.errors import InputError
from markersift.extras import import_optional

CONNECT_SECONDS = 5
"""A scheduler that is running answers at once, and a wrong address should not cost a long wait."""
# These only save time. A worker takes about three seconds to import its libraries, and a first call is the slowest.
_SECONDS_WORTH_WORKERS = 8
_TIMED_CALLS = 2

Result = TypeVar("Result")


def run_locally(calls: Sequence[Callable[[Any], Result]], data: Any, n_jobs: int | None) -> Generator[Result]:
    """Call each of `calls` with `data`, in up to `n_jobs` processes."""
    if not calls:
        return
    workers = min(effective_n_jobs(n_jobs or -1), len(calls))
    # joblib writes a large array to shared memory once, and every worker maps it.
    with parallel_config("loky", n_jobs=workers, inner_max_num_threads=1):
        parallel = Parallel(return_as="generator_unordered", batch_size=1, pre_dispatch="all")
    yield from parallel(delayed(call)(data) for call in calls)


def run_here_if_quick(calls: Sequence[Callable[[Any], Result]], data: Any) -> Generator[Result]:
    """Make the calls in this process for as long as the rest look too short to be worth starting workers."""
    start = time.perf_counter()
    for done, call in enumerate(calls, 1):
        yield call(data)
        seconds_left = (time.perf_counter() - start) / done * (len(calls) - done)
        if done >= _TIMED_CALLS and seconds_left > _SECONDS_WORTH_WORKERS:
            yield from run_locally(calls[done:], data, None)
            return


def _as_it_is(data: Any) -> Any:
    return data


def run_on_cluster(calls: Sequence[Callable[[Any], Result]], data: Any, scheduler: str) -> Generator[Result]:
    """Call each of `calls` with `data`, on the workers of the Dask scheduler at an address."""
    distributed = import_optional("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{scheduler}' ({error}). Is it running, and reachable?", option="scheduler"
        ) from None
    with client:
        # As a task's result, and not scattered, the data outlives the workers that hold it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(partial(_as_it_is, data), key=f"markersift-data-{client.id}")
        futures = [client.submit(call, shared, pure=False) for call in calls]
        for future in distributed.as_completed(futures, loop=client.loop):
            yield future.result()
