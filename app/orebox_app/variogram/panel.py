"""Bands, number fields and the 3D handles, kept in step with the training settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from orebox.base.record import Array
from orebox.base.settings import Span
from orebox.base.shapes import Cuboids
from orebox.estimators.boxed import SIDES, BoxEstimator
from orebox.estimators.estimator import Estimator
from orebox.geometry.angles import axes
from orebox.validation.preview import Preview, promising_bands
from orebox.variogram.box_ranges import box_axes
from orebox.variogram.model import Variogram
from orebox.variogram.study import VariogramStudy, axis_titles, ellipsoid_shapes
from orebox_app.forms.dialog import FormDialog
from orebox_app.jobs import explained
from orebox_app.scene.overlay.box_ranges import SIDE_COLOURS, side_names
from orebox_app.session import Session
from orebox_app.variogram.bars import FitBar, StatusBar, score_text
from orebox_app.variogram.choices import Choices, DomainMethod
from orebox_app.variogram.side import SideView
from orebox_app.variogram.trials import Trials
from orebox_app.widgets import STRETCH, button, column, holding, label, row

BOXES_GROUP, MODEL_GROUP = "Box preview", "Edited variogram"
ASKEW_DEGREES = 15
UNUSED_FIT = "This fit follows your axes or shape. Accept it, or the estimate will not use it."
ASKEW = "your variogram's axes are not those of the plots. Choose Edit > Plot along its axes."


class VariogramPanel(QWidget):
    """`spans` and `variogram` are what is on show, which runs ahead of the project in a drag."""

    def __init__(self, session: Session, scene: Any) -> None:
        super().__init__(windowTitle="Draw the boxes")
        self._session, self._scene = session, scene
        self.study: VariogramStudy | None = None
        self.spans: list[Span] = []
        self.variogram = Variogram(nugget=1)
        self._shown: object = None
        self._drawn: Preview | None = None
        self._best: Array | None = None
        self._scores: list[float] = []
        self._studied: set[str | None] = set()
        self._latest: tuple[str, str, tuple[object, ...]] | None = None
        self._turning = False
        self.sides = list(map(SideView, SIDES, SIDE_COLOURS, strict=True))
        self.trials, self.bar, self.status = Trials(self, session), FitBar(), StatusBar()
        self.fit_button = button("Fit a variogram", lambda: session.run("variogram"), "primary")
        invitation = label("Fit a variogram, then drag the box ranges on it.", "muted", wrap=False)
        self._start = holding(row(STRETCH, invitation, self.fit_button, STRETCH))
        body = column(self.bar, row(*self.sides, spacing=8), self.status, spacing=2)
        body.setStretch(1, 1)
        self._body = holding(body)
        self.setLayout(column(self._start, self._body, margin=4))
        self._fill_menu()
        self._connect()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._clear()

    def refresh(self) -> None:
        study = self._session.project.result("variogram")
        if study is not None:
            self._use_new_constraints(Choices(self._session, study))
        if not self.isVisible():
            return
        self._start.setVisible(study is None)
        self.fit_button.setEnabled(not self._session.worker.busy)
        self._body.setVisible(study is not None)
        if study is None:
            self._clear()
        elif (shown := (study, self._session.project.step("model"))) != self._shown:
            self._shown = shown
            self._show(study)

    @property
    def choices(self) -> Choices:
        assert self.study
        return Choices(self._session, self.study)

    def _connect(self) -> None:
        self._session.changed.connect(self.refresh)
        self.trials.answered.connect(self._show_trials)
        for index, side in enumerate(self.sides):
            side.plot.band_moved.connect(partial(self._move_span, index))
            side.plot.band_dropped.connect(self._apply_spans)
            side.typed.connect(partial(self._move_span, index))
            side.typed.connect(self._apply_spans)
            side.mistyped.connect(lambda message: self.status.tell(message, "error"))
            side.plot.model_moved.connect(partial(self._show_model, dragging=True))
            side.plot.model_dropped.connect(lambda: self.choices.keep(self.variogram))
        to_predict, to_points = self.bar.fits
        to_predict.clicked.connect(lambda: self.choices.refit())
        to_points.clicked.connect(lambda: self.choices.keep(self.choices.study.fitted_to_points))
        for fit in self.bar.fits:
            fit.clicked.connect(self._show_trials)
        self.bar.refit.clicked.connect(lambda: self.choices.refit())
        self.bar.accept.clicked.connect(lambda: self.choices.keep(self.variogram))
        self.bar.best.clicked.connect(lambda: self.choices.set_bands(self._best))
        if self._scene:
            self._scene.box_ranges_changed.connect(self._show_spans)
            self._scene.box_ranges_released.connect(self._show_spans)
            self._scene.box_ranges_released.connect(self._apply_spans)

    def _fill_menu(self) -> None:
        menu = self.bar.menu
        menu.addAction("Type the variogram's numbers…", self._type_model)
        menu.addAction("Plot along its axes", self._plot_along_model)
        menu.addSeparator()
        menu.addAction("Return to automatic boxes", lambda: self.choices.set_bands(None))
        self._by_domain = [
            menu.addAction("Method and search for this domain…", self._type_method),
            menu.addAction("Use them in every domain", lambda: self.choices.share_method()),
        ]

    def _use_new_constraints(self, choices: Choices) -> None:
        """Axes or a shape that have just been typed and fitted are meant for the estimate."""
        project, before = self._session.project, self._latest
        key, study = project.key("variogram"), (project.plan.active, choices.study.domain)
        self._latest = *study, choices.constraints
        if key in self._studied:
            return
        self._studied.add(key)
        turning, self._turning = self._turning, False
        retyped = before is not None and before[:2] == study and before != self._latest
        if not turning and (retyped or (choices.is_constrained and not choices.kept)):
            choices.refit()

    def _show(self, study: VariogramStudy) -> None:
        fresh, self.study = study is not self.study, study
        self._show_model(self.choices.variogram)
        for action in self._by_domain:
            action.setVisible(len(study.domains) > 1)
        if fresh:
            self._show_points(study)
        if not isinstance(method := self.choices.method, BoxEstimator):
            self._show_spans([])
        elif None not in method.sides:
            self._show_spans(method.sides)
        elif fresh or not self.spans:
            self._show_spans(study.box_ranges)
        self._show_trials()

    def _show_points(self, study: VariogramStudy) -> None:
        parts = axis_titles(study), study.along_axes, axes(*study.angles), study.box_ranges[:, 1]
        highest = np.nanmax(np.concatenate([[0], *(own["gamma"] for own in study.along_axes)]))
        top = float(np.clip(highest, study.variance, 3 * study.variance))
        for side, title, points, direction, longest in zip(self.sides, *parts, strict=True):
            along_holes = abs(direction @ study.hole_direction) > 0.7
            side.title = title
            side.reaching = 0 if along_holes else min(study.spacing, longest / 2)
            side.plot.show_points(points, direction, study.spacing, study.variance, top)
            side.plot.frame(longest)

    def _show_trials(self) -> None:
        """Show all that is known so far, and ask for the rest, the quickest first."""
        samples = self._session.project.result("samples")
        if self._shown is None or samples is None:
            return
        choices, trials = self.choices, self.trials
        if trials.begin(samples, choices.study):
            self._scores = []
        method = choices.method_with(choices.variogram)
        boxed = isinstance(method, BoxEstimator)
        derived = trials.derived(method) if isinstance(method, BoxEstimator) else None
        preview = trials.first_look(derived) if derived else None
        if derived and not self._dragging:
            self._show_spans(derived.sides)
            for side in self.sides:
                side.plot.reach_band()
        self._show_preview(preview)
        has_variogram = "variogram" in dict(method)
        score = trials.score(method) if has_variogram else None
        self._tell(method, preview, score)
        fits = [choices.study.fitted, choices.study.fitted_to_points]
        scores = [trials.score(choices.method_with(fit)) for fit in fits if has_variogram]
        used = fits.index(choices.variogram) if choices.variogram in fits else None
        self.bar.show_fits(scores, used, choices.kept is not None)
        self.bar.best.setVisible(boxed)
        self.status.show_key(trend=self.variogram.trend is not None, boxes=boxed)
        if isinstance(method, BoxEstimator):
            self._show_sizes(method)
        trials.work()

    def _show_sizes(self, method: BoxEstimator) -> None:
        """The scores are taken about the automatic bands, so they too hold still in a drag."""
        automatic = self.trials.derived(method.with_bands(None))
        table = self.trials.by_size(automatic) if automatic else None
        self._best = None
        if automatic and table is not None:
            bands = promising_bands(automatic, table)
            scores = [self.trials.score(method.with_bands(own)) for own in bands]
            if None not in scores:
                self._best = bands[np.argmax(np.nan_to_num(np.array(scores), nan=-np.inf))]
        self.bar.best.setEnabled(self._best is not None)
        for index, side in enumerate(self.sides):
            if automatic is None or table is None:
                side.plot.strip.show_scores(None)
            else:
                middle = float(np.sqrt(np.array(automatic.sides)[index].prod()))
                side.plot.strip.show_scores(table[table["side"] == index], middle)

    def _tell(self, method: Estimator, preview: Preview | None, score: float | None) -> None:
        if score is not None and self._scores[-1:] != [score]:
            self._scores = [*self._scores[-1:], score]
        earlier = self._scores[:-1] if score is not None else []
        words = f"Held-out R² {score_text(score)}"
        words += "".join(f" (was {score_text(before)})" for before in earlier)
        words += "." * (score is not None)
        if preview:
            boxes = len(preview.boxes.centres)
            words += f" One tree's {boxes:,} boxes cover {preview.covered:.0%} of the ground."
        if not isinstance(method, BoxEstimator):
            words = words * ("variogram" in dict(method)) + f" {method.title} uses no boxes."
        elif not method.follows_axes:
            words += f" {method.title} turns them at random."
        turns = np.abs((box_axes(self.variogram)[0] * axes(*self.choices.study.angles)).sum(axis=1))
        if problem := self.trials.problem:
            self.status.tell(explained(problem), "error")
        elif self.choices.is_constrained and not self.choices.kept:
            self.status.tell(UNUSED_FIT, "warning")
        elif self.spans and turns.min() < np.cos(np.radians(ASKEW_DEGREES)):
            self.status.tell(f"Held-out R² {score_text(score)}: {ASKEW}", "warning")
        else:
            self.status.tell(words.strip())

    @property
    def _dragging(self) -> bool:
        in_view = self._scene and self._scene.gestures.holding_handle
        return bool(in_view or any(side.plot.held for side in self.sides))

    def _move_span(self, index: int, span: Span) -> None:
        self.spans[index] = span
        self._show_spans(self.spans)

    def _show_spans(self, spans: Any) -> None:
        self.spans = [(float(least), float(most)) for least, most in spans]
        units = box_axes(self.variogram)[0]
        for index, (side, name) in enumerate(zip(self.sides, side_names(units), strict=True)):
            side.name.setText(name)
            side.show_span(self.spans[index] if self.spans else None)
        if self._scene and self.study and self.spans:
            self._scene.show_box_ranges(self.study.centre, units, self.spans)
        elif self._scene:
            self._scene.hide_box_ranges()

    def _show_model(self, variogram: Variogram, dragging: bool = False) -> None:
        """The ellipsoid would veil the boxes, so with them it shows only while it is dragged."""
        self.variogram = variogram
        for side in self.sides:
            side.plot.show_model(variogram)
        if self._scene and self.study:
            shapes = ellipsoid_shapes("Edited ellipsoid", variogram, self.study.centre)
            shown = dragging or (variogram != self.study.fitted and not self.spans)
            self._scene.set_shapes(MODEL_GROUP, shapes * shown)

    def _show_preview(self, preview: Preview | None) -> None:
        if preview is self._drawn:
            return
        self._drawn = preview
        for index, side in enumerate(self.sides):
            side.plot.strip.show_sizes(preview.sizes[:, index] if preview else np.empty(0))
        if self._scene:
            centre = self.choices.study.centre
            self._scene.set_shapes(
                BOXES_GROUP, [_outward(preview.boxes, centre)] if preview else []
            )

    def _apply_spans(self) -> None:
        self.choices.set_bands(self.spans)

    def _type_model(self) -> None:
        def adopt(variogram: Variogram) -> None:
            self.choices.keep(variogram)
            self._plot_along_model()

        self._ask("Variogram", self.variogram, adopt)

    def _type_method(self) -> None:
        choices = self.choices
        given, title = DomainMethod(method=choices.method), f"Method in {choices.study.domain}"
        self._ask(title, given, lambda chosen: choices.set_method(chosen.method))

    def _ask(self, title: str, settings: Any, adopt: Callable[[Any], None]) -> None:
        def accept(typed: Any) -> bool:
            adopt(typed)
            return True

        FormDialog(self, title, [settings], "Apply", accept).open()

    def _plot_along_model(self) -> None:
        if ellipsoid := self.choices.variogram.ellipsoid():
            self._turning = True
            self.choices.plot_along(ellipsoid[1])
            self._turning = self._session.worker.busy

    def _clear(self) -> None:
        self._shown = self._drawn = None
        self.trials.stop()
        if self._scene:
            self._scene.hide_box_ranges()
            for group in (BOXES_GROUP, MODEL_GROUP):
                self._scene.set_shapes(group, [])


def _outward(boxes: Cuboids, centre: Array) -> Cuboids:
    """The nearest first, so that the few on show are those among the handles."""
    order = np.argsort(np.linalg.norm(boxes.centres - centre, axis=1))
    taken = boxes.taken(order)
    assert taken.attributes is not None
    table = taken.attributes.drop(columns="branch", errors="ignore")
    held = boxes.samples_in
    return replace(taken, attributes=table, samples_in=held and (lambda row: held(order[row])))
