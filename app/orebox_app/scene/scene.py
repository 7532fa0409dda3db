"""The layers and the user's choices, settled into a request for each layer's adapter."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from orebox.base.settings import Triple
from orebox.base.shapes import (
    IN_HOLES,
    Cells,
    Cuboids,
    Ellipsoid,
    Labels,
    Points,
    Segments,
    Shape,
    Triangles,
)
from orebox.base.text.rounding import significant
from orebox.display.columns import HOLE, TREE, Categories, in_natural_order
from orebox.display.legend import Legend, legend_for
from orebox_app.scene.adapters.request import HARDWARE_BUDGET, Budget, Request
from orebox_app.scene.geometry.mesh import IN_FRONT, IN_PLACE, ON_TOP
from orebox_app.scene.layer import Layer
from orebox_app.scene.state import LayerStyle, ViewState
from orebox_resources.colours import SURFACES

# A whole model is an opaque brick of its lowest grades, so it first shows its richest blocks.
FIRST_SHOWN_SHARE = 0.15
FEW_BLOCKS = 100
CROWDED_HOLES = 1000
FITTED_ELLIPSOID = "Variogram ellipsoid"


@dataclass(frozen=True)
class Scene:
    """`highlights` and what is `chosen` are drawn over the layers, and `hole` is the selected one.

    `step` is the group of layers that belongs to the selected step.
    While boxes are sized at `box_centre`, blocks, domains and the fitted ellipsoid give way.
    """

    layers: Sequence[Layer] = ()
    state: ViewState = field(default_factory=ViewState)
    highlights: Sequence[Layer] = ()
    chosen: Sequence[Layer] = ()
    stale: frozenset[Layer] = frozenset()
    hole: str | None = None
    step: str = ""
    box_centre: Triple | None = None
    length_unit: str = ""
    budget: Budget = HARDWARE_BUDGET

    def style(self, layer: Layer) -> LayerStyle:
        style = self.state.style(layer.key)
        if style.visible is None and layer is self._outline:
            style = style.replace(visible=True)
        covered = any(self._hides(other, layer) for other in self.layers)
        covered |= self._blankets(layer)
        covered |= self.box_centre is not None and (
            isinstance(layer.shape, Cells)
            or (isinstance(layer.shape, Triangles) and layer.shape.closed)
            or layer.shape.name in (FITTED_ELLIPSOID, IN_HOLES)
        )
        surfaces = [n for n in self.layers if isinstance(n.shape, Triangles | Ellipsoid)]
        colour = SURFACES[surfaces.index(layer) % len(SURFACES)] if layer in surfaces else None
        return layer.settled(style, covered=covered, colour=colour)

    @property
    def shows_holes_among_blocks(self) -> bool:
        """Whether blocks would bury the holes of the selected step."""
        holes = any(isinstance(n.shape, Segments) and n.shape.visible for n in self._own)
        return holes and any(
            isinstance(n.shape, Cells) and self.style(n).visible for n in self.layers
        )

    @cached_property
    def _own(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.key.startswith(f"{self.step}/")]

    @cached_property
    def _outline(self) -> Layer | None:
        """The boxes or surface of a step that shows nothing else appear while it is selected."""
        if any(layer.shape.visible for layer in self._own):
            return None
        return next((n for n in self._own if not isinstance(n.shape, Points | Cells)), None)

    @cached_property
    def _crowded(self) -> bool:
        names = (layer.shape for layer in self.layers if isinstance(layer.shape, Labels))
        return any(len(own.xyz) > CROWDED_HOLES for own in names) and not self.state.section

    def _blankets(self, layer: Layer) -> bool:
        """Of very many holes, the collars would hide the grades, and the holes the blocks."""
        if not self._crowded:
            return False
        if isinstance(layer.shape, Points):
            return not layer.shape.colour_by and layer.has_categories(HOLE)
        if not isinstance(layer.shape, Segments) or layer in self._own:
            return False
        blocks = (n for n in self.layers if isinstance(n.shape, Cells) and not _is_flat(n.shape))
        return any(self.style(own).visible for own in blocks)

    def _hides(self, other: Layer, layer: Layer) -> bool:
        """A later step's layer covers an earlier one's, unless the earlier step is selected."""
        if layer.shape.name in other.shape.covers:
            return layer not in self._own or other in self._own
        chosen = other in self._own and layer not in self._own and other.shape.visible
        return chosen and other.shape.name in layer.shape.covers


def numbered(layers: Sequence[Layer], name: str) -> tuple[str, ...]:
    """The trees or branches of these layers, in order."""
    columns = [layer.column(name) for layer in layers if name in layer.numeric]
    return in_natural_order({n for c in columns if isinstance(c, Categories) for n in c.names})


def requests_of(scene: Scene) -> list[Request]:
    """What to draw for each visible layer and highlight."""
    state = scene.state
    styles = {layer: scene.style(layer) for layer in scene.layers}
    trees = numbered(scene.layers, TREE)
    tree = trees[min(state.tree, len(trees)) - 1] if state.tree and trees else None
    # Of layers on the same holes the later is on top, and one that the user switched on is last.
    coloured = [
        n for n, s in styles.items() if s.visible and s.colour_by and isinstance(n.shape, Segments)
    ]
    coloured.sort(key=lambda layer: bool(state.style(layer.key).visible))
    one_bench = any(s.visible and _is_flat(layer.shape) for layer, s in styles.items())
    see_through = state.holes_in_front or one_bench or scene.shows_holes_among_blocks
    requests = []
    for layer, style in styles.items():
        if style.visible:
            in_front = see_through and isinstance(layer.shape, Points | Segments)
            request = Request(
                layer,
                style,
                _legend(layer, style.colour_by, styles, state),
                state.section,
                tree=tree if TREE in layer.numeric else None,
                tier=IN_FRONT if in_front else IN_PLACE,
                order=coloured.index(layer) if layer in coloured else 0,
                stale=layer in scene.stale,
                among_handles=scene.box_centre is not None and isinstance(layer.shape, Cuboids),
                budget=scene.budget,
            )
            requests.append(replace(request, cutoff=_cutoff(request, state)))
    for layer in (*scene.highlights, *scene.chosen):
        style = layer.settled(LayerStyle(size=7, opacity=_glow(layer)))
        legend = _legend(layer, style.colour_by, styles, state)
        section = state.section if isinstance(layer.shape, Cuboids) else None
        requests.append(Request(layer, style, legend, section, tier=ON_TOP))
    return requests


def _is_flat(shape: Shape) -> bool:
    return isinstance(shape, Cells) and min(shape.counts) == 1


def _glow(layer: Layer) -> float:
    """The opacity of a highlight: all its boxes together tint the view, and do not hide it."""
    return 0.1 / max(1, len(layer.shape.centres)) if isinstance(layer.shape, Cuboids) else 1.0


def _legend(
    layer: Layer, name: str | None, styles: dict[Layer, LayerStyle], state: ViewState
) -> Legend | None:
    """Hidden layers count too, so that switching one off recolours nothing."""
    if not name:
        return None
    sharing = [
        other
        for other, style in styles.items()
        if style.colour_by == name and other.numeric[name] == layer.numeric[name]
    ]
    sharing = sharing or [layer]
    # Markers, such as contacts, lie on holes coloured by other categories.
    markers = all(isinstance(other.shape, Points) for other in sharing)
    columns = [other.column(name) for other in sharing]
    return legend_for(name, columns, state.legend(name), second_set=markers)


def _cutoff(request: Request, state: ViewState) -> float | None:
    """The user's cut-off or, where blocks would hide each other, a suggested one."""
    name, shape = request.style.cutoff_by, request.layer.shape
    if name is None or not isinstance(shape, Cells):
        return None
    grades = request.numbers(name)
    if name in state.cutoffs:
        return state.cutoffs[name]
    if (
        _is_flat(shape)
        or len(shape.cells) <= FEW_BLOCKS
        or state.section
        or name != shape.colour_by
        # Of a difference, the falls matter as much as the rises.
        or grades.quantile(0.15) < 0
    ):
        return None
    exact = grades.quantile(1 - FIRST_SHOWN_SHARE)
    low, high = grades.quantile(1 - 1.4 * FIRST_SHOWN_SHARE), grades.quantile(0.9)
    rounded = (significant(exact, digits) for digits in range(1, 5))
    return next((cutoff for cutoff in rounded if low <= cutoff <= high), exact)
