"""The strips above and below the picture: the section's position, cut-off and growth."""

from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFrame, QSizePolicy

from orebox.base.text.rounding import significant
from orebox.display.columns import BRANCH, TREE
from orebox.display.section import AXIS_NAMES
from orebox_app.scene.adapters.request import Drawing, Request
from orebox_app.scene.geometry.mesh import ON_TOP
from orebox_app.scene.layer import Layer
from orebox_app.scene.scene import numbered
from orebox_app.scene.widgets.fields import Choice, Counter, NumberField, Slider
from orebox_app.scene.widgets.model import SceneModel
from orebox_app.widgets import TALL_WINDOW, label, row, tip, tool

SLIDER_STEPS = 200


class SectionBar(QFrame):
    def __init__(self, model: SceneModel) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._model = model
        self._name = label(AXIS_NAMES[2], wrap=False)
        self.position = NumberField("Section position", lambda value: self._set(position=value))
        self.thickness = NumberField("Section thickness", lambda value: self._set(thickness=value))
        self.position.setFixedWidth(92)
        self.thickness.setFixedWidth(48)
        self.slider = Slider("Section position", SLIDER_STEPS, self._slide)
        self.solid = tool("cut-away", "Keep all that lies behind the section")
        self.solid.setCheckable(True)
        self.solid.clicked.connect(lambda solid: self._set(solid=solid))
        self.flip = tool("flip", "Look from the other side")
        self.back = tool("step-back", "Step back (Page Down)", lambda: self.step(-1))
        self.on = tool("step-on", "Step on (Page Up)", lambda: self.step(1))
        thickness = label("Thickness", wrap=False)
        place = (self._name, self.position, self.back, self.slider, self.on)
        self.setLayout(row(*place, thickness, self.thickness, self.solid, self.flip, spacing=4))
        self.setContentsMargins(8, 1, 8, 1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        model.changed.connect(self._refresh)
        self.hide()

    def step(self, steps: int) -> None:
        if section := self._model.state.section:
            self._set(position=section.position + steps * section.thickness)

    def _set(self, **changes: Any) -> None:
        state = self._model.state
        if state.section:
            self._model.choose(state.replace(section=state.section.replace(**changes)))

    def _span(self) -> tuple[float, float]:
        """The positions at which the section meets the data."""
        section, extent = self._model.state.section, self._model.composition.extent
        if section is None or not len(extent):
            return 0, 1
        own = extent[:, section.axis] if section.axis is not None else None
        positions = section.beyond(extent) + section.position if own is None else own
        return float(positions.min()), float(positions.max()) + 1e-6

    def _slide(self, value: int) -> None:
        if section := self._model.state.section:
            low, high = self._span()
            wanted = low + (high - low) * value / SLIDER_STEPS
            steps = (wanted - section.position) / section.thickness
            self.step(round(steps) or (0 if self.slider.isSliderDown() else int(np.sign(steps))))

    def _refresh(self) -> None:
        section = self._model.state.section
        self.setVisible(section is not None)
        if section:
            self._name.setText("Offset" if section.axis is None else AXIS_NAMES[section.axis])
            self.position.show_value(round(section.position, 3))
            self.thickness.show_value(section.thickness)
            self.solid.setChecked(section.solid)
            low, high = self._span()
            self.slider.show_value(SLIDER_STEPS * (section.position - low) / (high - low))


class CutoffBar(QFrame):
    """The slider runs through the blocks by rank, slowing among the richest."""

    def __init__(self, model: SceneModel) -> None:
        super().__init__()
        self.setProperty("role", "footer")
        self._model = model
        self._slid_to: float | None = -np.inf
        self.column = Choice("Cut-off grade", self._choose_column)
        self.column.setMinimumContentsLength(7)
        self.slider = Slider("Cut-off", SLIDER_STEPS, self._slide)
        self.slider.setToolTip(tip("Blocks below the cut-off are hidden. Far left shows them all."))
        self.slider.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.value = NumberField("Cut-off", self._set)
        self.value.setFixedWidth(64)
        self.count = label(role="muted", wrap=False)
        name = label("Cut-off", "heading", wrap=False)
        self.setLayout(row(name, self.column, self.slider, self.value, self.count))
        self.setContentsMargins(8, 4, 8, 3)
        model.changed.connect(self._refresh)
        self.hide()

    def _blocks(self) -> tuple[Request, Drawing] | None:
        parts = reversed(self._model.composition.parts.values())
        return next(
            (part for part in parts if part[0].style.cutoff_by and part[1].extent.size), None
        )

    def _set(self, cutoff: float | None) -> None:
        if (blocks := self._blocks()) and (name := blocks[0].style.cutoff_by):
            self._model.choose(self._model.state.with_cutoff(name, cutoff))

    def _slide(self, value: int) -> None:
        if (blocks := self._blocks()) and (name := blocks[0].style.cutoff_by):
            grades = blocks[0].numbers(name)
            exact = grades.quantile(1 - (1 - value / SLIDER_STEPS) ** 2)
            narrow = grades.quantile(0.9) - grades.quantile(0.1) < abs(exact) / 2
            self._slid_to = significant(exact, 3 if narrow else 2) if value else None
            self._set(self._slid_to)

    def _choose_column(self, name: str) -> None:
        if blocks := self._blocks():
            self._model.choose(self._model.state.with_style(blocks[0].layer.key, cutoff_by=name))

    def _refresh(self) -> None:
        blocks = self._blocks()
        self.setVisible(blocks is not None)
        if blocks is None:
            return
        request, drawing = blocks
        name, numeric = request.style.cutoff_by or "", request.layer.numeric
        self.column.show_options([(column, column) for column in numeric if numeric[column]], name)
        cutoff, grades = self._model.state.cutoffs.get(name, request.cutoff), request.numbers(name)
        self.value.show_value(cutoff, "none")
        if cutoff != self._slid_to:
            self._slid_to = -np.inf
            below = 0 if cutoff is None else np.searchsorted(grades.sample, cutoff)
            self.slider.show_value(SLIDER_STEPS * (1 - np.sqrt(1 - below / len(grades.sample))))
        total = f"{len(grades.values):,}"
        self.count.setText(f"{drawing.count:,} of {total} blocks")
        widest = self.count.fontMetrics().horizontalAdvance(f"{total} of {total} blocks")
        self.count.setMinimumWidth(widest + 2)


class GrowthBar(QFrame):
    """Which tree's boxes and samples are shown, and how far it has grown."""

    def __init__(self, model: SceneModel) -> None:
        super().__init__()
        self.setProperty("role", "footer")
        self._model = model
        self.tree = Counter("Tree", self._choose_tree, "All trees")
        self.tree.setPrefix("Tree ")
        self.slider = Slider("Branches", 1, self._grow)
        self.slider.setToolTip(tip("Lays the boxes in order. Click a box to see its samples."))
        self.slider.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.count = label(role="muted", wrap=False)
        self.setLayout(
            row(label("Grow", "heading", wrap=False), self.slider, self.count, self.tree)
        )
        self.setContentsMargins(8, 2, 8, 2)
        model.composed.connect(self._refresh)
        self.hide()

    def _boxes(self) -> tuple[Request, Drawing] | None:
        parts = reversed(self._model.composition.parts.values())
        return next((part for part in parts if part[1].growth and part[0].tier != ON_TOP), None)

    def _choose_tree(self, number: int) -> None:
        self._model.choose(self._model.state.replace(tree=number or None))

    def _grow(self, branches: int) -> None:
        if boxes := self._boxes():
            self._model.choose(self._model.state.with_style(boxes[0].layer.key, branch=branches))

    def _refresh(self) -> None:
        boxes, parts = self._boxes(), self._model.composition.parts.values()
        trees = len(numbered([own.layer for own, _ in parts if own.tier != ON_TOP], TREE))
        # While boxes are sized under the variogram's plots, the picture needs all the height.
        cramped = self._model.scene.box_centre and self.window().height() < TALL_WINDOW
        self.setVisible((boxes is not None or trees > 1) and not cramped)
        self.tree.setVisible(trees > 1)
        self.tree.show_value(self._model.state.tree or 0, trees, f" of {trees}")
        shown, total = (boxes and boxes[1].growth) or (1, 1)
        self.slider.setEnabled(total > 1)
        with QSignalBlocker(self.slider):
            self.slider.setRange(1, total)
        if self._model.composition.scene is self._model.scene:
            self.slider.show_value(shown)
        count = boxes[1].count if boxes else 0
        text = f"{shown:,} of {total:,} boxes"
        widest = f"{total:,} of {total:,} boxes"
        if boxes and BRANCH in boxes[0].layer.numeric:
            text = f"{shown:,} of {total:,} branches, {count:,} box{'es' * (count != 1)}"
            widest = f"{total:,} of {total:,} branches, 0,000 boxes"
        self.count.setText(text if boxes else "")
        self.count.setMinimumWidth(self.count.fontMetrics().horizontalAdvance(widest))


class RealisationBar(QFrame):
    """Steps through the realisations of the layer that has them, while it is shown."""

    def __init__(self, model: SceneModel) -> None:
        super().__init__()
        self.setProperty("role", "footer")
        self._model = model
        self.slider = Slider("Realisation", 1, self._show)
        self.slider.setPageStep(1)
        self.slider.setToolTip(tip("Each is as likely as any other. 'Simulate' can keep more."))
        self.slider.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.count = label(role="muted", wrap=False)
        self.setLayout(row(label("Realisation", "heading", wrap=False), self.slider, self.count))
        self.setContentsMargins(8, 2, 8, 2)
        model.changed.connect(self._refresh)
        self.hide()

    def _layer(self) -> Layer | None:
        layers = (own for own in self._model.scene.layers if len(own.shape.realisations) > 1)
        return next((own for own in layers if self._model.style(own).visible), None)

    def _show(self, number: int) -> None:
        if layer := self._layer():
            self._model.show_realisation(layer, number)

    def _refresh(self) -> None:
        self.setVisible((layer := self._layer()) is not None)
        if layer:
            shown = [own is layer.shape.attributes for own in layer.shape.realisations]
            with QSignalBlocker(self.slider):
                self.slider.setRange(0, len(shown) - 1)
            self.slider.show_value(shown.index(True))
            self.count.setText(f"{shown.index(True) + 1} of {len(shown)}")
