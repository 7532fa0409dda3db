import pandas as pd
import pytest

import orebox as ob
from orebox.base.source import Source
from orebox.demo.bench import Bench


def source(name, content):
    text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    return Source.of(name, text.encode())


def project_of(tables, *steps):
    """A project on tables such as those of `Bench.tables`, less any that are left out."""
    files = {name: source(f"{name}.csv", table) for name, table in tables.items()}
    project = ob.Project(
        ob.Readings(readings=[files["readings"]], blast_collar=files.get("blast_collar"))
    )
    if "lithology" in files:
        logs = {name: files.get(name) for name in ("collar", "survey", "lithology")}
        project.set(ob.Tables(**logs))
    project.set(*steps)
    return project


@pytest.fixture(scope="session", name="source")
def source_fixture():
    return source


@pytest.fixture(scope="session", name="project_of")
def project_fixture():
    return project_of


@pytest.fixture(scope="session")
def bench():
    return Bench(seed=3, pattern=(11, 11)).tables()


@pytest.fixture(scope="session")
def labelled(bench):
    project = project_of(bench)
    project.run("labels")
    return project
