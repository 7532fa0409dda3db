"""The line that says what the boxes would do: one tree at once, then the whole forest's score."""

from math import isnan
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.estimators.boxed import BoxEstimator
from orebox.grades.samples import Samples
from orebox.validation.preview import MOST_SAMPLES, Preview, around, first_look, held_out_score
from orebox_app.jobs import Worker, explained
from orebox_app.widgets import set_look, tip

HELP = (
    "Ground is what lies within a hole spacing of a sample. The first score is one tree's, on a "
    "fifth of the holes; the whole forest's follows, with each fifth held out in turn. Both use "
    f"at most the {MOST_SAMPLES:,} samples nearest the middle. They flatter a little, because the "
    "variogram has seen every hole: 'Validate' does not."
)


class PreviewLine(QLabel):
    """`made` gives each preview as it arrives, and `None` when there is none to show."""

    made = Signal(object)

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.worker = Worker(self)
        self.destroyed.connect(self.worker.cancel)
        self.setToolTip(tip(HELP))
        self._last_score = ""

    def tell(self, text: str, role: str = "") -> None:
        self.setText(text)
        set_look(self, "role", role)

    def start(self, method: BoxEstimator, samples: Samples, domain: str, centre: Array) -> None:
        def look(feedback: Feedback) -> tuple[Samples, Preview]:
            near = around(samples.by_domain()[domain], centre)
            return near, first_look(method, near, feedback)

        self.tell("Laying one tree…", "muted")
        self.worker.start(look, lambda made: self._show(method, *made), self._fail)

    def forget(self) -> None:
        """Scores on other samples are not to be compared."""
        self._last_score = ""

    def _show(self, method: BoxEstimator, samples: Samples, preview: Preview) -> None:
        boxes = len(preview.boxes.centres)
        tree = f"One tree: {boxes:,} boxes cover {preview.covered:.0%} of the ground."

        def scored(r_squared: float) -> None:
            before = f" (was {self._last_score})" if self._last_score else ""
            self._last_score = _score(r_squared)
            self.tell(f"{tree} Held-out R² {self._last_score}{before}.")

        self.tell(f"{tree} Its held-out R² is {_score(preview.r_squared)}; scoring the forest…")
        self.made.emit(preview)
        self.worker.start(lambda inner: held_out_score(method, samples, inner), scored, self._fail)

    def _fail(self, error: Any) -> None:
        self.tell(explained(error), "error")
        self.made.emit(None)


def _score(r_squared: float) -> str:
    return "undefined" if isnan(r_squared) else f"{r_squared:.3f}"
