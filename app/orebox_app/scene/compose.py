"""From a scene to all that is drawn. It needs neither Qt nor VTK."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from orebox.base.record import Array
from orebox.base.shapes import Cells, Cuboids, Ellipsoid, Labels, Points, Segments, Triangles
from orebox.display.columns import HOLE
from orebox.display.legend import Legend
from orebox_app.scene.adapters import blocks, boxes, holes, solids
from orebox_app.scene.adapters.request import Drawing, Request
from orebox_app.scene.geometry.camera import STANDARD_VIEWS, Camera
from orebox_app.scene.geometry.mesh import ON_TOP, Mesh
from orebox_app.scene.geometry.picking import Pointer
from orebox_app.scene.layer import Layer
from orebox_app.scene.scene import Scene, requests_of

ADAPTERS: dict[type, Callable[[Any, Request], Drawing]] = {
    Points: holes.draw_points,
    Segments: holes.draw_segments,
    Labels: holes.draw_labels,
    Triangles: solids.draw_triangles,
    Ellipsoid: solids.draw_ellipsoid,
    Cuboids: boxes.draw_cuboids,
    Cells: blocks.draw_cells,
}

FEW_ITEMS = 100
OUTLYING_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Found:
    """A place under the pointer, and the item there, if any."""

    position: Array
    layer: Layer | None = None
    row: int = 0
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Composition:
    """A scene, ready to draw. `parts` holds the visible layers by their keys."""

    scene: Scene = field(default_factory=Scene)
    parts: dict[str, tuple[Request, Drawing]] = field(default_factory=dict)
    selection: Sequence[Drawing] = ()

    @property
    def meshes(self) -> list[Mesh]:
        drawings = [*(drawing for _, drawing in self.parts.values()), *self.selection]
        return [mesh for drawing in drawings for mesh in drawing.meshes if len(mesh)]

    @cached_property
    def extent(self) -> Array:
        """Points that span the visible layers."""
        extents = [d.extent for request, d in self.parts.values() if request.tier != ON_TOP]
        return np.vstack([np.empty((0, 3)), *extents])

    @cached_property
    def bulk(self) -> Array:
        """The extent, less a few far-flung holes that would leave the deposit a speck."""
        if len(self.extent) < FEW_ITEMS:
            return self.extent
        plan = self.extent[:, :2]
        low, high = np.quantile(plan, [OUTLYING_SHARE, 1 - OUTLYING_SHARE], axis=0)
        margin = 0.25 * (high - low).max()
        return self.extent[((plan >= low - margin) & (plan <= high + margin)).all(axis=1)]

    @cached_property
    def hole_count(self) -> int:
        named = (r for r, _ in self.parts.values() if r.layer.has_categories(HOLE))
        return max((len(request.categories(HOLE).names) for request in named), default=0)

    @cached_property
    def first_view(self) -> Camera:
        """Facing the section, or down on data that all lie at one level, or else oblique."""
        if section := self.scene.state.section:
            return Camera().turned(section.azimuth, section.dip)
        for request, drawing in self.parts.values():
            if isinstance(request.layer.shape, Points) and len(drawing.extent) > 2:
                spans = np.ptp(self.bulk, axis=0)
                if not np.ptp(drawing.extent[:, 2]) and spans[2] < 0.05 * spans.max():
                    return Camera().turned(*STANDARD_VIEWS["Plan"])
        return Camera()

    @cached_property
    def legends(self) -> list[Legend]:
        return list(dict.fromkeys(r.legend for r, _ in self.parts.values() if r.legend))

    @cached_property
    def uncertain(self) -> set[Legend | None]:
        """The legends of layers that have uncertain stretches."""
        return {request.legend for request, drawing in self.parts.values() if drawing.has_uncertain}

    @cached_property
    def labels(self) -> tuple[Array, list[str]]:
        """Where to write what. On a section, a hole's name moves to where the hole enters."""
        tops = {hole: top for _, d in self.parts.values() for hole, top in d.hole_tops.items()}
        places, texts = [], []
        for request, drawing in sorted(self.parts.values(), key=lambda part: -part[0].tier):
            if isinstance(shape := request.layer.shape, Labels) and drawing.count:
                section = request.section
                inside = section.holds(shape.xyz) if section else np.ones(len(shape.xyz), bool)
                for xyz, text, held in zip(shape.xyz, map(str, shape.texts), inside, strict=True):
                    if held or text in tops:
                        places.append(xyz if held else tops[text])
                        texts.append(text)
        return np.reshape(places, (-1, 3)), texts

    def pick(self, pointer: Pointer) -> Found | None:
        """The item under the pointer or, failing that, the place on the section."""
        viewport, section = pointer.viewport, self.scene.state.section
        hits = [
            ((hit.rank, viewport.project(hit.position)[2] - hit.lift), request.layer, hit)
            for request, drawing in reversed(self.parts.values())
            if request.tier != ON_TOP and (hit := drawing.pick(pointer))
        ]
        if hits:
            _, layer, hit = min(hits, key=lambda entry: entry[0])
            return Found(hit.position, layer, hit.row, layer.attributes_of(hit.row))
        place = section.met_by(pointer.start, viewport.forward) if section else None
        return None if place is None else Found(place)


def compose(scene: Scene, earlier: Composition | None = None) -> Composition:
    """Prepare a scene, keeping the drawings of `earlier` that nothing has changed."""
    parts = {}
    for request in requests_of(scene):
        known = earlier.parts.get(request.layer.key) if earlier else None
        parts[request.layer.key] = known if known and known[0] == request else _drawn(request)
    selection = [
        holes.draw_selected(request.layer.shape, request, scene.hole)
        for request, drawing in parts.values()
        if scene.hole is not None
        and drawing.count
        and isinstance(request.layer.shape, Segments)
        and request.layer.has_categories(HOLE)
    ]
    composition = Composition(scene, parts, selection)
    # These are cached, and are best worked out here, off the GUI thread.
    _ = composition.labels, composition.bulk, composition.hole_count
    _ = [mesh.buffers for mesh in composition.meshes]
    return composition


def _drawn(request: Request) -> tuple[Request, Drawing]:
    shape = request.layer.shape
    try:
        return request, ADAPTERS[type(shape)](shape, request)
    except Exception as error:  # A plugin's faulty shape must not take the other layers with it.
        logging.getLogger(__name__).debug("Cannot draw %s", shape.name, exc_info=True)
        return request, Drawing(np.empty((0, 3)), note=f"{shape.name} cannot be drawn: {error}")
