"""Files saved by the first release, of simulated data. They must always open, whole."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orebox as ob

HERE = Path(__file__).parent


@pytest.mark.parametrize(("name", "results"), [("format-1", 153), ("format-1-bench", 8)])
def test_every_result_is_current_and_can_be_shown(name, results):
    project = ob.open_project(HERE / f"{name}.orebox")
    assert len(project.made()) == results and not project.missing
    for step, estimate in project.made():
        project.adopt(project.plan.with_estimate(estimate))
        assert project.status(step) == "current"
        project.figures(step), project.shapes(step)


def test_every_saved_model_gives_its_saved_blocks_again():
    project = ob.open_project(HERE / "format-1.orebox")
    for estimate in project.plan.estimates:
        project.adopt(project.plan.with_estimate(estimate))
        saved = project.outcomes.pop(project.key("blocks")).result.table["estimate"]
        assert len(saved) > 20
        np.testing.assert_allclose(
            project.run("blocks").table["estimate"], saved, atol=2e-3, err_msg=estimate
        )


def test_a_saved_blast_hole_model_gives_its_saved_labels_again():
    project = ob.open_project(HERE / "format-1-bench.orebox")
    saved = project.result("labels").readings["label"]
    project.set(ob.Labelling(saved_model=HERE / "format-1.mwdmodel"))
    pd.testing.assert_series_equal(project.run("labels").readings["label"], saved)
