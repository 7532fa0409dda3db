"""Small made-up sites, as the files that a user would bring."""

from itertools import product

import numpy as np
import pandas as pd

import orebox as ob
from orebox.base.source import Source

BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def table(name, rows, columns=None):
    return Source.of(name, pd.DataFrame(rows, columns=columns).to_csv(index=False).encode())


def pattern(count=4, spacing=20, corner=(0, 0), elevation=100):
    """Collars at the middles of a square pattern of cells."""
    places = np.array(list(product(range(count), repeat=2))) * spacing + spacing / 2 + corner
    return [(x, y, elevation(x, y) if callable(elevation) else elevation) for x, y in places]


def holes(collars=None, depth=40, dips=None, **columns):
    """Tables of straight holes in 2 m intervals. Each column is a function of x, y and z."""
    collars = np.array(collars or pattern(), float)
    dips = np.full(len(collars), -90) if dips is None else np.array(dips)
    names = [f"H{number}" for number in range(len(collars))]
    rows = []
    for name, (x, y, z), dip in zip(names, collars, np.radians(dips), strict=True):
        for top in range(0, depth, 2):
            place = x, y + (top + 1) * np.cos(dip), z + (top + 1) * np.sin(dip)
            values = {key: own(*place) for key, own in (columns or {"Cu": rising}).items()}
            rows.append({"hole": name, "from": top, "to": top + 2, **values})
    heads = pd.DataFrame(collars, columns=list("xyz")).assign(hole=names, depth=depth)
    surveys = {"hole": names, "depth": 0, "azimuth": 0, "dip": dips}
    return ob.Tables(
        collar=table("collar.csv", heads),
        survey=table("survey.csv", surveys),
        assay=table("assay.csv", rows),
        dip_down="negative",
    )


def rising(x, y, z):
    return round(1 + x % 1000 / 100 + y % 1000 / 200 + z % 1000 / 400, 4)


def project(tables=None, *steps, size=(10, 10, 10), method="idw"):
    grid = ob.Gridding(block_size=size)
    return ob.Project(tables or holes(), ob.Training(method=method), grid, *steps)


def box(low, high):
    """The corners of a box's 12 triangles, facing outward."""
    vertices = np.array(list(product(*zip(low, high, strict=True))), float)
    return vertices[[face for a, b, c, d in BOX_FACES for face in ((a, b, c), (a, c, d))]]


def stl(name, corners):
    facets = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")])
    facets["corners"] = corners
    header = b"solid but binary".ljust(80) + len(corners).to_bytes(4, "little")
    return Source.of(name, header + facets.tobytes())


def veined(*steps):
    """A flat vein of 10, thinner than a block, in a halo of 1."""
    tables = holes(Cu=lambda x, y, z: 10.0 if 82 < z < 84 else 1.0)
    vein, halo = box((0, 0, 82), (80, 80, 84)), box((0, 0, 60), (80, 80, 100))
    domaining = ob.Domaining(wireframes=(stl("halo.stl", halo), stl("vein.stl", vein)))
    return project(tables, domaining, *steps)


def counts(project, step="blocks"):
    return {finding.rule: finding.count for finding in project.findings(step)}
