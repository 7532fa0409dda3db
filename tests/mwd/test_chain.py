from itertools import groupby, product

import numpy as np
import pandas as pd
import pytest

from orebox.base.feedback import Feedback
from orebox.mwd.labelling import markov_chain as chain
from orebox.mwd.labelling.contact_surfaces import expected_elevations
from orebox.mwd.training.stratigraphy import learn_stratigraphy

IN_ORDER = np.array([[0, 0.9, 0.1], [0, 0, 1.0], [0, 0, 0]])
CELLS = 7
DEPTHS, OFFSETS = np.arange(CELLS) / 10, np.array([0, CELLS])
PATHS = np.array(list(product(range(3), repeat=CELLS)))


def posterior(likelihoods, follows, thickness, bases, rates=(0.0,) * 4, steps=None):
    cells, count = len(likelihoods), len(follows)
    found = np.empty((cells, count + 1)), np.zeros((1, count, 3)), np.zeros((1, count + 1))
    places = DEPTHS[:cells], -DEPTHS[:cells], np.array([0, cells])
    surfaces = np.array([bases]), 0.02 + 0 * np.array([bases])
    prior = follows, thickness, np.full(count, 1 / count), *surfaces, np.array([rates]), 0.4
    steps = steps or (np.ones((cells, count)), np.ones((count, count)))
    chain.posterior(likelihoods, *steps, *places, *prior, *found)
    return found[0], found[1][0]


def test_probabilities_are_those_of_summing_over_every_path():
    cells, follows, rates = 5, 1 - np.eye(2), np.array([0.5, 1.0, 0.2])
    likelihoods = np.random.default_rng(0).uniform(0.05, 1, (cells, 3))
    thickness = np.array([0.3, 0.8])
    leaving = 0.1 / (thickness + 0.05)
    host_moves = np.diag(1 - leaving) + leaving[:, np.newaxis] * follows
    # The bodies are the two units, unfamiliar rock, and none.
    ending, beginning = 0.1 / 0.5, 0.1 * rates / (1 + 0.1 * rates.sum())
    body_moves = np.diag([*[1 - ending] * 3, 1 - beginning.sum()])
    body_moves[:3, 3], body_moves[3, :3] = ending, beginning
    bodies, hosts = np.divmod(np.array(list(product(range(8), repeat=cells))), 2)
    rocks = np.where(bodies == 3, hosts, bodies)
    weights = np.r_[0.4 * rates, 1][bodies[:, 0]] * (bodies != hosts).all(axis=1)
    weights *= likelihoods[np.arange(cells), rocks].prod(1)
    for moves, path in ((host_moves, hosts), (body_moves, bodies)):
        weights *= moves[path[:, :-1], path[:, 1:]].prod(1)
    # A step counts where just one of the two changes, from one known rock to the other.
    pulls = np.random.default_rng(1).uniform(0.3, 3, (cells, 2))
    pulls[3], costs = np.nan, np.array([[1, 0.6], [0.6, 1]])
    for cell in (1, 2, 4):
        old, new = rocks[:, cell - 1], rocks[:, cell]
        host = np.where(bodies[:, cell - 1] == 3, hosts[:, cell], old)
        for a, b in ((old, host), (host, new)):
            sharp = pulls[cell, b % 2] / pulls[cell, a % 2] * 0.6
            weights *= np.where(a + b == 1, 0.3 + 0.7 * sharp, 1)
    found, exits = posterior(likelihoods, follows, thickness, [np.nan] * 2, rates, (pulls, costs))
    wanted = np.einsum("p,pcu->cu", weights / weights.sum(), np.eye(3)[rocks])
    np.testing.assert_allclose(found, wanted)
    leaves = ((hosts[:, :-1] == 0) & (hosts[:, 1:] != 0)).sum(axis=1)
    assert exits[0, 0] == pytest.approx(np.average(leaves, weights=weights))


def test_with_nothing_to_read_the_contacts_fall_where_they_are_expected():
    found, _ = posterior(np.ones((CELLS, 4)), IN_ORDER, np.full(3, 50.0), [-0.15, -0.45, np.nan])
    assert found.argmax(axis=1).tolist() == [0, 0, 1, 1, 1, 2, 2]


@pytest.mark.parametrize("seed", range(6))
def test_labels_are_the_best_of_all_that_keep_the_thickness(seed):
    def allowed(path):
        return all(length >= 3 for length in [len(list(run)) for _, run in groupby(path)][1:-1])

    probabilities = np.random.default_rng(seed).dirichlet([0.4] * 3, CELLS)
    labels = np.empty(CELLS, np.int16)
    chain.best_labels(probabilities, DEPTHS, OFFSETS, 0.3, labels)
    best = max(filter(allowed, PATHS), key=lambda path: probabilities[np.arange(CELLS), path].sum())
    assert labels.tolist() == best.tolist()


def logs_of(*sequences, rising=()):
    rows = [
        (hole, top, top + 1, unit, hole, 0, sign * top, hole, 0, sign * (top + 1))
        for hole, units in enumerate(sequences)
        for sign in [1 if hole in rising else -1]
        for top, unit in enumerate(units)
    ]
    ends = [f"{axis}_{end}" for end in ("from", "to") for axis in "xyz"]
    return pd.DataFrame(rows, columns=["hole", "from", "to", "unit", *ends])


def test_the_order_of_units_comes_from_the_logs_whichever_way_they_were_drilled():
    stratigraphy = learn_stratigraphy(
        logs_of("CCAB", "CAAB", "BAC", rising=[2]), tuple("ABC"), True
    )
    assert stratigraphy.order.tolist() == [2, 0, 1]
    assert sorted(stratigraphy.contacts[stratigraphy.contact_units == 2, 2]) == [-2, -1, 2]


def test_a_lens_or_dyke_in_a_few_logs_leaves_the_order_and_surfaces_alone():
    logs = logs_of("AABBBB", "AABBABB", "AAABBB", "AABBDBB", "AABB")
    stratigraphy = learn_stratigraphy(logs, tuple("ABD"), True)
    assert stratigraphy.follows[1, 0] == 0 and not stratigraphy.follows[:, 2].any()
    assert stratigraphy.contacts[:, 2].tolist() == [-2, -2, -3, -2, -2]


def test_interbedded_units_have_no_order_and_no_surfaces():
    stratigraphy = learn_stratigraphy(logs_of("ABABA", "BABA", "ABAB"), tuple("AB"), True)
    assert stratigraphy.order is None
    assert not stratigraphy.layers.any()


def test_a_contact_is_expected_on_the_surface_and_not_where_its_own_hole_put_it():
    east, north = np.indices((9, 9)).reshape(2, -1) * 7.0
    surface = 600 + 0.1 * east + 2 * np.sin(north / 20)
    contacts = np.column_stack([east, north, surface + 5 * (np.arange(81) == 40)])
    places, own = np.vstack([contacts[40], [5000, 0, 0]]), np.array([40, -1])
    means, spreads = expected_elevations(contacts, np.full(81, 0.01), places, own, Feedback())
    assert means[0] == pytest.approx(surface[40], abs=0.1)
    assert spreads[0] < 1 and spreads[1] > 50
