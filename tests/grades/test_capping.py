import numpy as np
import pytest

import orebox as ob

SAMPLES = ob.Samples(
    np.outer(np.arange(5), [0, 0, 1]),
    [1, 2, 10, 4, 20],
    holes=list("aabbb"),
    domains=list("AAABB"),
    lengths=[1, 1, 2, 1, 1],
    name="Au",
)


def figures(step, samples=SAMPLES):
    result = step.run(samples, ob.Feedback())
    return {figure.title: figure for figure in step.figures(result, samples)}


def test_nothing_is_capped_by_default():
    feedback = ob.Feedback()
    assert ob.Capping().run(SAMPLES, feedback) is SAMPLES
    assert not feedback.findings


def test_a_domains_cap_replaces_the_general_one():
    step, feedback = ob.Capping(cap=5, domain_caps={"B": 15}), ob.Feedback()
    result = step.run(SAMPLES, feedback)
    assert result.values.tolist() == [1, 2, 5, 4, 15]
    assert feedback.findings[0].count == 2
    assert "31.9% of the metal" in feedback.findings[0].message  # (2 x 5 + 5) / 47
    removed = figures(step)["Effect of capping"].frame["Metal removed (%)"]
    assert removed.tolist() == pytest.approx([1000 / 23, 500 / 24, 1500 / 47])
    assert len(step.shapes(result, SAMPLES)[0].xyz) == 2


def test_dragging_sets_and_lifts_caps():
    charts = figures(ob.Capping(cap=12))
    overall = charts["Cap on the probability plot"].markers[0]
    assert overall.position == 12
    assert overall.moved(7.77777) == ob.Capping(cap=7.78)
    assert overall.moved(25) == ob.Capping()
    assert overall.moved(-3) == ob.Capping(cap=1)
    in_b = charts["Cap on the probability plot: B"].markers[0]
    assert in_b.moved(6) == ob.Capping(cap=12, domain_caps={"B": 6})
    assert in_b.moved(99).run(SAMPLES, ob.Feedback()).values[-1] == 20


def test_the_metal_curve_matches_capping_at_each_of_its_points():
    rng = np.random.default_rng(0)
    grades, lengths = rng.lognormal(size=300), rng.uniform(1, 3, 300)
    samples = ob.Samples(rng.random((300, 3)), grades, lengths=lengths)
    curve = figures(ob.Capping(), samples)["Metal removed against cap"].series[0]
    kept = np.minimum(grades, curve.x[:, None]) @ lengths / (grades @ lengths)
    assert curve.y == pytest.approx(100 * (1 - kept), abs=1e-9)


@pytest.mark.parametrize(("caps", "words"), [({"C": 1}, "choose from A, B"), ({"A": 0}, "above")])
def test_bad_domain_caps_are_refused(caps, words):
    with pytest.raises(ob.InputError, match=words):
        ob.Capping(domain_caps=caps).run(SAMPLES, ob.Feedback())
