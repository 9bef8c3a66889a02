"""Running jobs on local cores or a Dask cluster, and keeping the finished ones."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib import hash as fingerprint

from markersift import __version__
from markersift.errors import InputError
from markersift.io.sources import extra
from markersift.methods.progress import Progress
from markersift.study.design import Data
from markersift.study.jobs import Arrays, Job, run_job
from markersift.study.procedure import Fitted, Plan

CONNECT_SECONDS = 5


@contextmanager
def _workers(data: Data, jobs: int, n_jobs: int | None, scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        if n_jobs == 0:
            raise InputError("n_jobs must be a number of processes, or -1 for all cores. It cannot be 0.")
        # joblib writes a large array to shared memory once, and every worker maps it.
        with parallel_config("loky", n_jobs=min(effective_n_jobs(n_jobs or -1), jobs), inner_max_num_threads=1):
            yield
        return
    distributed = extra("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{scheduler}' ({error}). Is it running, and reachable?"
        ) from None
    with client:
        client.wait_for_workers(1)
        with parallel_config("dask", n_jobs=-1, client=client, scatter=[data]) as settings:
            # joblib would run everything in this process if only one worker had joined so far.
            settings["backend"].effective_n_jobs = lambda _: jobs + 1
            yield


class _Checkpoints:
    """Finished folds on disk, under a fingerprint of everything that they depend on."""

    def __init__(self, folder: Path, data: Data, plan: Plan) -> None:
        self.folder, self.key = folder, fingerprint((__version__, data, plan))
        folder.mkdir(parents=True, exist_ok=True)

    def path(self, job: Job) -> Path:
        return self.folder / f"{self.key}-{'-'.join(map(str, job))}.npz"

    def load(self, job: Job) -> Arrays | None:
        try:
            with np.load(self.path(job), allow_pickle=False) as archive:
                return dict(archive)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def save(self, job: Job, arrays: Arrays) -> None:
        draft = self.path(job).with_suffix(".draft.npz")
        np.savez(draft, **arrays)  # type: ignore[arg-type]
        draft.replace(self.path(job))


def execute(
    data: Data,
    plan: Plan,
    jobs: Sequence[Job],
    n_jobs: int | None,
    scheduler: str | None,
    folder: Path | None,
    progress: Progress,
) -> tuple[Fitted, dict[Job, Arrays], int]:
    """Give the final fit, every fold's arrays, and how many folds an earlier run had finished."""
    store = None if folder is None else _Checkpoints(folder, data, plan)
    done = {job: arrays for job in jobs if store and (arrays := store.load(job))}
    waiting, resumed = [job for job in jobs if job not in done], len(done)
    with _workers(data, len(waiting), n_jobs, scheduler):
        calls = (delayed(run_job)(data, plan, job) for job in waiting)
        results = Parallel(return_as="generator_unordered", batch_size=1, pre_dispatch="all")(calls)
        for count, (job, result) in enumerate(results, 1):
            if isinstance(result, Fitted):
                final = result
            else:
                done[job] = result
                if store:
                    store.save(job, result)
            progress(count / len(waiting))
    return final, done, resumed
