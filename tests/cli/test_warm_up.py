from itertools import islice

from orebox.demo.tour import tour
from orebox_app import warmup
from orebox_app.scene.adapters import faces


def test_it_compiles_the_views_kernels_and_is_remembered(orebox, monkeypatch, tmp_path):
    """The whole tour is run where its results are saved, in tests/project/test_storage.py."""
    monkeypatch.setenv("OREBOX_HOME", str(tmp_path))
    monkeypatch.setattr(warmup, "tour", lambda feedback: islice(tour(feedback), 1))
    assert orebox("warm-up").status == 0
    assert faces.between.signatures and faces.exposed_sides.signatures
    assert faces.face_corners.signatures and any((tmp_path / "compiled").iterdir())
