"""Flags come from the declared settings, and settings can be spelt as flags and as Python."""

import json
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import orebox as ob
from orebox.project.script import as_python
from orebox_app.cli.job import Parser, set_up
from orebox_app.flags.commands import COMMANDS
from orebox_app.flags.shell import as_command

VARIOGRAM = {"nugget": 0.01, "structures": [{"sill": 0.1, "ranges": (90, 60, 30.5)}]}
METHODS = [
    {"method": "boxrf", "length": (100, 300), "first_hit": False, "leaf": "median", "seed": 4},
    {"method": "kriging", "variogram": VARIOGRAM, "search": {"ranges": (300, 200, 100)}},
    {"method": "kriging", "search": {}},
    {"method": "lssvr", "gamma": 10, "sigma": 80},
    {"method": "blend"},
]


@pytest.fixture(params=METHODS, ids=lambda method: method["method"])
def project(request, small_project):
    small_project.set(
        ob.Domaining(domain_code="rock", domain_groups={"Late porphyry": "it's; $(core) `x`"}),
        ob.Capping(cap=1.25),
        ob.Training(method=request.param, variograms={"Porphyry": VARIOGRAM}),
        ob.Assembly(density=2.7),
        ob.Uncertainty(),
    )
    return small_project


@pytest.mark.skipif(sys.platform == "win32", reason="shlex cannot read PowerShell's quotes")
def test_a_copied_command_sets_up_the_same_work(project):
    _, command, *words = shlex.split(as_command(project, "tonnage"))
    assert set_up(Parser(command), "tonnage", words)[0].key("tonnage") == project.key("tonnage")


def test_a_copied_script_sets_up_the_same_work(project, tmp_path):
    project.adopt(project.plan.with_estimate_renamed("Cu's").with_estimate("Mo"))
    project.set(ob.GradeChoice(grade="Mo_ppm"), ob.Capping())
    script = tmp_path / "copied.py"
    script.write_text(as_python(project, "tonnage").replace("project.run(", "project.key("))
    assert runpy.run_path(str(script))["result"] == project.key("tonnage")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(orebox, command, capsys):
    with pytest.raises(SystemExit) as stopped:
        orebox(command, "--help")
    assert stopped.value.code == 0
    assert f"orebox {command}" in capsys.readouterr().out


def test_flags_change_a_projects_settings_and_keep_the_rest(orebox, small_project):
    small_project.set(ob.Training(method=ob.BoxRF(trees=3, seed=7)))
    ob.save_project(small_project, "a.orebox")
    orebox("step model --project a.orebox --trees 5 --save-project b.orebox")
    assert ob.open_project("b.orebox").step("model").method == ob.BoxRF(trees=5, seed=7)


def test_a_steps_tables_are_printed_and_written(orebox, tables):
    run = orebox(
        "validate", tables, "--composite 15 --method idw --out scores.csv --findings f.csv"
    )
    assert "R²" in run.out
    assert "R²" in Path("scores.csv").read_text(encoding="utf-8")
    assert list(pd.read_csv("f.csv"))[:5] == ["severity", "rule", "file", "row", "hole"]


def test_the_description_gives_each_flags_shape(orebox):
    described = json.loads(orebox("describe estimate").out)
    size = next(flag for flag in described["flags"] if flag["option"] == "--block-size")
    assert (size["type"], size["words"], size["unit"]) == ("number", 3, "length")
    assert "--reuse" in [flag["option"] for flag in described["methods"]["boxrf"]["flags"]]


@pytest.mark.parametrize(("step", "filled"), [("resource", ("Mo_ppm",)), ("comparison", ())])
def test_with_imputation_fills_only_the_grade_that_is_estimated(tables, step, filled):
    words = [*map(str, tables), "--grade", "Mo_ppm", "--with", "imputation"]
    assert set_up(Parser(""), step, words)[0].step("imputation").impute == filled


def test_wildcards_are_expanded_where_the_shell_has_not(orebox, demo_folder, tmp_path):
    (folder := tmp_path / "tables [2026]").mkdir()
    tables = [shutil.copy(demo_folder / f"{name}.csv", folder) for name in ("assay", "collar")]
    matched = orebox("check --files", folder / "*.csv")
    assert matched.status == 0 and matched.out == orebox("check --files", tables).out
    assert "*.xlsx" in orebox("check --files", folder / "*.xlsx").err
