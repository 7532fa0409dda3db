"""A real scheduler and two worker processes, all on loopback."""

import os
import signal
import socket
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orebox as ob
from orebox.project import export

pytestmark = pytest.mark.usefixtures("shared_fits")

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def local():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as local:
        yield local


@pytest.fixture
def feedback(local):
    local.wait_for_workers(2)
    with ob.Cluster(local.scheduler_address) as cluster:
        yield ob.Feedback(cluster=cluster)


def test_blocks_and_comparisons_are_identical_to_those_from_threads(feedback, small_project):
    small_project.set(ob.Comparison(methods=["boxrf", "idw"]))
    here, there = small_project.copy(), small_project.copy()
    pd.testing.assert_frame_equal(
        here.run("blocks").table, there.run("blocks", feedback).table, check_exact=True
    )
    here.run("comparison"), there.run("comparison", feedback)
    scores = [project.figures("comparison")[0].frame["R²"] for project in (here, there)]
    pd.testing.assert_series_equal(*scores, check_exact=True)


def test_a_simulation_is_identical_to_that_from_threads(feedback, small_project):
    small_project.set(ob.Simulation(realisations=8))
    small_project.run("blocks")
    here, there = (small_project.copy().run("simulation", own) for own in (None, feedback))
    pd.testing.assert_frame_equal(here.table, there.table, check_exact=True)
    pd.testing.assert_frame_equal(here.ranges, there.ranges, check_exact=True)


def test_a_streamed_export_has_the_same_bytes(feedback, small_project, tmp_path, monkeypatch):
    ob.export_blocks(small_project.copy(), tmp_path / "here.csv")
    monkeypatch.setattr(export, "MOST_KEPT_BLOCKS", 0)
    ob.export_blocks(streamed := small_project.copy(), tmp_path / "there.csv", feedback=feedback)
    assert streamed.result("blocks") is None
    assert (tmp_path / "here.csv").read_bytes() == (tmp_path / "there.csv").read_bytes()


def test_the_work_is_sent_to_each_worker_once(feedback, tmp_path):
    def arrive(folder):
        with Path(folder, "arrivals").open("a") as log:
            print(os.getpid(), file=log)

    class Model:
        def __reduce__(self):
            return arrive, (str(tmp_path),)

    model = Model()
    workers = set(
        feedback.map(
            lambda item, _: (model, time.sleep(0.02), os.getpid())[2], range(30), remote=True
        )
    )
    assert len(workers) == 2 and os.getpid() not in workers
    assert sorted(map(int, (tmp_path / "arrivals").read_text().split())) == sorted(workers)


def test_a_killed_worker_loses_nothing(feedback, tmp_path):
    def work(item, _):
        if item == 5 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return item**2

    assert list(feedback.map(work, range(20), remote=True)) == list(np.arange(20) ** 2)
    assert (tmp_path / "killed").exists()


def test_cancel_stops_the_workers_too(feedback):
    def endless(item, inner):
        while item and not inner.cancelled.wait(0.01):
            pass

    with pytest.raises(ob.Cancelled):
        for _ in feedback.map(endless, range(50), remote=True):
            feedback.cancel()
    fresh = ob.Feedback(cluster=feedback.cluster)
    assert list(fresh.map(lambda item, _: -item, range(4), remote=True)) == [0, -1, -2, -3]


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(f"{ob.Cluster.__module__}.CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ob.InputError, match=f"No Dask scheduler answers at {address}"):
            ob.Cluster(address).__enter__()
