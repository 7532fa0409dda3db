"""The rock down one hole as a Markov chain: its probabilities, and the labels to give.

The state has two parts. The host is the unit that the order and the contact surfaces lead one to
expect. The body is any rock that is there instead, such as a lens, a dyke or a faulted repeat: one
of the other units, or an unfamiliar rock. The host carries on behind it.
"""

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.record import Array

SURPRISE = 0.01  # the weight kept for a contact turning up anywhere at all
SURE = 0.8  # only a body this likely is counted, or doubt would feed on itself
GRADUAL = 0.3  # the share of contacts that show no step
SHARPEST = 100.0  # no one step makes a contact likelier than this many times


@kernel
def _share_above(elevation: float, expected: float, spread: float) -> float:
    """The chance that a contact lies above an elevation. The tails are long, for faults."""
    reduced = (expected - elevation) / spread
    return 0.5 + 0.5 * reduced / np.sqrt(2 + reduced**2)


@kernel
def _first_unit(
    chances: Array, elevation: float, follows: Array, shares: Array, bases: Array, spreads: Array
) -> None:
    for unit in range(len(shares)):
        begun, weight = 0.0, 0.0
        for over in range(len(shares)):
            passed = _share_above(elevation, bases[over], spreads[over])
            begun += follows[over, unit] * (0.5 if np.isnan(passed) else passed)
            weight += follows[over, unit]
        ended = _share_above(elevation, bases[unit], spreads[unit])
        begun = begun / weight if weight > 0 else 1.0
        chances[unit] = begun * (1.0 if np.isnan(ended) else 1 - ended) + SURPRISE * shares[unit]


@kernel
def _leaving(
    chances: Array, step: float, elevations: Array, thickness: Array, bases: Array, spreads: Array
) -> None:
    """The chance that each host ends in a step from the first elevation to the second."""
    for unit in range(len(chances)):
        chance = step / (thickness[unit] + step / 2)
        if not np.isnan(spreads[unit]):
            here = _share_above(elevations[0], bases[unit], spreads[unit])
            below = _share_above(elevations[1], bases[unit], spreads[unit])
            chance = (1 - SURPRISE) * (below - here) / (1 - here + 1e-12) + SURPRISE * chance
        chances[unit] = min(chance, 0.9)


@kernel
def _weigh(states: Array, likelihoods: Array) -> None:
    """Multiply `states[body, host]` by the likelihood of its rock, and scale it to sum to one."""
    count, total = states.shape[1], 0.0
    for body in range(count + 2):
        for host in range(count):
            states[body, host] *= likelihoods[host if body > count else body] * (body != host)
            total += states[body, host]
    for body in range(count + 2):
        for host in range(count):
            states[body, host] *= 1 / total


@kernel
def likelihoods_of(evidence: Array, weight: float, strongest: float) -> Array:
    """From their logarithms, so that each cell's greatest is one."""
    likelihoods = np.empty(evidence.shape)
    for cell in range(len(evidence)):
        best = -np.inf
        for rock in range(evidence.shape[1]):
            best = max(best, evidence[cell, rock])
        for rock in range(evidence.shape[1]):
            likelihoods[cell, rock] = np.exp(weight * max(evidence[cell, rock] - best, -strongest))
    return likelihoods


@kernel
def _changing(odds: Array, pulls: Array, cell: int, costs: Array) -> None:
    """How much a step favours each change of rock. Unfamiliar rock keeps its odds of one."""
    for old in range(len(costs)):
        inverse = 1 / pulls[cell, old]
        for new in range(len(costs)):
            sharp = min(pulls[cell, new] * inverse * costs[old, new], SHARPEST)
            odds[old, new] = 1.0 if np.isnan(inverse) else GRADUAL + (1 - GRADUAL) * sharp


