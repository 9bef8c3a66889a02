"""One seed gives one result, wherever the jobs run."""

import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from distributed import Client, LocalCluster

from markersift import Cohort, InputError, run_study
from markersift.datasets import make_cohort

COHORT = Cohort(*make_cohort(200, 30, random_state=0)[:2])
SETTINGS = {"folds": 3, "repeats": 2}


@pytest.fixture(scope="module")
def serial():
    return run_study(COHORT, n_jobs=1, **SETTINGS)


def assert_same(study, serial):
    np.testing.assert_array_equal(study.held_out, serial.held_out)
    pd.testing.assert_frame_equal(study.markers, serial.markers, check_exact=True)
    assert (study.scores, study.baselines) == (serial.scores, serial.baselines)


def test_two_local_jobs_equal_one(serial):
    assert_same(run_study(COHORT, n_jobs=2, **SETTINGS), serial)


@pytest.mark.slow
def test_a_cluster_equals_one_job_though_its_only_worker_is_replaced(serial, tmp_path):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        start = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--nthreads", "1"]
        start += ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--local-directory", str(tmp_path)]
        workers = [subprocess.Popen(start, stderr=subprocess.DEVNULL)]

        def replace_the_worker(share):
            """The study waits in this call, so the worker is lost before any but the first result is fetched."""
            if share and len(workers) == 1:
                workers[0].kill()
                workers[0].wait()
                workers.append(subprocess.Popen(start, stderr=subprocess.DEVNULL))

        try:
            with Client(cluster) as client:
                client.wait_for_workers(1, timeout=100)
            study = run_study(COHORT, scheduler=cluster.scheduler_address, progress=replace_the_worker, **SETTINGS)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert len(workers) == 2
    assert_same(study, serial)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("markersift.study.resampling.executors.CONNECT_SECONDS", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"No Dask scheduler answers at 'tcp://127\.0\.0\.1"):
            run_study(COHORT, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_an_absent_gpu_is_named():
    with pytest.raises(InputError, match="no such GPU"):
        run_study(COHORT, device="cuda:99")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")
def test_a_study_on_the_gpu_finds_the_same_markers(serial):
    assert set(run_study(COHORT, device="cuda", n_jobs=1, **SETTINGS).selected[:4]) == set(serial.selected[:4])
