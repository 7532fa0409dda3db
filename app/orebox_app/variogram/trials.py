"""What the variogram and the bands on show would do, worked out in turn and remembered."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd
from PySide6.QtCore import QObject, Signal

from orebox.base.feedback import Feedback
from orebox.estimators.boxed import BoxEstimator
from orebox.estimators.estimator import Estimator
from orebox.grades.samples import Samples
from orebox.validation.preview import Preview, around, first_look, held_out_score, score_by_size
from orebox.variogram.folding import unfolded
from orebox.variogram.study import VariogramStudy
from orebox_app.jobs import Worker
from orebox_app.session import Session
from orebox_app.workers import with_preferred_workers

# The long trials, which wait for the user's own jobs.
SCORES = "score", "sizes"
MOST_REMEMBERED = 200


class Trials(QObject):
    """Each question gives its answer, or `None` until `answered` says that there is a new one.

    Between `begin` and `work`, the order of the questions is the order in which they are worked on.
    Nobody asked for the `SCORES`, so they wait while any of the session's own jobs runs.
    """

    answered = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self.problem: Exception | None = None
        self._ground: _Ground | None = None
        self._answers: dict[tuple[str, str], Any] = {}
        self._asked: dict[tuple[str, str], Callable[[Feedback], Any]] = {}
        self._running = "", ""
        self._ahead = session.worker, session.writer
        for worker in self._ahead:
            worker.started.connect(self.work)
            worker.ended.connect(self.work)

    def begin(self, samples: Samples, study: VariogramStudy) -> bool:
        """Returns whether these are other samples, on which earlier answers do not bear."""
        ground = self._ground
        fresh = not ground or ground.samples is not samples or ground.study.domain != study.domain
        if fresh:
            self.worker.cancel()
            self._ground, self._answers = _Ground(samples, study), {}
        self._asked, self.problem = {}, None
        return fresh

    def derived(self, method: BoxEstimator) -> BoxEstimator | None:
        return self._ask("derived", method, lambda at, feedback: method.derived(at.own, feedback))

    def first_look(self, method: BoxEstimator) -> Preview | None:
        return self._ask("look", method, lambda at, feedback: first_look(method, at.near, feedback))

    def score(self, method: Estimator) -> float | None:
        """Bands that are automatic, and the same bands as drawn, are scored only once."""
        if not (used := self.derived(method) if isinstance(method, BoxEstimator) else method):
            return None
        return self._ask("score", used, lambda at, inner: held_out_score(used, at.near, inner))

    def by_size(self, method: BoxEstimator) -> pd.DataFrame | None:
        return self._ask("sizes", method, lambda at, inner: score_by_size(method, at.near, inner))

    def work(self) -> None:
        waiting = SCORES if any(worker.busy for worker in self._ahead) else ()
        key = next((key for key in self._asked if key[0] not in waiting), None)
        if key is None:
            self.worker.cancel()
        elif key != self._running or not self.worker.busy:
            self._running = key
            work = with_preferred_workers(self._asked[key], remote=False)
            self.worker.start(work, self._keep, self._keep)

    def stop(self) -> None:
        self._asked = {}
        self.work()

    def _ask(self, kind: str, method: Estimator, work: Callable[[_Ground, Feedback], Any]) -> Any:
        key, ground = (kind, repr(method)), self._ground
        assert ground
        if key not in self._answers:
            self._asked.setdefault(key, lambda feedback: work(ground, feedback))
        if isinstance(answer := self._answers.get(key), Exception):
            self.problem = self.problem or answer
            return None
        return answer

    def _keep(self, answer: Any) -> None:
        self._answers = dict(list(self._answers.items())[-MOST_REMEMBERED:])
        self._answers[self._running] = answer
        self._asked.pop(self._running, None)
        self.answered.emit()


class _Ground:
    """A domain's samples, and those that scores use. They are picked out off the GUI thread."""

    def __init__(self, samples: Samples, study: VariogramStudy) -> None:
        self.samples, self.study = samples, study

    @cached_property
    def own(self) -> Samples:
        return unfolded(self.samples.by_domain()[self.study.domain])[0]

    @cached_property
    def near(self) -> Samples:
        return around(self.own, self.study.centre)
