from dataclasses import replace

import ezdxf
import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path

import orebox as ob
from orebox.demo.bench import CORNER, Bench


def inside(rings, places):
    return sum(Path(ring[:, :2]).contains_points(places) for ring in rings) % 2 == 1


def test_outlines_part_ore_from_waste_between_the_holes(labelled, tmp_path):
    flitches = labelled.copy().run("flitches")
    flitches.save(tmp_path / "outlines.dxf")
    layers = {}
    for line in ezdxf.readfile(tmp_path / "outlines.dxf").modelspace():
        assert line.is_closed
        layers.setdefault(line.dxf.layer, []).append(np.array(list(line.points())))
    assert flitches.table["Floor"].unique().tolist() == [1237, 1234, 1231, 1228]
    drilled = flitches.table.groupby("Floor")["Area"].sum()
    assert drilled.to_numpy() == pytest.approx(11 * 7 * 11 * 8, rel=0.05)

    collars, rng = labelled.result("labels").profiles.collars, np.random.default_rng(0)
    places = collars[rng.integers(len(collars), size=(3, 2000))].mean(axis=0)
    geology = Bench(seed=3, pattern=(11, 11))._geology(np.random.default_rng(3))
    right, guessed = [], []
    for floor in (1234, 1231, 1228):
        heights = np.outer(np.linspace(floor, floor + 3, 11) - CORNER[2], [0, 0, 1])
        truth = (geology(places[:, np.newaxis] + heights) == 2).mean(axis=1) > 0.5
        ore, waste = (layers.get(f"{name}_{floor}", []) for name in ("Ore", "Waste"))
        assert all((ring[:, 2] == floor).all() for ring in ore + waste)
        assert (inside(ore, places[:, :2]) != inside(waste, places[:, :2])).all()
        right.append(np.mean(inside(ore, places[:, :2]) == truth))
        guessed.append(max(truth.mean(), 1 - truth.mean()))
    assert np.mean(right) > 0.95 > 0.9 > np.mean(guessed)


def test_outlines_need_a_known_unit_and_holes_with_positions(labelled):
    labels, feedback = labelled.result("labels"), ob.Feedback()
    with pytest.raises(ob.InputError, match=r"among .*BIF"):
        ob.FlitchOutlining(ore_units=["gold"]).run(labels, feedback)
    nowhere = replace(labels.profiles, collars=labels.profiles.collars * np.nan)
    with pytest.raises(ob.InputError, match="holes with positions"):
        ob.FlitchOutlining().run(replace(labels, profiles=nowhere), feedback)


def test_one_row_of_holes_can_be_drawn_and_outlined(labelled):
    labels = labelled.result("labels")
    collars = CORNER + np.outer(np.arange(len(labels.holes)), [5, 0, 0])
    row = replace(labels, profiles=replace(labels.profiles, collars=collars))
    assert ob.FlitchOutlining().run(row, ob.Feedback()).table["Area"].sum() > 0
    assert not any(shape.name.startswith("Base") for shape in ob.Labelling().shapes(row))


def test_contact_surfaces_follow_the_layers_past_the_lenses(project_of):
    bench = Bench(seed=5, pattern=(11, 11), lenses=4)
    project = project_of(bench.tables())
    project.run("labels")
    shapes = {shape.name: shape for shape in project.shapes("labels")}
    layers = replace(bench, lenses=0)._geology(np.random.default_rng(5))
    for number, name in enumerate(["SHALE", "BIF"]):
        vertices, step = shapes[f"Base of {name}"].vertices, np.array([0, 0, 1.0])
        between = (layers(vertices + step) == number) & (layers(vertices - step) == number + 1)
        assert len(vertices) > 60 and between.mean() > 0.8
    assert pd.Series(project.result("labels").doubtful).mean() < 0.15


def test_a_hole_that_lacks_its_neighbours_layer_is_doubtful(labelled):
    labels = labelled.result("labels")
    units, own = labels.units.copy(), labels.profiles.cells_of("BH0061")
    bif, ore = map(labels.unit_names.index, ("BIF", "ORE"))
    units[own] = np.where(units[own] == bif, ore, units[own])
    changed = replace(labels, units=units).doubtful != labels.doubtful
    assert labels.profiles.holes[changed].tolist() == ["BH0061"]


def test_labelled_holes_sharpen_the_model_of_the_logged_units(labelled, source):
    project, logs = labelled.copy(), labelled.result("labels").logs
    collars, rng = project.result("labels").profiles.collars, np.random.default_rng(0)
    places = collars[rng.integers(len(collars), size=(2, 2000))].mean(axis=0)
    places[:, 2] -= rng.uniform(0, 12, len(places))
    geology = Bench(seed=3, pattern=(11, 11))._geology(np.random.default_rng(3))
    truth, wrong = np.array(["SHALE", "BIF", "ORE"])[geology(places)], []
    for files in ([], [source("bench.csv", logs)]):
        project.set(ob.Domaining(domain_code="Unit", blast_labels=files))
        wrong.append(np.mean(project.run("domains").at(places) != truth))
    assert wrong[1] < 0.6 * wrong[0]
    assert project.result("domains").intervals["hole"].str.startswith("EX").all()
    project.set(project.step("domains").replace(built=[ob.Layers(units=["SHALE", "BIF", "ORE"])]))
    assert np.mean(project.run("domains").at(places) != truth) < 0.6 * wrong[0]
    project.set(ob.Domaining(domain_code="Unit", blast_labels=[source("b.csv", logs.iloc[:, :5])]))
    with pytest.raises(ob.InputError, match=r"b\.csv lacks the columns x_from"):
        project.run("domains")
