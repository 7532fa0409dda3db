"""The scene that was asked for, and the last composition of it that is ready."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from orebox.base.shapes import Shape
from orebox_app.scene.adapters.request import Budget, Drawing, Request
from orebox_app.scene.compose import Composition, compose
from orebox_app.scene.layer import Layer
from orebox_app.scene.scene import Scene
from orebox_app.scene.state import LayerStyle, ViewState
from orebox_app.scene.widgets.background import BackgroundTask


class SceneModel(QObject):
    """`changed` fires at once on any choice, and again after `composed`, when it can be drawn."""

    changed = Signal()
    composed = Signal()

    def __init__(self, parent: QObject, budget: Budget) -> None:
        super().__init__(parent)
        self.scene = Scene(budget=budget)
        self.composition = Composition(self.scene)
        self.worker = BackgroundTask(self)
        self.worker.done.connect(self._adopt)
        self._groups: dict[str, list[Layer]] = {}

    @property
    def state(self) -> ViewState:
        return self.scene.state

    def style(self, layer: Layer) -> LayerStyle:
        return self.scene.style(layer)

    def shows(self, group: str) -> bool:
        return any(self.style(layer).visible for layer in self._groups.get(group, ()))

    def part(self, layer: Layer) -> tuple[Request, Drawing] | None:
        """How this layer is now drawn, if it is."""
        part = self.composition.parts.get(layer.key)
        return part if part and part[0].layer is layer else None

    def set_shapes(self, group: str, shapes: Sequence[Shape], stale: bool) -> None:
        earlier = {layer.key: layer for layer in self._groups.get(group, ())}
        layers: dict[str, Layer] = {}
        for shape in shapes:
            key = f"{group}/{shape.name}"
            while key in layers:
                key += "+"
            same = key in earlier and earlier[key].shape is shape
            layers[key] = earlier[key] if same else Layer(key, shape)
        marked = set(layers.values() if stale else ())
        if layers or earlier:
            self._groups[group] = list(layers.values())
        every = tuple(layer for layers in self._groups.values() for layer in layers)
        self.update(layers=every, stale=(self.scene.stale - {*earlier.values()}) | marked)

    def show_realisation(self, layer: Layer, number: int) -> None:
        group = next(name for name, layers in self._groups.items() if layer in layers)
        chosen = replace(layer.shape, attributes=layer.shape.realisations[number])
        shapes = [chosen if own is layer else own.shape for own in self._groups[group]]
        self.set_shapes(group, shapes, layer in self.scene.stale)

    def choose(self, state: ViewState) -> None:
        self.update(state=state)

    def update(self, **changes: Any) -> None:
        if all(getattr(self.scene, name) == value for name, value in changes.items()):
            return
        scene = self.scene = replace(self.scene, **changes)
        self.worker.submit(lambda: compose(scene, self.composition))
        self.changed.emit()

    def _adopt(self, composition: Composition) -> None:
        self.composition = composition
        self.composed.emit()
        self.changed.emit()
