"""Keeps the 3D view in step with the project: a group of layers for each step that has shapes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject

from orebox.base.registry import STEPS
from orebox.base.shapes import Cells, Cuboids, Ellipsoid, Shape, Triangles
from orebox.base.step import Step
from orebox_app.jobs import Worker, explained
from orebox_app.session import Session
from orebox_app.window.context import length_unit

UNBUILT = "unbuilt"


@dataclass(frozen=True)
class Drawn:
    key: object
    estimate: str
    shapes: list[Shape]
    stale: bool = False


class Layers(QObject):
    def __init__(self, session: Session, scene: Any) -> None:
        super().__init__(scene)
        self._session, self._scene = session, scene
        self._drawn: dict[str, Drawn] = {}
        self._shown: dict[str, tuple[list[Shape], bool]] = {}
        self._unit: str | None = None
        self.worker = Worker(self)
        session.changed.connect(self.refresh)
        session.selected.connect(self.refresh)
        scene.layer_panel.list.itemChanged.connect(self.refresh)

    @property
    def empty(self) -> bool:
        return not self.worker.busy and not any(drawn.shapes for drawn in self._drawn.values())

    def has_bodies(self, name: str) -> bool:
        """Whether a step's result is seen mainly in 3D: it has boxes, blocks or surfaces."""
        shapes = self._drawn[name].shapes if name in self._drawn else ()
        return any(
            isinstance(shape, Cuboids) or (shape.visible and isinstance(shape, Cells | Triangles))
            for shape in shapes
        )

    def clear(self) -> None:
        self.worker.cancel()
        for name in list(self._drawn):
            self._draw(name, None)

    def refresh(self) -> None:
        """Mark or remove what is out of date, and fetch the first group that is missing."""
        session, estimate = self._session, self._session.project.plan.active
        unit = length_unit(session) or None
        if unit != self._unit:
            self._unit = unit
            self._scene.set_length_unit(unit)
        self._scene.select_group(STEPS[session.step_name].title)
        for kind in STEPS:
            if kind.shapes is Step.shapes:
                continue
            name, drawn = kind.name, self._drawn.get(kind.name)
            key = session.presentation_key(name, "shapes")
            built = drawn and key == drawn.key
            if key and kind.slow_surface and not (built or self._scene.model.shows(kind.title)):
                key = UNBUILT
            if drawn and key == drawn.key:
                self._draw(name, Drawn(key, estimate, drawn.shapes))
                continue
            if drawn:
                foreign = kind.per_estimate and drawn.estimate != estimate
                gone = foreign or session.status(name) in ("not run", "off")
                stale = key is None or drawn.key != UNBUILT
                self._draw(name, None if gone else replace(drawn, stale=stale))
            if key is not None and not self.worker.busy:
                self._fetch(name, key, estimate)

    def _fetch(self, name: str, key: object, estimate: str) -> None:
        project = self._session.snapshot()

        def made(shapes: list[Shape]) -> None:
            self._draw(name, Drawn(key, estimate, shapes))
            self.refresh()

        def failed(error: Exception) -> None:
            self._session.log(f"'{STEPS[name].title}' cannot be drawn. {explained(error)}")
            made([])

        shapes_of = _placeholder if key == UNBUILT else project.shapes
        self.worker.start(lambda _: shapes_of(name), made, failed)

    def _draw(self, name: str, drawn: Drawn | None) -> None:
        """An ellipsoid would veil the whole deposit, so it is there only while its step is."""
        if drawn:
            self._drawn[name] = drawn
        else:
            self._drawn.pop(name, None)
        shapes, stale = (drawn.shapes, drawn.stale) if drawn else ([], False)
        if name != self._session.step_name:
            shapes = [shape for shape in shapes if not isinstance(shape, Ellipsoid)]
        if (shapes, stale) != self._shown.get(name, ([], stale)):
            self._shown[name] = shapes, stale
            self._scene.set_shapes(STEPS[name].title, shapes, stale=stale)


def _placeholder(name: str) -> list[Shape]:
    """An empty surface, which holds the place of a step's slow one in the list of layers."""
    layer, vertices, triangles = STEPS[name].slow_surface, np.empty((0, 3)), np.empty((0, 3), int)
    return [Triangles(name=layer, vertices=vertices, triangles=triangles, visible=False)]
