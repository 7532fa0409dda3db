import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import orebox as ob
from orebox.base.shapes import Points, Segments
from orebox.base.source import Source
from orebox.demo.bench import BANDED, DISTINCT, SUBTLE, Bench, write_bench
from orebox.io.archive import load_record, save_record
from orebox.io.writers.csv import write_csv
from orebox.mwd.training.model import UnitModel
from orebox.mwd.training.signature import fit_signature

BLAST_TABLES = ("readings", "blast_collar")


def right(labels, truth):
    return labels.readings["label"].to_numpy(object) == truth["Unit"].to_numpy(object)


def rules(project):
    return {finding.rule for finding in project.findings()}


@pytest.fixture(scope="module")
def saved_model(labelled, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "bench.mwdmodel"
    labelled.result("labels").model.save(path)
    return path


@pytest.fixture(scope="module")
def next_bench():
    tables = Bench(seed=11, pattern=(8, 8), azimuth=100, rigs=("NEW",)).tables()
    tables["blast_collar"]["East"] += 2000
    return {name: tables[name] for name in (*BLAST_TABLES, "truth")}


@pytest.mark.parametrize(("site", "target"), [("mwd-contact", 0.985), ("mwd-subtle", 0.97)])
def test_accuracy_away_from_the_logs(data, site, target):
    files = {name: data / site / f"{name}.csv" for name in (*BLAST_TABLES, "collar", "lithology")}
    labels = ob.label_blast_holes(**files)
    logged = pd.read_csv(files["collar"])[["East", "North"]].to_numpy()
    away = np.linalg.norm(labels.readings[["x", "y"]].to_numpy()[:, None] - logged, axis=2).min(1)
    assert right(labels, pd.read_csv(data / site / "truth.csv"))[away > 5].mean() >= target


@pytest.mark.parametrize(
    ("made", "target"),
    [
        (Bench(21, tuple(DISTINCT.items())[::-1], azimuth=135, banded_rigs=True), 0.985),
        (Bench(22, tuple(SUBTLE.items()), azimuth=250, dip=-70, rigs=tuple("ABCDE")), 0.94),
    ],
    ids=["hard over soft, rigs apart", "subtle, inclined"],
)
def test_accuracy_and_calibration_on_other_benches(project_of, made, target):
    tables = made.tables()
    labels = project_of(tables).run("labels")
    correct = right(labels, tables["truth"])
    assert correct.mean() >= target
    assert labels.readings["probability"].mean() == pytest.approx(correct.mean(), abs=0.02)
    assert correct[labels.readings["uncertain"]].mean() < correct.mean() - 0.05


def test_the_apr_signature_finds_a_soft_to_hard_contact(project_of):
    tables = Bench(5, tuple(DISTINCT.items()), (9, 9)).tables()
    project = project_of(tables, ob.UnitTraining(approach="apr"))
    assert right(project.run("labels"), tables["truth"]).mean() > 0.95
    assert len(project.figures("classifier")[1].frame) == 7


def test_units_that_alternate(project_of):
    beds = tuple(DISTINCT.items()) * 3
    tables = Bench(2, beds, (10, 10)).tables()
    labels = project_of(tables).run("labels")
    assert labels.model.stratigraphy.order is None
    assert right(labels, tables["truth"]).mean() > 0.9


def test_units_are_carried_across_by_position_and_not_past_the_end_of_a_log(project_of):
    depths = np.arange(1, 121) / 10
    readings = pd.DataFrame({"Hole": np.repeat(["NEAR", "FAR"], 120), "Depth": np.tile(depths, 2)})
    tables = {
        "readings": readings.assign(ROP=1.0),
        "blast_collar": "Hole,X,Y,Z\nNEAR,1003,2004,100\nFAR,1005.2,2000,100\n",
        "collar": "Hole,X,Y,Z\nEX,1000,2000,110\n",
        "lithology": "Hole,From,To,Rock\nEX,0,14.05,A\nEX,14.05,19.02,B\n",
    }
    project = project_of(tables)
    pairs = project.run("pairs")
    assert pairs.per_cell("unit").codes.tolist() == [0] * 40 + [1] * 50 + [-1] * 150
    assert pairs.links[["hole", "log"]].to_numpy().tolist() == [["NEAR", "EX"]]
    track = project.tracks("FAR")[-1]
    assert track.title == "Log EX, 5.2 m away"
    assert track.bottoms.tolist() == pytest.approx([4.05, 9.02])


def test_every_reading_has_a_row_in_the_order_read(project_of, bench, labelled):
    shuffled = bench["readings"].sample(frac=1, random_state=0)
    table = project_of(bench | {"readings": shuffled}).run("labels").readings
    assert list(table)[:4] == ["hole", "depth", "label", "probability"]
    assert table["hole"].tolist() == shuffled["HoleID"].tolist()
    assert table["depth"].tolist() == shuffled["Depth"].tolist()
    assert table["cleaned_out"].any() and table["probability"].between(0, 1).all()
    in_order = labelled.result("labels").readings["label"].to_numpy()[shuffled.index]
    assert np.mean(table["label"].to_numpy() == in_order) > 0.99


def test_the_result_is_the_same_on_any_number_of_threads(project_of, bench, labelled):
    again = project_of(bench).run("labels", ob.Feedback(threads=ob.Threads(5)))
    np.testing.assert_array_equal(again.probabilities, labelled.result("labels").probabilities)


def test_intervals_import_as_a_lithology_table(labelled, bench, source, tmp_path):
    labels = labelled.result("labels")
    write_csv(labels.intervals, tmp_path / "units.csv")
    collar = source("collar.csv", bench["blast_collar"])
    project = ob.Project(ob.Tables(collar=collar, lithology=tmp_path / "units.csv"))
    log = project.run("tables").log("unit")
    assert log["value"].tolist() == labels.intervals["unit"].tolist()
    drilled = bench["readings"].groupby("HoleID")["Depth"].max().sum()
    assert (log["to"] - log["from"]).sum() == pytest.approx(drilled)
    assert not any(finding.left_out for finding in project.findings())


def test_contacts_of_plain_layers_keep_the_order_and_lie_on_their_holes(labelled, bench):
    contacts = labelled.result("labels").contacts
    rank = {"SHALE": 0, "BIF": 1, "ORE": 2}
    assert (contacts["above"].map(rank) < contacts["below"].map(rank)).mean() > 0.97
    collars = bench["blast_collar"].set_index("HoleID").loc[contacts["hole"]].to_numpy()
    wanted = collars - np.outer(contacts["depth"], [0, 0, 1])
    np.testing.assert_allclose(contacts[["x", "y", "z"]], wanted, atol=2e-3)


def test_what_is_shown(labelled):
    holes, *_, contacts = labelled.shapes("labels")
    assert isinstance(holes, Segments) and isinstance(contacts, Points)
    assert {"hole", "unit", "probability", "uncertain", "Torque", "APR"} <= set(holes.attributes)
    assert [shape.name for shape in labelled.shapes("pairs")][-1] == "Pairings"
    titles = [track.title for track in labelled.tracks("BH0050")]
    assert {"Removed", "Torque (kN·m)", "Probability", "Label"} <= set(titles)
    assert titles.count("Removed") == 1 and any(title.startswith("Log EX") for title in titles)
    scales = labelled.figures("classifier")[1].frame.set_index("Channel")["Length scale"]
    assert scales["Rotation speed"] > 3 * scales["Force on bit"]


def test_a_saved_model_labels_a_new_rig_with_no_logs(project_of, next_bench, saved_model):
    readings = next_bench["readings"].copy()
    readings[["PR_m_min", "FOB_kN", "Torque_kNm"]] *= [0.85, 1.1, 0.9]
    tables = next_bench | {"readings": readings}
    project = project_of(tables, ob.Labelling(saved_model=saved_model))
    assert right(project.run("labels"), tables["truth"]).mean() > 0.94
    assert "New rig" in rules(project) and project.status("classifier") == "not run"


def test_a_saved_model_does_without_a_channel_and_collars(project_of, next_bench, saved_model):
    tables = {"readings": next_bench["readings"].drop(columns="Torque_kNm")}
    project = project_of(tables, ob.Labelling(saved_model=saved_model))
    assert right(project.run("labels"), next_bench["truth"]).mean() > 0.88
    assert "Missing channel" in rules(project)


def test_rock_unlike_any_learnt_and_holes_with_no_values_are_uncertain(
    project_of, next_bench, saved_model
):
    readings = next_bench["readings"].copy()
    readings.loc[readings["HoleID"] == "BH0010", "PR_m_min"] *= 0.1
    readings.loc[readings["HoleID"] == "BH0020", "PR_m_min":"RPM"] = -999
    project = project_of(next_bench | {"readings": readings}, ob.Labelling(saved_model=saved_model))
    table = project.run("labels").readings
    shares = table.groupby("hole", observed=True)["uncertain"].mean()
    assert shares["BH0010"] > 0.85 and shares["BH0020"] == 1 and shares.median() < 0.2


def test_a_file_that_is_no_model_is_refused(project_of, next_bench, source):
    project = project_of(next_bench, ob.Labelling(saved_model=source("old.mwdmodel", "text")))
    with pytest.raises(ob.InputError, match=r"old\.mwdmodel is damaged"):
        project.run("labels")


def test_training_without_a_channel(project_of, bench):
    tables = bench | {"readings": bench["readings"].drop(columns="Torque_kNm")}
    assert right(project_of(tables).run("labels"), bench["truth"]).mean() > 0.93
    with pytest.raises(ob.InputError, match=r"APR needs.*Choose the multivariate approach"):
        project_of(tables, ob.UnitTraining(approach="apr")).run("labels")


def test_no_log_in_reach(project_of, bench):
    tables = bench | {"collar": bench["collar"].assign(East=bench["collar"]["East"] + 900)}
    with pytest.raises(ob.InputError, match=r"within 5.*The closest is EX\d+, 8\d\d"):
        project_of(tables).run("labels")


def test_a_single_unit(project_of, bench):
    project = project_of(bench | {"lithology": bench["lithology"].assign(Unit="ORE")})
    labels = project.run("labels")
    assert set(labels.readings["label"]) == {"ORE"} and labels.contacts.empty
    assert "A single unit" in rules(project)
    assert [shape.name for shape in project.shapes("labels")][1:] == ["Shares by hole"]


def test_the_demo_bench_is_the_same_for_a_seed(tmp_path):
    for folder, seed in (("a", 0), ("b", 0), ("c", 1)):
        write_bench(tmp_path / folder, seed)
    a, b, c = ({f.name: f.read_bytes() for f in (tmp_path / each).iterdir()} for each in "abc")
    assert a == b != c
    assert set(a) == {f"{name}.csv" for name in (*BLAST_TABLES, "collar", "lithology", "truth")}


def test_labels_survive_being_stored(labelled, tmp_path):
    for name in ("readings", "cleaned", "pairs", "labels"):
        save_record(labelled.result(name), tmp_path / name)
        stored = load_record(Source.read(tmp_path / name), type(labelled.result(name)))
    pd.testing.assert_frame_equal(stored.readings, labelled.result("labels").readings)


@pytest.mark.parametrize("unit", BANDED)
def test_a_bench_all_in_one_unit_is_not_split_to_match_the_training(project_of, saved_model, unit):
    tables = Bench(12, ((unit, BANDED[unit]),), (6, 6), rigs=("NEW1", "NEW2")).tables()
    tables["blast_collar"]["East"] += 2000
    blast_holes = {name: tables[name] for name in BLAST_TABLES}
    labels = project_of(blast_holes, ob.Labelling(saved_model=saved_model)).run("labels")
    assert right(labels, tables["truth"]).mean() > 0.95


@pytest.mark.parametrize("factor", [1, 1.3])
def test_a_rig_recalibrated_under_its_old_name_is_reported(project_of, bench, saved_model, factor):
    readings = bench["readings"].copy()
    readings.loc[readings["Rig"] == "DR2", "Torque_kNm"] *= factor
    tables = {"readings": readings, "blast_collar": bench["blast_collar"]}
    project = project_of(tables, ob.Labelling(saved_model=saved_model))
    assert right(project.run("labels"), bench["truth"]).mean() > 0.94
    said = [each.message for each in project.findings() if each.rule == "Rig reads differently"]
    assert len(said) == (factor > 1)
    assert all(re.search(r"\(DR2, torque \+(2[6-9]|3[0-4])%\)", message) for message in said)


def test_holes_that_only_echo_each_other_do_not_grow_sure(project_of):
    alike = tuple((unit, DISTINCT["ORE"]) for unit in DISTINCT)
    tables = Bench(5, alike, (12, 12)).tables()
    labels = project_of(tables).run("labels")
    assert labels.readings["probability"].mean() < right(labels, tables["truth"]).mean() + 0.02


def test_bands_of_shale_in_the_ore_are_found_though_the_logs_miss_those_beside_them(
    project_of, tmp_path
):
    tables = Bench(7, tuple(DISTINCT.items()), (11, 11)).tables()
    readings, truth = tables["readings"], tables["truth"]
    pairs = project_of(tables).run("pairs")
    paired, bands = set(pairs.links["hole"]), {}
    for number, (hole, own) in enumerate(truth.groupby("HoleID")):
        shale, ore = own.query("Unit == 'SHALE' and Depth > 1.5"), own.query("Unit == 'ORE'")
        wanted = len(paired & {*bands}) < 3 if hole in paired else number % 4 == 0
        if wanted and len(shale) >= 20 and len(ore) >= 40:
            rows = bands[hole] = ore.index[-30:-10]
            readings.loc[rows, "PR_m_min":] = readings.loc[shale.index[:20], "PR_m_min":].to_numpy()
    project = project_of(tables)
    found = project.run("labels").readings.loc[np.concatenate(list(bands.values()))]
    assert len(found) >= 160 and (found["label"] == "SHALE").mean() > 0.9
    assert ((found["label"] == "ORE") & ~found["uncertain"]).mean() < 0.05
    assert found.query("gp_label == 'SHALE' and gp_probability > 0.8").size > 0.7 * found.size

    told = project.figures("classifier")[-1].frame.set_index("Hole")
    project.result("classifier").save(tmp_path / "bands.mwdmodel")
    assert len(UnitModel.load(tmp_path / "bands.mwdmodel").contradictions) == len(told)
    assert "Logs contradicted" in rules(project) and len(told) <= 5
    for hole in sorted(paired & {*bands}):
        top, bottom = truth["Depth"][bands[hole][[0, -1]]]
        assert told.loc[hole].tolist() == pytest.approx([top, bottom, "ORE", "SHALE"], abs=0.5)
    fix = ob.Correction(hole=hole, top=top - 1, bottom=bottom + 1, unit="ORE")
    project.set(ob.Corrections(corrected=[fix]))
    assert hole not in set(project.run("labels").model.contradictions["hole"])


@pytest.mark.parametrize(("lag", "weight"), [(1, 0.6 / (1 - 0.6**2)), (3, 0)])
def test_steps_weigh_as_the_noise_persists_unless_the_rig_smooths_them(labelled, lag, weight):
    profiles = labelled.result("labels").profiles
    shocks = np.random.default_rng(0).normal(0, 0.8, (len(profiles.depths), 1))
    noise = lfilter(np.ones(lag) / lag, [1, -0.6], shocks, axis=0)
    signature = fit_signature(noise, np.ones_like(noise), profiles)
    assert signature.step_weights == pytest.approx([weight], rel=0.1)


@pytest.fixture(scope="module")
def with_dyke(project_of):
    """No log meets this dyke."""
    tables = Bench(1, pattern=(12, 12), dyke=True).tables()
    log = tables["lithology"]
    tables["lithology"] = log[~log["HoleID"].isin(log["HoleID"][log["Unit"] == "DYKE"])]
    return project_of(tables), tables["truth"], (tables["truth"]["Unit"] == "DYKE").to_numpy()


def test_a_dyke_that_no_log_met_is_marked_unfamiliar(with_dyke):
    project, _, dyke = with_dyke
    table = project.run("labels").readings
    assert table["unfamiliar"][dyke].mean() > 0.75 and table["unfamiliar"][~dyke].mean() < 0.01
    assert table["probability"][dyke].median() < 0.5
    assert table["gp_variance"][dyke].median() > table["gp_variance"][~dyke].quantile(0.95)
    assert "Unfamiliar readings" in rules(project)


def test_corrections_hold_and_teach_the_model_a_new_unit(with_dyke, source):
    project, truth, dyke = with_dyke
    spans = truth[dyke & (truth["Depth"] > 1.5)].groupby("HoleID")["Depth"].agg(["min", "max"])
    (first, top, bottom), *others = spans.query("max - min > 4").head(3).itertuples()
    rows = "".join(f"{hole.lower()};{a};{b};DYKE\n" for hole, a, b in others)
    table = source("fixes.csv", f"Hole;From;To;Rock\n{rows}NOWHERE;1;2;DYKE\n")
    fixes = [
        ob.Correction(hole=first, top=top, bottom=bottom, unit="DYKE"),
        ob.Correction(hole="BH0001", top=10, bottom=10.2, unit="shale"),
    ]
    project = project.copy()
    project.set(ob.Corrections(correction_table=table, corrected=fixes))
    found = project.run("labels").readings
    own = found[found["corrected"] & (found["hole"] == "BH0001")]
    assert own[["depth", "label", "probability"]].to_numpy().tolist() == [
        [10.1, "SHALE", 1],
        [10.2, "SHALE", 1],
    ]
    assert (found["label"][dyke & ~found["corrected"]] == "DYKE").mean() > 0.8
    assert (found["label"][~dyke] == "DYKE").mean() < 0.01
    assert "Corrections not used" in rules(project)


def test_a_correction_starts_from_the_holes_longest_uncertain_stretch(labelled):
    labels = labelled.result("labels")
    depths, cells = labels.profiles.depths, labels.profiles.cells_of("BH0050")
    uncertain = np.zeros(len(depths), bool)
    uncertain[cells] = np.isin(np.rint(10 * depths[cells]), [30, 105, 106, 107])
    top, bottom, _ = replace(labels, uncertain=uncertain).least_sure("BH0050")
    assert (top, bottom) == (10.45, 10.75)


def test_a_correction_too_short_to_learn_a_new_unit_from_is_refused(labelled):
    project = labelled.copy()
    fix = ob.Correction(hole="BH0001", top=5, bottom=5.2, unit="DIKE")
    project.set(ob.Corrections(corrected=[fix]))
    with pytest.raises(ob.InputError, match="names 'DIKE', but the model knows BIF, ORE, SHALE"):
        project.run("labels")


@pytest.mark.parametrize("ground", [{"lenses": 3}, {"tilt": 65}], ids=str)
def test_lenses_and_steep_contacts(project_of, ground):
    tables = Bench(4, pattern=(12, 12), **ground).tables()
    assert right(project_of(tables).run("labels"), tables["truth"]).mean() > 0.95


def test_readings_with_their_own_labels_need_no_logs_or_collars(project_of, bench):
    known = bench["readings"]["HoleID"].str[-1] == "0"
    readings = bench["readings"].assign(Lithology=bench["truth"]["Unit"].where(known))
    readings.loc[readings["HoleID"] == "BH0020", "Lithology"] = readings["Lithology"].str.title()
    project = project_of({"readings": readings}, ob.LabelValidation(most_rounds=2))
    labels = project.run("labels")
    assert labels.unit_names == ("BIF", "ORE", "SHALE")
    assert right(labels, bench["truth"])[~known].mean() > 0.93
    assert ((labels.readings["given_label"] != "") == known).all()
    assert "Logged" in [track.title for track in project.tracks("BH0010")]
    right_by = project.run("label_validation").summary.iloc[0]
    assert right_by["Logs only"] < 50 < 90 < right_by["All channels"]
    assert project.figures("pairs") and project.figures("labels") and not project.shapes("pairs")


def test_real_interbedded_wells_are_read_better_than_by_a_random_forest(data, project_of, tmp_path):
    from sklearn.ensemble import RandomForestClassifier

    wells = pd.read_csv(data / "force-wells" / "readings.csv")
    held_out = pd.factorize(wells["HoleID"])[0] % 2 == 0
    project_of({"readings": wells[~held_out]}).run("classifier").save(tmp_path / "wells.mwdmodel")
    saved = ob.Labelling(saved_model=tmp_path / "wells.mwdmodel")
    labels = project_of({"readings": wells[held_out]}, saved).run("labels")
    correct, curves = right(labels, wells[held_out]), wells.loc[:, "Gamma":"LOGRDEP"]
    forest = RandomForestClassifier(15, min_samples_leaf=5, random_state=0)
    forest.fit(curves[~held_out], wells["Unit"][~held_out])
    assert correct.mean() > forest.score(curves[held_out], wells["Unit"][held_out]) + 0.01
    sure = labels.readings["probability"].to_numpy() > 0.8
    assert correct[sure].mean() > 0.85 and correct[~sure].mean() < 0.75
