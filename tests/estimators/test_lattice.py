"""Kriged BoxRF's estimate from a coarse lattice, against its exact votes."""

import numpy as np
import pytest

import orebox as ob
from benchmarks.harness import standard_job
from orebox.estimators.kriged_boxrf import known_nodes
from orebox.estimators.kriged_boxrf.lattice import LatticeForest

XYZ, GRADES, HOLES, TARGETS = standard_job(0.04)


@pytest.fixture(scope="module")
def forest():
    return ob.KrigedBoxRF().fit(ob.Samples(XYZ, GRADES, holes=HOLES))


def test_it_agrees_between_holes_beside_samples_and_beyond_the_boxes(forest):
    lattice = forest.coarsened(density=0.01)
    assert isinstance(lattice, LatticeForest)
    for places in TARGETS[::7], XYZ + 0.5, TARGETS[::50] + np.array([400, 0, 0]):
        exact, quick = forest.evaluate(places), lattice.evaluate(places)
        errors = (quick["estimate"] - exact["estimate"]) / GRADES.mean()
        assert abs(errors.mean()) < 0.001
        assert errors.std() < 0.015
    exact, quick = (model.evaluate(TARGETS[::7])["spread"] for model in (forest, lattice))
    assert quick.mean() == pytest.approx(exact.mean(), rel=0.05)


def test_a_place_does_not_depend_on_its_chunk(forest):
    lattice, fresh = (forest.coarsened(density=0.01) for _ in range(2))
    whole = lattice.evaluate(TARGETS[:3000])["estimate"]
    assert fresh.evaluate(TARGETS[:3000:17])["estimate"].tolist() == whole[::17].tolist()
    assert fresh.evaluate(TARGETS[:3000])["estimate"].tolist() == whole.tolist()
    assert not len(lattice.evaluate(TARGETS[:0])["estimate"])


def test_a_node_is_worked_out_once_until_there_are_too_many(monkeypatch):
    known, asked = known_nodes.KnownNodes(columns=3), []

    def doubled(nodes):
        asked.append(len(nodes))
        return 2 * nodes

    nodes = np.random.default_rng(0).permutation(np.indices((20, 9, 5)).reshape(3, -1).T - 7)
    for some in nodes[:600], nodes[300:], nodes:
        assert (known.at(some, doubled) == 2 * some).all()
    assert asked == [600, 300, 0]
    monkeypatch.setattr(known_nodes, "MOST_BRICKS", 2)
    known = known_nodes.KnownNodes(columns=3)
    for _ in range(2):
        assert (known.at(nodes, doubled) == 2 * nodes).all()
    assert asked[-1] > 0


def test_it_is_not_used_for_sparse_points_or_where_it_would_err(forest):
    assert forest.coarsened(density=1e-5) is forest
    # So large a box holds only some of its samples, so their weights differ from box to box.
    thinned = forest.settings.with_bands(2.5 * np.array(forest.settings.sides)).fit(forest.samples)
    assert thinned.coarsened(density=0.01) is thinned


def test_it_is_exact_beside_an_outlying_grade(forest):
    rich = len(XYZ) // 2 + 20
    grades = np.where(np.arange(len(XYZ)) == rich, 40 * GRADES.mean(), GRADES)
    model = forest.settings.fit(ob.Samples(XYZ, grades, holes=HOLES))
    lattice, near = model.coarsened(density=0.01), XYZ[rich] + 8 * np.eye(3)
    assert isinstance(lattice, LatticeForest)
    assert lattice.evaluate(near)["estimate"].tolist() == model.evaluate(near)["estimate"].tolist()
