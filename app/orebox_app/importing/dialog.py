"""The dialog in which the user sees how their tables will be read, and changes it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import create_model
from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QHeaderView, QScrollArea, QSplitter, QTabWidget, QWidget

from orebox.base.feedback import Feedback
from orebox.base.figures import Table
from orebox.base.findings import Finding
from orebox.base.question import Answer, Question
from orebox.base.settings import Settings
from orebox.drillholes.calculated import sample_columns
from orebox.drillholes.database import Database
from orebox.drillholes.recognition.doubts import encoding_question
from orebox.drillholes.recognition.layout import Layout
from orebox.drillholes.tables import NAMED_ROLES, Tables
from orebox.drillholes.terms import FIELD_TITLES, Role
from orebox.io.tables import TABLE_SUFFIXES
from orebox_app import prompts
from orebox_app.figures.table import TableView
from orebox_app.forms.editors import Context
from orebox_app.forms.form import Form, Invalid
from orebox_app.importing.answers import Answers
from orebox_app.importing.draft import Draft
from orebox_app.importing.joins import Joins
from orebox_app.importing.listing import Listing
from orebox_app.importing.preview import Preview
from orebox_app.jobs import Worker, explained
from orebox_app.widgets import STRETCH, Banner, button, column, holding, label, row

SIZE = (1200, 670)
RULES_WIDTH = 370
FILE_KINDS = f"Tables ({' '.join(f'*{suffix}' for suffix in TABLE_SUFFIXES)});;All files (*)"

_EDITED_ELSEWHERE = (*NAMED_ROLES, "files", "roles", "columns", "column_kinds", "grade_units")
_RULES: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in Tables.model_fields.items()
    if name not in _EDITED_ELSEWHERE
}
ImportRules = create_model("ImportRules", __base__=Settings, **_RULES)


class ImportDialog(QDialog):
    """Every edit is tried on the whole of the tables, off the GUI thread, before Import is offered.

    `paths` are files or folders, which are added to the `current` tables.
    """

    def __init__(
        self, paths: list[Path], current: Tables | None, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import tables")
        self.setAcceptDrops(True)
        self.worker = Worker(self)
        self.banner, self.listing, self.preview = Banner(), Listing(), Preview()
        self.findings, self.tabs = TableView(), QTabWidget()
        self.answers, self.joins = Answers(), Joins()
        self._database: Database | None = None
        self.rules = Form(ImportRules, Context(columns=self._columns))
        self.confirm = button("Import", self.accept, "primary")
        self.remove = button("Remove", lambda: self._leave_out(self.listing.file))
        self._arrange()
        self._connect()
        self._draft = Draft(current or Tables())
        self._waiting: list[Path] = []
        self._show_rules()
        self.add(paths)

    def step(self) -> Tables:
        return self._draft.finished()

    def add(self, paths: list[Path]) -> None:
        self._waiting += paths
        self._try(self._draft)

    def done(self, result: int) -> None:
        self.worker.cancel()
        super().done(result)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if prompts.dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.add(prompts.dropped_paths(event))

    def _arrange(self) -> None:
        self.tabs.addTab(self.preview, "Columns")
        self.tabs.addTab(self.findings, "Findings")
        for page, title in ((self.joins, "Joined grades"), (self.answers, "Question")):
            self.tabs.setTabVisible(self.tabs.addTab(page, title), False)
        self.findings.grid.setWordWrap(True)
        self.findings.grid.horizontalHeader().setStretchLastSection(True)
        self.findings.grid.verticalHeader().setSectionResizeMode(
            QHeaderView.ResizeMode.ResizeToContents
        )
        tables = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        tables.addWidget(self.listing)
        tables.addWidget(self.tabs)
        tables.setSizes([160, 420])
        rules = QScrollArea(widgetResizable=True)
        rules.setWidget(
            holding(column(label("Rules", "heading"), self.rules, STRETCH, margin=12), "panel")
        )
        rules.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        rules.setFixedWidth(RULES_WIDTH)
        adding = button("Add files…", self._ask_files), button("Add folder…", self._ask_folder)
        closing = button("Cancel", self.reject), self.confirm
        footer = holding(row(*adding, self.remove, STRETCH, *closing, margin=10), "footer")
        self.setLayout(whole := column(self.banner, row(tables, rules), footer, spacing=0))
        whole.setStretch(1, 1)
        room = self.screen().availableSize()
        self.resize(min(SIZE[0], room.width() - 40), min(SIZE[1], room.height() - 50))

    def _connect(self) -> None:
        self.listing.picked.connect(self._show_preview)
        self.listing.role_chosen.connect(self._choose_role)
        self.preview.use_chosen.connect(self._choose_use)
        self.preview.unit_chosen.connect(self._choose_unit)
        self.answers.chosen.connect(self._answer)
        self.joins.ordered.connect(self._order)
        self.joins.kept_apart.connect(
            lambda name: self._answer(Answer("", {"join": {name: "none"}}))
        )
        self.rules.edited.connect(self._change_rules)

    def _ask_files(self) -> None:
        if paths := prompts.files_to_open(self, "Add tables", FILE_KINDS):
            self.add(paths)

    def _ask_folder(self) -> None:
        if folder := prompts.folder_to_open(self, "Add a folder of tables"):
            self.add([folder])

    def _leave_out(self, file: str) -> None:
        self._try(self._draft.without(file))

    def _choose_role(self, layout: Layout, role: Role) -> None:
        self.listing.pick(layout.table.file)
        self._try(self._draft.with_role(layout, role))

    def _choose_use(self, name: str, use: str) -> None:
        if layout := self.listing.chosen:
            self._try(self._draft.with_use(layout, name, use))

    def _choose_unit(self, name: str, unit: str | None) -> None:
        if layout := self.listing.chosen:
            self._try(self._draft.with_unit(layout, name, unit))

    def _columns(self) -> Callable[[Any], Any]:
        database = self._database
        return lambda _: database and sample_columns(database)

    def _show_rules(self) -> None:
        self.rules.set_value({name: getattr(self._draft.step, name) for name in _RULES})

    def _change_rules(self) -> None:
        try:
            self._try(self._draft.changed(**dict(self.rules.value())))
        except Invalid as error:
            self.worker.cancel()
            self.confirm.setEnabled(False)
            self.banner.tell(error.wording.window, "error")

    def _answer(self, answer: Answer) -> None:
        self._try(replace(self._draft, step=answer.applied(self._draft.step)))
        self._show_rules()

    def _order(self, names: tuple[str, ...]) -> None:
        self._try(
            self._draft.changed(priority=tuple(dict.fromkeys(names + self._draft.step.priority)))
        )
        self._show_rules()

    def _show_page(self, page: QWidget, shown: bool) -> None:
        if not shown and self.tabs.currentWidget() is page:
            self.tabs.setCurrentWidget(self.preview)
        self.tabs.setTabVisible(self.tabs.indexOf(page), shown)

    def _try(self, draft: Draft) -> None:
        self._draft, paths = draft, list(self._waiting)
        self.confirm.setEnabled(False)
        self.banner.tell("Reading the tables…" if paths or not draft.layouts else "Checking…")

        def work(feedback: Feedback) -> Draft:
            laid_out = draft.laid_out(feedback)
            return laid_out.with_paths(paths).laid_out(feedback) if paths else laid_out

        self.worker.start(work, self._show_draft, self._show_error)

    def _show_draft(self, draft: Draft) -> None:
        is_pruned = any(getattr(draft.step, n) != getattr(self._draft.step, n) for n in _RULES)
        self._draft, self._waiting = draft, []
        if is_pruned:
            self._show_rules()
        self._show_page(self.answers, False)
        self.listing.show_draft(draft)
        self._show_findings([])
        if not draft.sources:
            self.banner.tell("Drop tables or a folder here, or add them with the buttons below.")
        elif unread := draft.unread:
            name, error = next(iter(unread.items()))
            self.banner.tell(
                error.wording.window, "error", [("Leave it out", partial(self._leave_out, name))]
            )
        elif question := encoding_question(list(draft.layouts), draft.step):
            self._show_error(question)
        elif lacking := next((layout for layout in draft.layouts if layout.missing), None):
            wanted = " and ".join(FIELD_TITLES[field] for field in lacking.missing)
            message = f"{lacking.table.file}: choose the {wanted} from the lists above its columns."
            self.banner.tell(message, "warning", [("Show", partial(self._show_columns, lacking))])
        else:
            self.banner.tell("Checking…")
            self.worker.start(
                lambda feedback: (draft.checked(feedback), feedback.findings),
                lambda outcome: self._show_outcome(*outcome),
                self._show_error,
            )

    def _show_columns(self, layout: Layout) -> None:
        self.listing.pick(layout.table.file)
        self.tabs.setCurrentWidget(self.preview)

    def _show_preview(self) -> None:
        self.remove.setEnabled(bool(self.listing.file))
        self.preview.show_layout(self.listing.chosen, self._draft.step.grade_units)

    def _show_outcome(self, database: Database, findings: list[Finding]) -> None:
        self._database = database
        self.listing.show_accounts(database.accounts)
        unit = database.length_unit or "not stated"
        self.rules.refresh({"dip_down": database.dip_down, "length_unit": unit})
        self._show_findings(findings)
        self._show_page(self.joins, database.joins is not None)
        if database.joins is not None:
            self.joins.show_joins(database.joins)
        warnings = sum(finding.severity == "warning" for finding in findings)
        show = partial(self.tabs.setCurrentWidget, self.findings)
        self.banner.tell(
            _summary(database, warnings),
            "warning" if warnings else "done",
            [("See the findings", show)] if warnings else [],
        )
        self.confirm.setEnabled(True)
        self.confirm.setDefault(True)

    def _show_findings(self, findings: list[Finding]) -> None:
        ordered = sorted(findings, key=lambda finding: finding.severity != "warning")
        worded = (finding.worded_for("window") for finding in ordered)
        lines = [(f.severity, f.rule, f.count, f"{f.message}\n{f.place}".strip()) for f in worded]
        frame = pd.DataFrame(lines, columns=["Severity", "Rule", "Count", "What was done"])
        note = "After the import, the Findings panel lists every row and hole."
        self.findings.show_table(Table("Findings", frame, note))
        self.findings.grid.setColumnWidth(len(frame.columns) - 1, 0)
        self.tabs.setTabText(1, f"Findings ({len(lines)})" if lines else "Findings")

    def _show_error(self, error: Exception) -> None:
        if self._waiting:
            self._waiting = []
            self.banner.tell(explained(error), "error", [("Close", lambda: self._try(self._draft))])
        elif isinstance(error, Question):
            self.banner.tell(error.cause, "warning")
            self.answers.show_question(error)
            self._show_page(self.answers, True)
            self.tabs.setCurrentWidget(self.answers)
        else:
            self.banner.tell(explained(error), "error")


def _summary(database: Database, warnings: int) -> str:
    counts = {
        "hole": len(database.collars),
        "assay": sum(len(table.holes) for table in database.intervals if table.grades),
        "point": 0 if database.points is None else len(database.points),
        "grade": len(database.grades),
        "code": len(database.codes),
    }
    found = ", ".join(_counted(count, noun) for noun, count in counts.items() if count)
    caution = f" Look at the {_counted(warnings, 'warning')} first." if warnings else ""
    return f"Ready to import {found}.{caution}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
