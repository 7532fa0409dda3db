import numpy as np
from scipy.spatial import Delaunay

from orebox.ground.pattern import _holding


def test_the_walk_finds_the_triangle_that_scipy_does():
    rng = np.random.default_rng(0)
    mesh, places = Delaunay(rng.random((200, 2))), rng.uniform(-0.2, 1.2, (500, 2))
    starts = rng.integers(len(mesh.simplices), size=len(places))
    assert _holding(mesh, starts, places).tolist() == mesh.find_simplex(places).tolist()
