"""The findings: a list of the rules that touched the data, beside the rows that they touched."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSplitter

from orebox.base.figures import Table
from orebox.base.findings import Finding, findings_table
from orebox_app.figures.table import TableView
from orebox_app.jobs import Worker
from orebox_app.session import Session
from orebox_app.theme import icon
from orebox_app.widgets import tip

NOTHING = "Whatever Orebox changes, drops or leaves blank is listed here. So far there is nothing."


class FindingsPanel(QSplitter):
    counted = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._session = session
        self._findings: list[Finding] | None = None
        self.worker = Worker(self)
        self.worker.failed.connect(session.fail)
        self.rules = QListWidget()
        self.rules.setIconSize(QSize(16, 16))
        self.rules.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rules.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.rules.currentRowChanged.connect(self._show_rows)
        self.table = TableView()
        self.table.row_clicked.connect(self._show_message)
        self.addWidget(self.rules)
        self.addWidget(self.table)
        self.setStretchFactor(1, 1)
        self.setSizes([250, 600])
        session.changed.connect(self.refresh)

    def refresh(self) -> None:
        findings = sorted(self._session.project.findings(), key=lambda f: f.severity != "warning")
        if findings == self._findings:
            return
        self.rules.clear()
        self._findings = findings
        self.rules.addItem("All findings")
        for finding in findings:
            mark = icon("stale" if finding.severity == "warning" else "note")
            item = QListWidgetItem(mark, _heading(finding, findings), self.rules)
            item.setToolTip(tip(str(finding.worded_for("window"))))
        self.rules.setCurrentRow(0)
        self.counted.emit(len(findings))

    def _show_rows(self, index: int) -> None:
        if index >= 0 and (findings := self._findings) is not None:
            chosen = findings[index - 1 : index] if index else findings
            self.worker.start(lambda _: _table(chosen, one=index > 0), self.table.show_table)

    def _show_message(self, position: int) -> None:
        if "Message" in (frame := self.table.table.frame):
            self.table.note.setText(frame["Message"].iloc[position])


def _heading(finding: Finding, findings: Sequence[Finding]) -> str:
    """A rule that recurs is told apart by its grade or its file."""
    recurs = sum(other.rule == finding.rule for other in findings) > 1
    which = (finding.grade or finding.file) if recurs else ""
    count = f" ({finding.count:,})" if finding.count > 1 else ""
    return finding.rule + (f": {which}" if which else "") + count


def _table(findings: Sequence[Finding], one: bool) -> Table:
    findings = [each.worded_for("window") for each in findings]
    frame = findings_table(findings).rename(columns=str.capitalize)
    frame.insert(frame.columns.get_loc("Hole") + 1, "Value", frame.pop("Value"))
    frame.insert(frame.columns.get_loc("Rule") + 1, "Message", frame.pop("Message"))
    if one and (findings[0].rows is not None or findings[0].holes is not None):
        places = frame[["File", "Row", "Hole", *["Value"] * (findings[0].values is not None)]]
        return Table(findings[0].rule, places, findings[0].message)
    if one:
        return Table(findings[0].rule, frame[["File", "Count", "Message"]], findings[0].message)
    return Table(
        "Findings", frame, "Click a row for its reason and its hole." if findings else NOTHING
    )