@kernel
def posterior(
    likelihoods: Array,
    pulls: Array,
    costs: Array,
    depths: Array,
    elevations: Array,
    offsets: Array,
    follows: Array,
    thickness: Array,
    shares: Array,
    bases: Array,
    spreads: Array,
    body_rates: Array,
    body_length: float,
    probabilities: Array,
    exits: Array,
    bodies: Array,
) -> None:
    """The forward-backward algorithm, for the holes between `offsets`.

    `likelihoods`, `probabilities`, `body_rates` and `bodies` have a column for each unit, and one
    for unfamiliar rock. `body_rates[hole]` is how many bodies of each are expected in a unit of
    length, and `bodies[hole]` gets the length of them that is surely found. `Signature.steps` gives
    `pulls` and `costs`.

    `bases[hole, unit]` and `spreads` say at what elevation a host is expected to end; where they
    are NaN it may end anywhere. `exits[hole, unit]` gets the chance that it does end in the hole,
    and that chance times the depth and times the squared depth.
    """
    count = len(shares)
    none = count + 1
    later, moved = np.empty((2, count + 2, count))
    left, odds = np.empty(count), np.ones((none, none))
    for hole in range(len(offsets) - 1):
        start, cells = offsets[hole], offsets[hole + 1] - offsets[hole]
        base, spread, rates = bases[hole], spreads[hole], body_rates[hole]
        earlier, leaving = np.empty((cells, count + 2, count)), np.empty((cells, count))
        steps, any_rate = np.diff(depths[start : start + cells]), rates.sum()

        _first_unit(earlier[0, none], elevations[start], follows, shares, base, spread)
        for body in range(none):
            for host in range(count):
                earlier[0, body, host] = earlier[0, none, host] * rates[body] * body_length
        _weigh(earlier[0], likelihoods[start])
        for cell in range(cells - 1):
            _leaving(
                leaving[cell], steps[cell], elevations[start + cell :], thickness, base, spread
            )
            ending, span = _body_chances(steps[cell], body_length, any_rate)
            _changing(odds, pulls, start + cell + 1, costs)
            for body in range(count + 2):
                for host in range(count):
                    left[host] = earlier[cell, body, host] * leaving[cell, host]
                for host in range(count):
                    arriving = earlier[cell, body, host] - left[host]
                    for over in range(count):
                        seen = odds[over, host] if body == none else 1.0
                        arriving += left[over] * follows[over, host] * seen
                    moved[body, host] = arriving
            for host in range(count):
                plain = moved[none, host] * (1 - span * any_rate) + 1e-200
                for body in range(none):
                    plain += moved[body, host] * ending * odds[body, host]
                    begun = moved[none, host] * span * rates[body] * odds[host, body]
                    earlier[cell + 1, body, host] = moved[body, host] * (1 - ending) + begun
                earlier[cell + 1, none, host] = plain
            _weigh(earlier[cell + 1], likelihoods[start + cell + 1])

        later[:] = 1
        for cell in range(cells - 1, -1, -1):
            left[:] = 0
            if cell + 1 < cells:
                _weigh(later, likelihoods[start + cell + 1])
                ending, span = _body_chances(steps[cell], body_length, any_rate)
                _changing(odds, pulls, start + cell + 1, costs)
                for host in range(count):
                    plain = later[none, host] * (1 - span * any_rate)
                    for body in range(none):
                        plain += later[body, host] * span * rates[body] * odds[host, body]
                        ended = later[none, host] * ending * odds[body, host]
                        moved[body, host] = later[body, host] * (1 - ending) + ended
                    moved[none, host] = plain
                for body in range(count + 2):
                    for host in range(count):
                        onward = 0.0
                        for under in range(count):
                            seen = odds[host, under] if body == none else 1.0
                            onward += follows[host, under] * moved[body, under] * seen
                        onward *= leaving[cell, host]
                        staying = (1 - leaving[cell, host]) * moved[body, host]
                        later[body, host] = staying + onward + 1e-100
                        left[host] += earlier[cell, body, host] * onward
            found, total = probabilities[start + cell], 0.0
            found[:] = 0
            for body in range(none):
                for host in range(count):
                    found[body] += earlier[cell, body, host] * later[body, host]
                total += found[body]
            for host in range(count):
                total += earlier[cell, none, host] * later[none, host]
            step = steps[cell] if cell + 1 < cells else 0.0
            depth = depths[start + cell] + step / 2
            for body in range(none):
                found[body] /= total
                bodies[hole, body] += (found[body] > SURE) * step
            for host in range(count):
                found[host] += earlier[cell, none, host] * later[none, host] / total
                exits[hole, host, 0] += left[host] / total
                exits[hole, host, 1] += left[host] / total * depth
                exits[hole, host, 2] += left[host] / total * depth**2


@kernel
def _body_chances(step: float, body_length: float, any_rate: float) -> tuple[float, float]:
    """The chance that a body ends in a step, and the length over which one can begin."""
    return step / (body_length + step), step / (1 + step * any_rate)


@kernel
def best_labels(
    probabilities: Array, tops: Array, offsets: Array, thinnest: float, labels: Array
) -> None:
    """The labels with the most cells expected right, with no unit less than `thinnest` long
    unless an end of the hole cuts it short."""
    count = probabilities.shape[1]
    for hole in range(len(offsets) - 1):
        start, cells = offsets[hole], offsets[hole + 1] - offsets[hole]
        totals = np.zeros((cells + 1, count))
        # For the first n cells, ending in a unit: the best score, and where that last run began.
        scores, began = np.zeros((cells + 1, count)), np.zeros((cells + 1, count), np.int64)
        admitted = 1
        for end in range(1, cells + 1):
            for unit in range(count):
                totals[end, unit] = totals[end - 1, unit] + probabilities[start + end - 1, unit]
                scores[end, unit] = scores[end - 1, unit] + probabilities[start + end - 1, unit]
                began[end, unit] = began[end - 1, unit]
            while admitted < end and (
                end == cells or tops[start + end] - tops[start + admitted] >= thinnest - 1e-9
            ):
                above = scores[admitted].max()
                for unit in range(count):
                    score = above + totals[end, unit] - totals[admitted, unit]
                    if score > scores[end, unit] + 1e-12:
                        scores[end, unit], began[end, unit] = score, admitted
                admitted += 1
        end = cells
        while end > 0:
            unit = scores[end].argmax()
            labels[start + began[end, unit] : start + end] = unit
            end = began[end, unit]
