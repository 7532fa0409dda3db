"""The one object that long work takes: progress, findings, cancelling and workers."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from orebox.base.errors import Cancelled
from orebox.base.workers import Threads, Work, Workers, on_a_worker, started_ahead
lazy from orebox.base.findings import Finding

CANCEL_POLL_SECONDS = 0.05

type Job[Result] = Callable[[Feedback], Result]


def _ignore(fraction: float, label: str) -> None:
    pass


def _on_threads(work: Work, job: tuple[Any, int], feedback: Feedback) -> Any:
    return work(job[0], replace(feedback, threads=Threads(job[1])))


@dataclass(frozen=True)
class Feedback:
    on_progress: Callable[[float, str], None] = _ignore
    threads: Threads = field(default_factory=Threads)
    cluster: Workers | None = None
    findings: list[Finding] = field(default_factory=list)
    cancelled: threading.Event = field(default_factory=threading.Event)

    def progress(self, fraction: float, label: str = "") -> None:
        """Report the share of the work done. Raises `Cancelled` if the user has cancelled."""
        self.check()
        self.on_progress(fraction, label)

    def report(self, finding: Finding) -> None:
        """Record a finding, unless it touched nothing."""
        if finding.count:
            self.findings.append(finding)

    @contextmanager
    def about(self, subject: str) -> Iterator[None]:
        """The findings made meanwhile name their subject, such as a domain, if there is one."""
        first = len(self.findings)
        yield
        if subject:
            self.findings[first:] = [own.about(subject) for own in self.findings[first:]]

    def cancel(self) -> None:
        self.cancelled.set()

    def check(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    def part(self, start: float, end: float, label: str = "") -> Feedback:
        """Feedback for a part of the work, whose 0 to 1 is our `start` to `end`."""

        def on_progress(fraction: float, inner_label: str) -> None:
            self.on_progress(start + fraction * (end - start), inner_label or label)

        part = replace(self, on_progress=on_progress)
        part.progress(0)
        return part

    def stage(self, index: int, count: int, label: str = "") -> Feedback:
        """Feedback for one of `count` equal parts, counted from 0."""
        return self.part(index / count, (index + 1) / count, label)

    def quiet(self) -> Feedback:
        """Feedback for trial work, whose findings are not about the user's result."""
        return replace(self, findings=[])

    def map[Item, Result](
        self,
        work: Callable[[Item, Feedback], Result],
        items: Sequence[Item],
        *,
        remote: bool = False,
    ) -> Iterator[Result]:
        """`work(item, feedback)` for each item, in parallel, yielded in order, with progress.

        Only a few results wait at a time, so a consumer can stream them. The inner feedback is
        quiet, and has only its share of the threads. `remote` lets a cluster take the items, in
        which case `work` must return all that it makes.
        """
        workers = self.cluster if remote and self.cluster else self.threads
        if workers is self.threads and min(len(items), workers.count) == 1 and on_a_worker():
            # Another thread would only add delay: whoever waits for this one sees to cancelling.
            for done, item in enumerate(items, 1):
                result = work(item, Feedback(threads=self.threads, cancelled=self.cancelled))
                self.progress(done / len(items))
                yield result
            return
        # The last items, if too few to keep every thread busy, share the threads among them.
        last = len(items) % self.threads.count if workers is self.threads else 0
        jobs = [(item, 1) for item in items[: len(items) - last]]
        jobs += [(item, self.threads.count // last) for item in items[len(jobs) :]]
        inner = Feedback(cancelled=self.cancelled)
        with workers.serving(partial(_on_threads, work), inner) as submit:
            for done, future in enumerate(started_ahead(submit, jobs, workers), 1):
                result = self._await(future)
                self.progress(done / len(items))
                yield result

    def overlapped[Result](
        self, jobs: Sequence[Job[Result]], sizes: Sequence[float] | None = None, at_once: int = 2
    ) -> list[Result]:
        """The results of jobs that are parallel themselves, and each get every thread.

        Two run at a time, so that one fills the threads that the other leaves idle. Findings come
        in the order of the jobs, whose `sizes` weight the progress.
        """
        sizes = sizes or [1] * len(jobs)
        edges = [end / (sum(sizes) or 1) for end in accumulate(sizes, initial=0)]
        if min(at_once, len(jobs), self.threads.count) <= 1:
            return [job(self.part(*own)) for job, own in zip(jobs, pairwise(edges), strict=True)]
        latest, stopped = [(0.0, "")] * len(jobs), threading.Event()

        def note(number: int, fraction: float, label: str) -> None:
            latest[number] = fraction, label or latest[number][1]

        inner = [
            replace(self, on_progress=partial(note, number), findings=[], cancelled=stopped)
            for number in range(len(jobs))
        ]
        with Threads(at_once).serving(lambda own, _: jobs[own](inner[own]), None) as submit:
            futures = list(map(submit, range(len(jobs))))
            try:
                while waiting := [own for own, future in enumerate(futures) if not future.done()]:
                    left = sum((1 - latest[own][0]) * sizes[own] for own in waiting)
                    self.progress(1 - left / (sum(sizes) or 1), latest[waiting[0]][1])
                    for future in wait(futures, CANCEL_POLL_SECONDS, FIRST_EXCEPTION).done:
                        future.result()
            finally:
                stopped.set()
                self.findings.extend(finding for own in inner for finding in own.findings)
        self.progress(1)
        return [future.result() for future in futures]

    def _await[Result](self, future: Future[Result]) -> Result:
        while not future.done():
            self.check()
            with suppress(TimeoutError):
                future.exception(CANCEL_POLL_SECONDS)
        return future.result()
