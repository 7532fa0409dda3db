"""What was clicked in the 3D view: a hole's strip log, why a block has its grade, or a box."""

from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from orebox.base.errors import InputError
from orebox.base.figures import Figure, StripLog, Table, Track
from orebox.base.record import Array
from orebox.base.shapes import Cuboids
from orebox.base.text.table_text import cell_text
from orebox.estimators.model import Explanation, Model
from orebox_app.figures.view import FigureTabs, FigureView
from orebox_app.jobs import Worker, explained
from orebox_app.session import Session
from orebox_app.widgets import (
    Combo,
    button,
    column,
    empty,
    holding,
    label,
    row,
    say,
    set_look,
)
from orebox_app.window.panels.correcting import correct_label
from orebox_app.window.panels.explanations import (
    box_explanation,
    narrowed,
    sub_block_words,
    tables_of,
)

INVITATION = (
    "Click a hole in the 3D view for its strip log, or a block to see why it has its grade."
)
EXPLAINED_STEPS = ("model", "blocks")
OUT_OF_DATE = "This block is out of date, so its grade cannot be traced. Update all, then click it."


class Inspector(QWidget):
    """`explained` gives what to light up in the 3D view, and `cramped` the width that would fit."""

    explained = Signal(object)
    cramped = Signal(int)
    log_shown = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.hole: str | None = None
        self._block: tuple[Model, Array] | None = None
        self._explanation: Explanation | None = None
        self._made_from: dict[str, str | None] = {}
        self.worker = Worker(self)
        self.worker.failed.connect(self._complain)
        self.title, self.summary, self.detail = label(role="title"), label(), label(role="muted")
        self.points = Combo()
        self.points.activated.connect(self._explain_point)
        self.view: FigureView | None = None
        self.tables: FigureTabs | None = None
        self._place = column()
        self.correct = button("Correct a label…", self._correct)
        title = row(self.title, self.correct)
        title.setStretch(0, 1)
        heading = column(
            title,
            self.summary,
            self.points,
            self.detail,
            margin=10,
        )
        layout = column(heading, self._place, spacing=0)
        layout.addStretch(0)
        layout.setStretch(1, 1)
        self.setLayout(column(holding(layout, "panel")))
        session.changed.connect(self._follow_results)
        self.clear()

    def showEvent(self, event: object) -> None:
        self.explained.emit(self._explanation)

    def hideEvent(self, event: object) -> None:
        """The rest of the 3D view is dimmed only while the table is there to say why."""
        if self._explanation:
            self.explained.emit(None)

    def clear(self) -> None:
        self._begin("Inspector", INVITATION)

    def show_hole(self, hole: str) -> None:
        self._begin(f"Hole {hole}", "")
        self.hole, project = hole, self._session.snapshot()
        labels = project.result("labels")
        self.correct.setVisible(labels is not None and hole in labels.profiles.holes)

        def show(tracks: list[Track]) -> None:
            if any(len(track.tops) for track in tracks):
                self._show(StripLog(hole, tracks, "Point at a track to read it. Scroll to zoom."))
            else:
                say(self.summary, "The results that are up to date have no log of this hole.")

        self.worker.start(lambda _: project.tracks(hole), show)

    def show_block(self, centroid: tuple[float, float, float], attributes: dict[str, Any]) -> None:
        project = self._session.project
        blocks, trained = project.result("blocks"), project.result("model")
        self._begin("Block at " + ", ".join(f"{part:.1f}" for part in centroid), "")
        if blocks is None or trained is None:
            self._complain(InputError(OUT_OF_DATE))
            return
        facts = [
            f"{name}\N{NO-BREAK SPACE}{text}"
            for name, v in attributes.items()
            if (text := cell_text(v)) and (v or name not in trained.share_columns)
        ]
        if len(project.plan.estimates) > 1:
            facts.append(f"explained by '{project.plan.active}'")
        models = trained.models
        model = next(iter(models.values())) if len(models) == 1 else None
        model = models.get(str(attributes.get("domain")), model)
        say(self.summary, ",  ".join(facts))
        if model is None:
            say(self.detail, "No model was trained for this block's domain.")
            return
        if max((attributes.get(name, 1) for name in trained.share_columns), default=1) < 1:
            pooled = ", then drawn toward the estimate from their samples together"
            mixed = (
                "Its grade is the mean of the units' estimates, weighted by their shares"
                f"{pooled if trained.pooled else ''}. Below is the likeliest unit's estimate alone."
            )
            say(self.summary, f"{self.summary.text()}\n\n{mixed}")
        offsets = np.asarray(blocks.offsets)
        several = len(offsets) > 1 and blocks.boxes is None
        if blocks.boxes is not None:
            words = sub_block_words(blocks, centroid, project.step("blocks").estimate_at)
            say(self.summary, f"{self.summary.text()}\n\n{words}")
        self._block = model, np.asarray(centroid) + np.vstack([np.zeros(3), *[offsets] * several])
        if several:
            mean = (
                f"The block's {blocks.grade} is the mean over {len(offsets)} points inside it, "
                "so it differs from the estimate at any one of them."
            )
            say(self.summary, f"{self.summary.text()}\n\n{mean}")
            names = [f"Point {number} of {len(offsets)}" for number in range(1, len(offsets) + 1)]
            self.points.addItems(["The centre of the block", *names])
            self.points.show()
        self._explain_point(0)

    def show_box(self, boxes: Cuboids, row: int) -> None:
        self._begin("Box", "")
        self._show_explanation(box_explanation(boxes, row))

    def _correct(self) -> None:
        correct_label(self._session, self.hole or "", self)

    def _explain_point(self, index: int) -> None:
        if self._block:
            model, points = self._block
            self.worker.start(lambda _: model.explain(points[index]), self._show_explanation)

    def _show_explanation(self, explanation: Explanation) -> None:
        self._explanation = explanation
        say(self.detail, explanation.summary)
        empty(self._place)
        self.tables = FigureTabs()
        self.tables.show_figures(tables_of(explanation))
        self.tables.row_clicked.connect(self._light_row)
        self.tables.currentChanged.connect(self._light_all)
        self._place.addWidget(self.tables.header)
        self._place.addWidget(self.tables, 1)
        self._light_all()

    def _light_all(self) -> None:
        self.explained.emit(self._explanation if self.isVisible() else None)

    def _light_row(self, table: Table, row: int) -> None:
        if self._explanation:
            self.explained.emit(narrowed(self._explanation, table, row))

    def _begin(self, title: str, summary: str) -> None:
        self.worker.cancel()
        self.hole = self._block = self._explanation = self.view = self.tables = None
        self._made_from = self._results()
        self.title.setText(title)
        set_look(self.summary, "role", "")
        say(self.summary, summary)
        self.detail.hide()
        self.correct.hide()
        self.points.hide()
        self.points.clear()
        empty(self._place)
        self.explained.emit(None)

    def _show(self, figure: Figure) -> None:
        empty(self._place)
        self.view = FigureView(figure)
        self._place.addWidget(self.view, 1)
        self.view.show()
        if self.view.content:
            self.cramped.emit(self.view.content.sizeHint().width())
        self.log_shown.emit()

    def _complain(self, error: Exception) -> None:
        set_look(self.summary, "role", "warning")
        say(self.summary, explained(error))

    def _results(self) -> dict[str, str | None]:
        project = self._session.project
        names = {node.name for node in dict(project.last_keys)}
        return {name: project.key(name) for name in names if project.status(name) == "current"}

    def _follow_results(self) -> None:
        """A strip log is redrawn. An explanation goes as soon as its block is out of date."""
        results, before = self._results(), self._made_from
        if self.hole is not None and results != before:
            self.show_hole(self.hole)
        elif self._explanation and any(results.get(n) != before.get(n) for n in EXPLAINED_STEPS):
            self.clear()
