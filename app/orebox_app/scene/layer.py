"""A shape in the view, with what has been worked out about it."""

from dataclasses import dataclass, field
from functools import cached_property

from orebox.base.shapes import Cells, Cuboids, Ellipsoid, Points, Shape, Triangles
from orebox.display.columns import Column, is_numeric, summed_up
from orebox_app.scene.geometry.grid import Grid
from orebox_app.scene.state import ONE_COLOUR, LayerStyle


@dataclass(eq=False)
class Layer:
    """`column` and `grid` can be slow, and are for the worker. The rest is always quick."""

    key: str
    shape: Shape
    known: dict[str, Column] = field(default_factory=dict)

    @cached_property
    def numeric(self) -> dict[str, bool]:
        """For each column's name, whether it holds numbers rather than categories."""
        table = self.shape.attributes
        parts = () if table is None else table.items()
        return {name: is_numeric(part) for name, part in parts if isinstance(name, str)}

    def has_categories(self, name: str) -> bool:
        return self.numeric.get(name) is False

    def column(self, name: str) -> Column:
        if name not in self.known:
            assert self.shape.attributes is not None
            self.known[name] = summed_up(self.shape.attributes[name])
        return self.known[name]

    def attributes_of(self, row: int) -> dict[str, object]:
        table = self.shape.attributes
        if table is None:
            return {}
        return {name: part.iloc[row : row + 1].tolist()[0] for name, part in table.items()}

    @cached_property
    def grid(self) -> Grid:
        assert isinstance(self.shape, Cells)
        return Grid.of(self.shape)

    def settled(
        self, style: LayerStyle, *, covered: bool = False, colour: str | None = None
    ) -> LayerStyle:
        """The user's style, with this shape's defaults where it is silent or no longer applies."""
        shape, numeric = self.shape, self.numeric
        colours = (style.colour_by, shape.colour_by, ONE_COLOUR)
        colour_by = next(name for name in colours if name in numeric or name == ONE_COLOUR)
        grades = (style.cutoff_by, shape.colour_by, *numeric) if isinstance(shape, Cells) else ()
        plain, coloured = (4, 6) if isinstance(shape, Points) else (1, 3)
        return style.replace(
            visible=shape.visible and not covered if style.visible is None else style.visible,
            colour_by=colour_by,
            colour=style.colour or shape.colour or colour,
            cutoff_by=next((name for name in grades if numeric.get(name or "")), None),
            opacity=self._opacity() if style.opacity is None else style.opacity,
            size=style.size or shape.size or (coloured if colour_by else plain),
            hidden={n: left for n, left in style.hidden.items() if self.has_categories(n)},
            limits={n: ends for n, ends in style.limits.items() if numeric.get(n)},
        )

    def _opacity(self) -> float:
        if self.shape.opacity is not None:
            return self.shape.opacity
        if isinstance(self.shape, Cuboids):
            return 0.0
        return 0.35 if isinstance(self.shape, Triangles | Ellipsoid) else 1.0
