"""What tables, columns and grade units can be."""

from typing import Literal

Role = Literal["collar", "survey", "assay", "lithology", "points", "ignore"]
Kind = Literal["grade", "code", "ignore"]

ROLE_TITLES = {
    "collar": "Collars",
    "survey": "Surveys",
    "assay": "Assays",
    "lithology": "Logged codes",
    "points": "Points",
    "ignore": "Not used",
}
FIELD_TITLES = {
    "hole": "hole name",
    "x": "east",
    "y": "north",
    "z": "elevation",
    "from": "from depth",
    "to": "to depth",
    "depth": "depth",
    "azimuth": "azimuth",
    "dip": "dip",
}
# Parts per million in each unit. Ounces are troy, and their tons are short.
PPM = {"%": 1e4, "ppm": 1.0, "g/t": 1.0, "ppb": 1e-3, "oz/t": 1e6 / 29_166.667}
GRADE_UNITS = tuple(PPM)
METRES = {"m": 1.0, "ft": 0.3048}
