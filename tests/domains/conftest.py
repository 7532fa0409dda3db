import pytest

from orebox.domains import logged, shapes


@pytest.fixture(autouse=True)
def coarse_solids(monkeypatch):
    """Meshing takes most of these tests' time, and their shapes are simple."""
    monkeypatch.setattr(shapes, "BODY_NODES", 30_000)
    monkeypatch.setattr(logged, "SOLID_NODES", 25_000)
