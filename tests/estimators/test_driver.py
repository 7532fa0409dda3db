import numpy as np
import pandas as pd
import pytest

import orebox as ob

XYZ = np.random.default_rng(0).uniform(0, 100, (200, 3))
WEST = XYZ[:, 0] < 50
SAMPLES = ob.Samples(XYZ, np.where(WEST, 1, 2), domains=np.where(WEST, "west", "east"))


@pytest.fixture(scope="module")
def trained():
    return ob.Training(method="boxrf").run(SAMPLES, ob.Feedback())


def test_a_place_is_estimated_from_the_domain_that_it_is_given(trained):
    estimates = trained.predict([[50, 50, 50]] * 4, ["west", "east", "other", None])["estimate"]
    np.testing.assert_array_equal(estimates, [1, 2, np.nan, np.nan])
    with pytest.raises(ob.InputError, match="1 domains"):
        trained.predict(XYZ, ["west"])


def test_the_domains_boxes_are_one_layer(trained):
    boxes, _ = trained.training.shapes(trained)
    counts = {domain: len(model.centres) for domain, model in trained.models.items()}
    assert boxes.attributes["domain"].value_counts().to_dict() == counts
    assert (boxes.name, len(boxes.edges)) == ("Boxes", sum(counts.values()))


def test_a_variogram_for_a_domain_that_has_gone_is_reported():
    training = ob.Training(method="nearest", variograms={"All": ob.Variogram(nugget=1)})
    training.run(SAMPLES, feedback := ob.Feedback())
    assert "Variogram not used" in [finding.rule for finding in feedback.findings]


@pytest.mark.parametrize("step", ["validation", "comparison", "uncertainty"])
def test_scores_warn_once_of_a_mistyped_domain(step, tmp_path):
    table = pd.DataFrame(XYZ, columns=list("xyz")).assign(Cu=XYZ[:, 1], rock=SAMPLES.domains)
    table.assign(hole=np.arange(len(XYZ)) // 5).to_csv(tmp_path / "points.csv", index=False)
    project = ob.Project(
        ob.Tables(points=tmp_path / "points.csv"),
        ob.GradeChoice(grade="Cu"),
        ob.Domaining(domain_code="rock"),
        ob.Training(method="idw", soft_boundaries=["West,east=10"]),
        ob.Comparison(methods=["idw"]),
    )
    for name in step, "model":
        project.run(name)
        assert [own.rule for own in project.findings(step)].count("Soft boundary not used") == 1


def test_a_domain_can_have_a_method_of_its_own():
    xyz = np.random.default_rng(0).uniform(0, 100, (60, 3))
    samples = ob.Samples(xyz, xyz[:, 0], domains=np.repeat(["a", "b"], 30))
    own, feedback = ob.InverseDistance(power=1), ob.Feedback()
    trained = ob.Training(method="boxrf", methods={"b": own, "c": "idw"}).run(samples, feedback)
    found = trained.predict(xyz[:5], np.full(5, "b"))["estimate"]
    np.testing.assert_array_equal(
        found, own.fit(samples.by_domain()["b"]).predict(xyz[:5])["estimate"]
    )
    assert isinstance(trained.models["a"].settings, ob.BoxRF)
    assert "Method not used" in [finding.rule for finding in feedback.findings]


def test_what_a_method_finds_in_one_domain_names_it():
    samples = ob.Samples(XYZ, XYZ[:, 0], domains=["dyke"] * 8 + ["host"] * 192)
    ob.Training(method=ob.BoxRF(min_samples=10)).run(samples, feedback := ob.Feedback())
    (finding,) = (own for own in feedback.findings if own.rule == "Very few samples")
    assert finding.message.startswith("dyke: ")
