import threading
import time

from orebox.base.errors import InputError
from orebox_app.jobs import Worker, explained


def endless(feedback):
    while True:
        feedback.progress(0.5, "Turning")
        time.sleep(0.005)


def test_work_runs_on_another_thread_and_reports_on_this_one(user):
    worker, threads = Worker(), []
    worker.start(
        lambda _: threading.current_thread(),
        lambda thread: threads.extend([thread, threading.current_thread()]),
    )
    user.wait_for(lambda: threads)
    assert threads[0] is not threading.main_thread()
    assert threads[1] is threading.main_thread()


def test_a_new_job_cancels_the_old(user, qtbot):
    worker, done, cancelled = Worker(), [], []
    worker.cancelled.connect(cancelled.append)
    with qtbot.waitSignal(
        worker.progressed, check_params_cb=lambda *told: told == (0.5, "Turning")
    ):
        worker.start(endless, done.append, title="Old")
    worker.start(lambda _: "new", done.append)
    user.wait_for(lambda: not worker.busy)
    assert (done, cancelled) == (["new"], ["Old"])


def test_a_job_cancelled_too_late_to_stop_delivers_nothing(user):
    worker, done, release = Worker(), [], threading.Event()
    worker.start(lambda _: release.wait(), done.append)
    worker.cancel()
    assert not worker.busy
    release.set()
    worker.start(lambda _: "next", done.append)
    user.wait_for(lambda: done)
    assert done == ["next"]


def test_queued_jobs_run_in_turn_even_after_an_error(user):
    def refuse(_):
        raise InputError("The disk is full.")

    worker, told = Worker(), []
    worker.failed.connect(lambda error: told.append(explained(error)))
    worker.start(lambda _: 1, told.append, queued=True)
    worker.start(refuse, told.append, queued=True)
    worker.start(lambda _: 3, told.append, queued=True)
    user.wait_for(lambda: len(told) == 3)
    assert told == [1, "The disk is full.", 3]
