"""From volumes and grades to tonnes and metal."""

from typing import Literal, NamedTuple, Protocol

GradeUnit = Literal["%", "ppm", "g/t", "ppb", "oz/t"]
MassUnit = Literal["tonnes", "short tons"]

POUND = 0.45359237e-3
SHORT_TON = 2000 * POUND
TROY_OUNCE = 31.1034768e-6

CUBIC_METRES = {"m": 1.0, "ft": 0.3048**3}
TONNES = {"tonnes": 1.0, "short tons": SHORT_TON}


class Units(NamedTuple):
    length: str
    grades: dict[str, str]
    mass: MassUnit


class StatedUnits(Protocol):
    """What an import knows of its units."""

    @property
    def length_unit(self) -> str | None: ...
    @property
    def grade_units(self) -> dict[str, str]: ...
    @property
    def grades(self) -> tuple[str, ...]: ...
    @property
    def synonyms(self) -> dict[str, tuple[str, float]]: ...


class Metal(NamedTuple):
    """The unit of contained metal, and how much of it a tonne holds at a grade of 1."""

    unit: str
    per_tonne: float


def metal_in(grade_unit: str, mass_unit: MassUnit) -> Metal:
    return {
        "%": Metal("t", 1e-2) if mass_unit == "tonnes" else Metal("lb", 1e-2 / POUND),
        "ppm": Metal("kg", 1e-3),
        "ppb": Metal("kg", 1e-6),
        "g/t": Metal("oz", 1e-6 / TROY_OUNCE),
        "oz/t": Metal("oz", 1 / SHORT_TON),
    }[grade_unit]
