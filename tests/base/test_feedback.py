import threading
import time

import pytest

import orebox as ob
from orebox.base.findings import Finding
from orebox.base.record import shared_property


def test_results_come_in_order_with_progress_scaled_to_the_stage():
    seen = []
    feedback = ob.Feedback(lambda fraction, label: seen.append((fraction, label)), ob.Threads(3))
    squares = feedback.part(0.5, 1, "Squaring").map(lambda item, _: item**2, range(4))
    assert list(squares) == [0, 1, 4, 9]
    assert seen == [(share, "Squaring") for share in (0.5, 0.625, 0.75, 0.875, 1)]


def test_cancelling_does_not_wait_for_a_chunk_or_start_another():
    feedback, release, started = ob.Feedback(threads=ob.Threads(1)), threading.Event(), []

    def work(item, inner):
        started.append(item)
        feedback.cancel()
        release.wait(30)

    with pytest.raises(ob.Cancelled):
        list(feedback.map(work, range(10)))
    assert started == [0]
    release.set()


def test_work_may_itself_map():
    def row(number, inner):
        return sum(inner.map(lambda item, _: number * item, range(3)))

    assert list(ob.Feedback(threads=ob.Threads(2)).map(row, range(5))) == [0, 3, 6, 9, 12]


def test_the_last_items_share_the_threads_that_would_be_idle():
    def shares(threads, items):
        feedback = ob.Feedback(threads=ob.Threads(threads))
        return list(feedback.map(lambda _, inner: inner.threads.count, range(items)))

    assert (shares(2, 5), shares(2, 4), shares(8, 3)) == ([1, 1, 1, 1, 2], [1] * 4, [2] * 3)


def test_a_shared_property_is_worked_out_once_for_all_threads():
    class Slow:
        @shared_property
        def value(self):
            time.sleep(0.05)
            return object()

    slow, feedback = Slow(), ob.Feedback(threads=ob.Threads(4))
    assert len(set(feedback.map(lambda *_: slow.value, range(4)))) == 1


def test_an_error_in_a_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(ob.Feedback().map(lambda item, _: 1 / item, [1, 0]))


def test_overlapped_jobs_run_together_and_report_in_their_order_on_the_callers_thread():
    halfway, seen = threading.Event(), []

    def on_progress(fraction, label):
        seen.append((fraction, threading.current_thread()))
        if (fraction, label) == (3 / 8, "First"):
            halfway.set()

    def first(feedback):
        feedback.progress(0, "First")
        assert halfway.wait(10)
        feedback.report(Finding("First", ""))
        return feedback.threads.count

    def second(feedback):
        feedback.report(Finding("Second", ""))
        feedback.progress(0.5, "Second")
        return halfway.wait(10)

    feedback = ob.Feedback(on_progress, ob.Threads(3))
    assert feedback.overlapped([first, second], [1, 3]) == [3, True]
    assert [finding.rule for finding in feedback.findings] == ["First", "Second"]
    assert seen[-1][0] == 1 and {thread for _, thread in seen} == {threading.current_thread()}


def test_an_error_in_one_overlapped_job_stops_the_other():
    stopped, feedback = threading.Event(), ob.Feedback(threads=ob.Threads(2))

    def long(feedback):
        if feedback.cancelled.wait(10):
            stopped.set()

    with pytest.raises(ZeroDivisionError):
        feedback.overlapped([long, lambda _: 1 / 0])
    assert stopped.wait(10) and not feedback.cancelled.is_set()
