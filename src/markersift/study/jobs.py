"""A study's independent jobs: the final fit, each fold, and each fold of each permutation."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

import numpy as np
from joblib import parallel_config
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from markersift.methods.folds import held_out_masks
from markersift.network.runtime import computing
from markersift.outcome import Outcome
from markersift.study.baselines import baseline_predictions
from markersift.study.covariates import covariate_predictions
from markersift.study.design import Data
from markersift.study.fitting import class_shares
from markersift.study.procedure import SIZES, Fitted, Plan, fit_procedure

Arrays = dict[str, NDArray]
# Thread limits belong to a process, so a worker with several threads takes its jobs in turn.
_ONE_AT_A_TIME = Lock()


class Job(NamedTuple):
    """One split of one shuffle of the outcome. Shuffle 0 is the real outcome, and split -1 the fit to all samples."""

    seed: int
    folds: int
    shuffle: int
    split: int

    def stream(self, *purpose: int) -> np.random.Generator:
        """A random stream that depends on nothing but the study's seed, the shuffle and the purpose."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(self.shuffle, *purpose)))


def shuffled(outcome: Outcome, subjects: NDArray, random: np.random.Generator) -> Outcome:
    """Permute the outcome by subject. Where it varies within subjects, only those of one size trade places."""
    values, sizes = outcome.values, np.bincount(subjects)
    first = values[np.unique(subjects, return_index=True)[1]]
    if np.array_equal(first[subjects], values):
        return replace(outcome, values=random.permutation(first)[subjects])
    receivers = np.lexsort((subjects, sizes[subjects]))
    givers = np.lexsort((random.random(len(values)), random.permutation(len(sizes))[subjects], sizes[subjects]))
    return replace(outcome, values=values[givers][receivers.argsort()])


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums differ with the thread count, so one thread makes a job's result the same wherever it runs."""
    # Inside a worker, scikit-learn would otherwise send its own small tasks back to the cluster.
    with _ONE_AT_A_TIME, parallel_config("sequential"), threadpool_limits(1), computing(1):
        yield


def _comparisons(fitted: Fitted, test: Data, Z: NDArray, plan: Plan, random: np.random.Generator) -> Arrays:
    """What a real fold records beside its own predictions."""
    ranked, is_network = fitted.ranked, fitted.predictor.kind == "network"
    outcome, subjects = ranked.data.outcome, ranked.data.subjects
    sets = [ranked.places(np.array(members)) for members in getattr(ranked.selection.selector, "interactions_", [])]
    arrays = baseline_predictions(ranked.Z, outcome, subjects, Z, random) | {
        "by size": ranked.by_size(Z, SIZES, is_network, plan, random),
        "panel": ranked.places(fitted.panel),
        "is network": np.array(is_network),
        "interactions": np.array(
            [[index, place] for index, places in enumerate(sets) for place in places], int
        ).reshape(-1, 2),
    }
    if test.covariates.shape[1]:
        arrays |= covariate_predictions(ranked.data, test, ranked.Z[:, fitted.panel], Z[:, fitted.panel])
    return arrays


def run_job(data: Data, plan: Plan, job: Job) -> tuple[Job, Arrays | Fitted]:
    """Do one job. A fold gives arrays alone, so that it can be stored without pickle."""
    with _one_thread():
        random = job.stream(0, job.split + 1)
        if job.split < 0:
            return job, fit_procedure(data, plan, random).without_samples()
        if job.shuffle:
            data = replace(data, outcome=shuffled(data.outcome, data.subjects, job.stream(1)))
        repeat, fold = divmod(job.split, job.folds)
        held_out = held_out_masks(data.outcome, data.subjects, job.folds, 1, job.stream(2, repeat))[fold]
        fitted, test = fit_procedure(data.rows(~held_out), plan, random), data.rows(held_out)
        Z = fitted.ranked.prepare(test)
        arrays = {
            "rows": np.flatnonzero(held_out),
            "truth": test.outcome.values,
            "shares": class_shares(fitted.ranked.data.outcome),
            "markersift": fitted.predictor.predict(Z[:, fitted.panel]),
        }
        return job, arrays if job.shuffle else arrays | _comparisons(fitted, test, Z, plan, random)
