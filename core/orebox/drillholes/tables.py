"""The first step: the user's tables, read and checked."""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table
from orebox.base.findings import Finding
from orebox.base.formula import Calculation
from orebox.base.mentions import mention
from orebox.base.settings import setting
from orebox.base.source import Source
from orebox.base.step import Step
from orebox.drillholes.calculated import with_column
from orebox.drillholes.columns import titled
from orebox.drillholes.database import Database
from orebox.drillholes.importer import import_database
from orebox.drillholes.recognition.layout import Layout
from orebox.drillholes.recognition.long_tables import widened
from orebox.drillholes.recognition.roles import (
    best_for,
    check_choices,
    guess_layouts,
    names_holes,
    other_sheets,
    seems_needed,
)
from orebox.drillholes.settings import ImportSettings
from orebox.drillholes.terms import Role
from orebox.io.tables import TextTable, read_tables

NAMED_ROLES: tuple[Role, ...] = ("collar", "survey", "assay", "lithology", "points")


class Tables(ImportSettings, Step[Database]):
    """Reads drillhole tables, or plain points, from text files, workbooks or Parquet.

    Columns are recognised by name, in English, Spanish, Portuguese, French, Indonesian or Russian.
    Where a wrong guess would change positions or grades, the step asks. Every row that is changed
    or left out is listed in the findings, with its file, row, hole and value.
    """

    name = "tables"
    title = "Tables"
    group = "Data"
    version = 2

    calculated: tuple[Calculation, ...] = setting(
        (),
        "Calculated columns",
        "Formulas over the samples' grades, codes, hole and depth. Each is then composited and "
        "estimated like any other. As text: NAME(UNIT)=FORMULA.",
        flag="calculate-samples",
    )

    def run(self, feedback: Feedback) -> Database:
        reading = feedback.part(0, 0.4, "Reading tables")
        total = len(self.files) + sum(getattr(self, role) is not None for role in NAMED_ROLES)
        shares = (reading.part(done / total, (done + 1) / total) for done in range(total))
        layouts = self.layouts(
            lambda source: read_tables(source, next(shares), self.encoding), feedback
        )
        check_choices(layouts, self)
        tables = import_database(layouts, self, feedback.part(0.4, 1, "Checking tables"))
        for calculation in self.calculated:
            tables = with_column(tables, calculation, feedback)
        # Arrow would keep the memory that held the text, which nothing after this can use.
        del layouts
        pa.default_memory_pool().release_unused()
        return tables

    def layouts(
        self, read: Callable[[Source], list[TextTable]], feedback: Feedback
    ) -> list[Layout]:
        """Each table with its role and columns, as recognised or as the settings say."""
        mark = {"point": ".", "comma": ","}.get(self.decimal or "")
        kept = {key.rpartition(":")[2] for key in self.column_kinds} | set(self.columns.values())
        contents: dict[tuple[str, str], list[TextTable]] = {}

        def tables_in(source: Source) -> list[TextTable]:
            if (key := (source.name, source.digest)) not in contents:
                contents[key] = [widened(table.with_decimal(mark), kept) for table in read(source)]
            return contents[key]

        named = {role: source for role in NAMED_ROLES if (source := getattr(self, role))}
        given = [best_for(role, tables_in(source), self) for role, source in named.items()]
        seen = {source.digest for source in named.values()}
        others, unread = [], {}
        for source in self.files:
            try:
                others += tables_in(source) if source.digest not in seen else []
            except InputError as error:
                if seems_needed(source.name):
                    raise
                unread[source] = error
                feedback.report(
                    Finding("File not read", str(error.wording), "warning", file=source.name)
                )
            seen.add(source.digest)
        if not given and not others:
            raise (
                next(iter(unread.values()))
                if unread
                else InputError(
                    f"Give {mention('tables.collar')} and {mention('tables.assay')}, or "
                    f"{mention('tables.points')}."
                )
            )
        found = given + guess_layouts(others, given, self)
        for source in unread:
            if names_holes(source.data, found):
                raise unread[source]
        sheets = dict.fromkeys(table for source in named.values() for table in tables_in(source))
        return found + other_sheets(list(sheets), found, self)

    def figures(self, result: Database) -> list[Figure]:
        note = "Every row is used or left out, and the findings name each one that was left out."
        unused = [(file, "not used", rows, 0, rows) for file, rows in result.unused_tables.items()]
        lines = [*result.accounts.itertuples(index=False), *unused]
        accounts = pd.DataFrame(lines, columns=result.accounts.columns)
        tables = [Table("Rows", titled(accounts), note), Table("Columns", titled(result.columns))]
        if result.joins is not None:
            note = (
                "A sample takes the first of its columns that has a result, or an over-limit rerun."
            )
            tables.append(Table("Joined grades", titled(result.joins), note))
        if self.exclude:
            reasons = pd.DataFrame(self.exclude.items(), columns=["Left out", "Reason"])
            tables.append(Table("Exclusions", reasons))
        return [*tables]
