"""What the estimators made of random boxes share: three ranges of size, and a seed."""

from typing import Any, Self

from orebox.base.record import Array
from orebox.base.settings import Span, setting
from orebox.estimators.estimator import Estimator

SIDES = ("length", "width", "height")


def _side(name: str, axis: str) -> Any:
    return setting(
        None,
        f"Box {name}",
        f"Each box's {name} is drawn from this range. It goes with the variogram's {axis} axis.",
        unit="length",
        parts=("From", "To"),
    )


class BoxEstimator(Estimator):
    length: Span | None = _side("length", "major")
    width: Span | None = _side("width", "middle")
    height: Span | None = _side("height", "minor")
    seed: int = setting(0, "Seed", "The same seed gives the same result.", ge=0, advanced=True)

    @property
    def sides(self) -> tuple[Span | None, ...]:
        return self.length, self.width, self.height

    def with_sides(self, spans: Array) -> Self:
        """With each range that is unset taken from the rows of a (3, 2) array."""
        offered = zip(SIDES, self.sides, spans.tolist(), strict=True)
        return self.replace(**{side: own or span for side, own, span in offered})
