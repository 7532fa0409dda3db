"""Writing results out. What is out of date is first brought up to date, with the user's say."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from orebox.base.feedback import Feedback
from orebox.base.registry import STEPS
from orebox.base.settings import Settings, setting
from orebox.io.writers.csv import write_csv
from orebox.project.export import ExportSettings, export_blocks
from orebox.project.project import Project
from orebox.project.report import SheetSettings, write_report, write_sheets
from orebox.resource.formats import FORMATS, Format
from orebox_app.forms.dialog import FormDialog
from orebox_app.prompts import ask, file_to_write
from orebox_app.session import Session
from orebox_app.window.context import form_context
from orebox_app.window.project.files import Files
from orebox_app.workers import with_preferred_workers

Write = Callable[[Project, Feedback], Any]
SUFFIXES = {"CSV": ".csv"} | {kind: suffix for suffix, kind in reversed(FORMATS.items())}
SETTINGS_OF_ONE_FORMAT = {"layout": "CSV", "omf_order": "OMF"}


class BlockFormat(Settings):
    format: Format = setting("CSV", "Format", "CSV is what most mine planning packages read.")


class SolidFormat(Settings):
    format: Literal["DXF", "OBJ", "OMF"] = setting(
        "DXF", "Format", "Each domain is a layer, object or element."
    )


class LabelTable(Settings):
    table: Literal["readings", "intervals", "contacts", "holes", "logs"] = setting(
        "readings",
        "Table",
        "A label for every reading; merged intervals, which serve as a lithology table; the "
        "contacts between units; each hole's share of each unit; or the intervals with their "
        "positions, which Domains takes as labelled blast holes.",
        labels={"logs": "Intervals with positions"},
    )


class Exports(QObject):
    written = Signal(object)

    def __init__(
        self, session: Session, files: Files, settled: Callable[[], bool], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session, self._files, self._settled, self._window = session, files, settled, parent
        self._block_settings: list[Settings] = [BlockFormat(), ExportSettings()]
        self._sheet_settings: SheetSettings | None = None

    def blocks(self) -> None:
        def export(kind: Any, settings: Any) -> bool:
            name = f"{self._stem}blocks{SUFFIXES[kind.format]}"
            if path := file_to_write(self._window, "Export the blocks", name, kind.format):
                self._block_settings = [kind, settings]
                self.write_blocks(path, settings if kind.format == "CSV" else _plain(settings))
            return path is not None

        estimates = self._session.project.plan.estimates
        about = f"One file holds every estimate: {', '.join(estimates)}." * (len(estimates) > 1)
        if dialog := self._offer("Export blocks", about, "resource", self._block_settings, export):
            dialog.forms[0].edited.connect(lambda: _show_settings_of_format(dialog))
            _show_settings_of_format(dialog)

    def labels(self) -> None:
        def export(choice: Any) -> bool:
            name = f"{self._stem}{'labels' if choice.table == 'readings' else choice.table}.csv"
            if path := file_to_write(self._window, "Export the labels", name, "CSV"):
                self._write(
                    path,
                    lambda p, f: write_csv(getattr(p.run("labels", f), choice.table), path),
                )
            return path is not None

        self._offer("Export blast-hole labels", "", "labels", [LabelTable()], export)

    def solids(self) -> None:
        def export(kind: Any) -> bool:
            name = f"{self._stem}solids.{kind.format.lower()}"
            if path := file_to_write(self._window, "Export the solids", name, kind.format):
                self._write(path, lambda p, f: p.run("solids", f).export(path))
            return path is not None

        self._offer("Export solids", "", "solids", [SolidFormat()], export)

    def outlines(self) -> None:
        if path := self._confirmed("flitches", "Export the outlines", "outlines.dxf", "DXF"):
            self._write(path, lambda p, f: p.run("flitches", f).save(path))

    def unit_model(self) -> None:
        if path := self._confirmed(
            "classifier", "Save the model", "units.mwdmodel", "Trained model"
        ):
            self._write(path, lambda p, f: p.run("classifier", f).save(path))

    def report(self) -> None:
        if path := self._confirmed(None, "Write a report", "report.html", "Web page"):
            self.write_report(path)

    def sheets(self) -> None:
        def export(settings: Any) -> bool:
            if path := file_to_write(self._window, "Print to", f"{self._stem}sheets.pdf", "PDF"):
                self._sheet_settings = settings
                self._files.gathering.emit()
                self._write(path, lambda p, f: write_sheets(p, path, settings, f))
            return path is not None

        about = "One PDF of sheets to scale, in the colours of the 3D view."
        settings = self._sheet_settings or SheetSettings(title=self._stem.strip()[:80])
        self._offer("Print sections and plans", about, None, [settings], export)

    def write_blocks(self, path: Path, settings: ExportSettings | None = None) -> None:
        self._write(path, lambda p, f: export_blocks(p, path, settings, f))

    def write_report(self, path: Path) -> None:
        self._files.gathering.emit()
        self._write(path, lambda project, feedback: write_report(project, path, feedback))

    @property
    def _stem(self) -> str:
        return f"{self._files.name} " if self._session.path else ""

    def _offer(
        self,
        title: str,
        about: str,
        step: str | None,
        settings: list[Settings],
        act: Callable[..., bool],
    ) -> FormDialog | None:
        if not self._settled():
            return None
        warning = self._warning(step)
        verb = "Update and export…" if warning else "Export…"
        dialog = FormDialog(
            self._window,
            title,
            settings,
            verb,
            act,
            about,
            form_context(self._session, STEPS[step or "grid"]),
        )
        dialog.banner.tell(warning, "warning")
        dialog.open()
        return dialog

    def _confirmed(self, step: str | None, title: str, name: str, kind: str) -> Path | None:
        if not self._settled():
            return None
        if (warning := self._warning(step)) and not ask(
            self._window, "Bring the results up to date?", warning, "Update and continue"
        ):
            return None
        return file_to_write(self._window, title, self._stem + name, kind)

    def _stale(self, step: str | None) -> list[str]:
        """What is out of date among all that a step needs, or in the whole project."""
        plan, stale = self._session.project.plan, self._session.stale()
        needed = {node.name for node in plan.lineage(plan.node(step))} if step else stale
        return [name for name in stale if name in needed]

    def _warning(self, step: str | None) -> str:
        titles = ", ".join(STEPS[name].title for name in self._stale(step))
        return titles and f"Settings have changed, so these will be run again first: {titles}."

    def _write(self, path: Path, write: Write) -> None:
        """Each writer brings what it needs up to date, in a snapshot that edits cannot reach."""
        session, project = self._session, self._session.snapshot()

        def done(_: object) -> None:
            session.absorb(project)
            session.log(f"Wrote {path}")
            self.written.emit(path)

        session.dismiss_failure()
        work = with_preferred_workers(lambda feedback: write(project, feedback))
        session.writer.start(work, done, title=f"Writing {path.name}", queued=True)


def _plain(settings: ExportSettings) -> ExportSettings:
    return settings.replace(layout=ExportSettings().layout)


def _show_settings_of_format(dialog: FormDialog) -> None:
    chosen = dialog.forms[0].value().format
    for name, kind in SETTINGS_OF_ONE_FORMAT.items():
        dialog.forms[1].rows[name].setVisible(kind == chosen)
    dialog.forms[1].advanced.setVisible(chosen == "OMF")
    dialog.forms[1].advanced.heading.setChecked(True)
    dialog.fit()
