import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

import pysurvstat as ps

pytestmark = pytest.mark.slow
GRIDS = {"aft": {"l2": [1, 30]}, "cox": {}, "mtlr": {}, "forest": {"n_trees": [30]}}


def learner(**options):
    formula, data = "Surv(time, status) ~ karno + celltype + age", ps.datasets.load("veteran")
    return ps.SuperLearner.from_formula(formula, data, grids=GRIDS, method="stack", **options)


def test_the_numbers_do_not_depend_on_the_workers(capsys):
    alone, shared = (ps.cross_validate(learner(), n_jobs=n, progress=n > 1) for n in (1, 2))
    pd.testing.assert_frame_equal(alone.scores, shared.scores, check_exact=True)
    pd.testing.assert_frame_equal(alone.curves.at(90), shared.curves.at(90), check_exact=True)
    boards = [learner().fit(n_jobs=n).leaderboard for n in (1, 2)]
    pd.testing.assert_frame_equal(*boards, check_exact=True)
    assert "5/5" in capsys.readouterr().err


def test_dask_survives_the_loss_of_a_worker(tmp_path):
    parent, marker = os.getpid(), str(tmp_path / "stopped")

    class StopOnce:
        """A step that ends the first worker process to reach it."""

        def learn(self, training):
            if os.getpid() != parent:
                try:
                    os.close(os.open(marker, os.O_CREAT | os.O_EXCL))
                except FileExistsError:
                    pass
                else:
                    os._exit(1)
            return ps.Impute().learn(training)

    model = learner(steps=[StopOnce()])
    expected = ps.cross_validate(model, repeats=2)
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        LocalCluster(**settings) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        found = ps.cross_validate(model, repeats=2, n_jobs=-1)
    assert Path(marker).exists()
    pd.testing.assert_frame_equal(found.scores, expected.scores, check_exact=True)


LONG_RUN = """
import pathlib, signal, sys, pysurvstat as ps
signal.signal(signal.SIGINT, signal.default_int_handler)
def note(x):
    if len(x) < 686:
        pathlib.Path(sys.argv[1]).touch()
    return x
data = ps.datasets.load("gbsg")
formula = "Surv(rfstime, status) ~ note(age)"
model = ps.SuperLearner.from_formula(formula, data, context={"note": note})
try:
    ps.cross_validate(model, repeats=1000, n_jobs=2)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_ctrl_c_ends_the_run_and_its_workers(tmp_path):
    started = tmp_path / "started"
    run = subprocess.Popen(
        [sys.executable, "-c", LONG_RUN, started], stdout=subprocess.PIPE, text=True
    )
    try:
        while not started.exists() and run.poll() is None:
            time.sleep(0.1)
        workers = psutil.Process(run.pid).children()
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=120)[0] == "interrupted\n"
    finally:
        run.kill()
    _, alive = psutil.wait_procs(workers, timeout=3)
    assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []
