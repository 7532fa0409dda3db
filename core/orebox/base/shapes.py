"""What the 3D view draws, as plain data in world coordinates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from orebox.base.record import Array
    from orebox.base.settings import Triple

IN_HOLES = "Domains in the holes"


@dataclass(frozen=True, eq=False, kw_only=True)
class Shape:
    """A layer. `attributes` has a row for each item, and the user can colour by any column.

    Layers coloured by columns of one name share a legend. A column named "hole" makes the items
    open that hole's strip log when clicked. One named "tree" lets the user look at one tree at a
    time, and a bool column named "uncertain" marks stretches of a hole whose category is in doubt.

    `covers` names the layers that this one would hide, which then start switched off.
    The user starts from `colour`, as "#rrggbb", `size` in pixels, and `opacity`; at 0, boxes are
    just their edges.
    The user can step through `realisations`, each of which then takes the place of `attributes`.
    """

    name: str
    attributes: pd.DataFrame | None = None
    colour_by: str | None = None
    colour: str | None = None
    visible: bool = True
    opacity: float | None = None
    size: int | None = None
    covers: tuple[str, ...] = ()
    realisations: tuple[pd.DataFrame, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Points(Shape):
    """With `weights`, each point's area follows the size of its weight."""

    xyz: Array
    weights: Array | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Labels(Shape):
    xyz: Array
    texts: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Segments(Shape):
    starts: Array
    ends: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Triangles(Shape):
    """A `closed` one is filled where a section cuts it."""

    vertices: Array
    triangles: Array
    closed: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Cuboids(Shape):
    """`edges[n, k]` is the whole vector along the k-th side of box n. A column named "branch"
    lets the user grow the tree branch by branch, and `samples_in` a box lets them click it."""

    centres: Array
    edges: Array
    samples_in: Callable[[int], Any] | None = None

    def taken(self, rows: Any) -> Cuboids:
        """Some of the boxes, which can no longer be clicked."""
        table = None if self.attributes is None else self.attributes.iloc[rows]
        centres, edges = self.centres[rows], self.edges[rows]
        return replace(self, centres=centres, edges=edges, attributes=table, samples_in=None)


@dataclass(frozen=True, eq=False, kw_only=True)
class Ellipsoid(Shape):
    """The rows of `semi_axes` are vectors from the centre."""

    centre: Array
    semi_axes: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Cells(Shape):
    """Some blocks of a regular grid. `cells` ascends, and is i + nx * (j + ny * k).

    The rows of `steps` are the vectors along one block's three sides. The cut-off applies to the
    column `colour_by`. Sub-blocks repeat their parent's cell, and `extents`, (n, 2, 3), gives the
    lowest and highest corner of each as shares of its parent's sides.
    """

    corner: Triple
    steps: Array
    counts: tuple[int, int, int]
    cells: Array
    extents: Array | None = None
