from textwrap import dedent

import pytest

import orebox as ob
from orebox.base.source import Source

ONE_HOLE = "hole,x,y,z\nA,0,0,0"


class Imported:
    """Tables given as text, taken as far as a test asks."""

    def __init__(self, *steps, collar=ONE_HOLE, **given):
        if "points" not in given and "files" not in given:
            given["collar"] = collar
        for role in {"collar", "survey", "assay", "lithology", "points"} & given.keys():
            if isinstance(given[role], str):
                given[role] = Source.of(f"{role}.csv", dedent(given[role]).strip().encode())
        if isinstance(given.get("files"), dict):
            given["files"] = [Source.of(k, text.encode()) for k, text in given["files"].items()]
        self.project = ob.Project(ob.Tables(**given), ob.Compositing(length=0), *steps)
        self.database = self.project.run("tables")

    def at(self, hole, *depths):
        return self.project.run("drillholes").positions([hole] * len(depths), depths)

    def rows(self, grade=None):
        return self.project.run("composites").rows(grade)

    def intervals(self, grade=None):
        table = self.rows(grade)
        return list(zip(table["from"], table["to"], table.iloc[:, -1], strict=True))

    def found(self, rule):
        return [finding for finding in self.project.findings() if finding.rule == rule]

    def holes(self, rule):
        return {hole for finding in self.found(rule) for hole in finding.holes}

    def lines(self, rule):
        return sorted(line for finding in self.found(rule) for line in finding.rows)


@pytest.fixture(scope="session")
def imported():
    return Imported
