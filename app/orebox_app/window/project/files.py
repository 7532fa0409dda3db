"""Opening, importing and saving, with no work lost on the way."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from orebox.base.feedback import Feedback
from orebox.base.step import Step
from orebox.project.project import Project
from orebox_app.preferences import remember_project
from orebox_app.prompts import ask, file_to_write, files_to_open, folder_to_open
from orebox_app.session import Session
from orebox_app.window.startup import load_everything
lazy from orebox import demo
lazy from orebox.comparison.importing.block_file import holds_blocks
lazy from orebox.comparison.importing.block_import import BlockImport
lazy from orebox.io.meshes import surface_files
lazy from orebox.project.blast_holes import bench_steps, holds_readings
lazy from orebox.project.storage import open_project, save_project
lazy from orebox_app.importing.dialog import FILE_KINDS, ImportDialog
lazy from orebox_app.window.project.surfaces import offer_surfaces

SUFFIX = ".orebox"


class Files(QObject):
    """Before a save, `settling` asks for what is being typed, and `gathering` for the view.

    `offered` gives dropped files to the step that it names.
    """

    settling = Signal()
    gathering = Signal()
    closed = Signal()
    offered = Signal(str, list)

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window

    @property
    def name(self) -> str:
        return self._session.path.stem if self._session.path else "Untitled"

    def choose_tables(self, *, new: bool = False) -> None:
        load_everything()

        if paths := files_to_open(self._window, "Choose the drillhole tables", FILE_KINDS):
            self.open_tables(paths, new=new)

    def choose_folder(self) -> None:
        if folder := folder_to_open(self._window, "Choose a folder of tables or readings"):
            load_everything()
            self.open_tables([folder], new=True)

    def choose_project(self) -> None:
        kinds = f"Orebox projects (*{SUFFIX})"
        for path in files_to_open(self._window, "Open a project", kinds, many=False):
            self.open_project(path)

    def choose_block_model(self) -> None:
        load_everything()
        for path in files_to_open(self._window, "Choose a block model", FILE_KINDS, many=False):
            self.open_block_model(path)

    def open_block_model(self, path: Path) -> None:
        """It joins the open project, in the place of any that was imported before."""
        session = self._session

        def read(step: Step) -> None:
            if not session.project.plan.shared:
                session.take(Project())
            session.apply(step)
            session.select(step.name)
            session.run(step.name, then=placed)

        def placed() -> None:
            model, tables = map(session.project.result, ("imported", "tables"))
            if model and tables and (error := model.away_from(tables)):
                session.fail(error)

        session.worker.start(lambda _: BlockImport(file=path), read, title=f"Reading {path.name}")

    def open_dropped(self, paths: Sequence[Path]) -> None:
        """A project is opened. Tables, triangles and blocks join any that is open."""
        load_everything()

        new = not self._session.project.plan.shared
        if projects := [path for path in paths if path.suffix.lower() == SUFFIX]:
            self.open_project(projects[0])
        elif models := [path for path in paths if len(paths) < 3 and holds_blocks(path)]:
            self.open_block_model(models[0])
        elif not new and all(path.is_file() and surface_files([path]) for path in paths):
            question, detail = f"What is {paths[0].name}?", "Domains need closed wireframes."
            if use := ask(self._window, question, detail, "Domains", "Topography"):
                self.offered.emit(use.lower(), list(paths))
        else:
            self.open_tables(paths, new=new)

    def open_tables(self, paths: Sequence[Path] = (), *, new: bool = False) -> None:
        """Show the import dialog, for a `new` project or for this one's tables.

        Drilling readings need no dialog.
        """
        if holds_readings(paths):
            self._import_bench(paths, new)
        elif new:
            self.after_keeping_work(lambda: self._import(paths, new))
        else:
            self._import(paths, new)

    def open_project(
        self, path: Path, *, recovering: Callable[[], Path | None] | None = None
    ) -> None:
        """`recovering` marks an autosaved copy, and gives the file that it was a copy of."""

        def read(_: Feedback) -> Project:

            project = open_project(path)
            if not recovering:
                remember_project(path)
            return project

        def opened(project: Project) -> None:
            if recovering:
                self._session.take(project, recovering(), saved=False)
            else:
                self._session.take(project, path)
            self._session.log("Recovered unsaved work" if recovering else f"Opened {path}")

        self._replace(read, opened, f"Opening {path.name}")

    def open_demo(self) -> None:
        self._open_example("demo_project", "grade")

    def open_bench(self) -> None:
        self._open_example("bench_project", "cleaned")

    def new_bench(self) -> None:
        def opened(project: Project) -> None:
            self._session.take(project)
            self._session.select("readings")

        self._replace(lambda _: Project(), opened, "Loading")

    def close_project(self) -> None:
        def close() -> None:
            self._session.take(Project())
            self.closed.emit()

        self.after_keeping_work(close)

    def save(self, then: Callable[[], Any] | None = None) -> None:
        if self._session.path:
            self.save_to(self._session.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], Any] | None = None) -> None:
        suggested = f"{self.name}{SUFFIX}"
        if path := file_to_write(self._window, "Save the project", suggested, "Orebox project"):
            self.save_to(path, then)

    def save_to(self, path: Path, then: Callable[[], Any] | None = None) -> None:

        session = self._session
        self.settling.emit()
        self.gathering.emit()
        project, contents, snapshot = session.project, session.contents(), session.snapshot()

        def write(_: Feedback) -> None:
            save_project(snapshot, path)
            remember_project(path)

        def saved(_: None) -> None:
            session.log(f"Saved {path}")
            if session.project is project:
                session.mark_saved(path, contents)
            if then:
                then()

        session.writer.start(write, saved, title=f"Saving {path.name}", queued=True)

    def all_kept(self) -> bool:
        self.settling.emit()
        return not self._session.modified and not self._session.writer.busy

    def after_keeping_work(self, then: Callable[[], Any]) -> None:
        """Call `then` once files being written are done, and changes are saved or given up."""
        session = self._session
        if self.all_kept():
            then()
        elif session.writer.busy:

            def resume(_: None) -> None:
                if session.failure is failure:
                    self.after_keeping_work(then)

            failure = session.failure
            session.writer.start(lambda _: None, resume, title="Finishing", queued=True)
        else:
            question = f"Save the changes to {self.name}?"
            answer = ask(self._window, question, "Otherwise they are lost.", "Save", "Don't save")
            if answer == "Save":
                self.save(then)
            elif answer:
                then()

    def _replace(
        self, make: Callable[[Feedback], Project], opened: Callable[[Project], None], title: str
    ) -> None:
        def work(feedback: Feedback) -> Project:
            load_everything()
            return make(feedback)

        self.after_keeping_work(lambda: self._session.worker.start(work, opened, title=title))

    def _open_example(self, maker: str, first_step: str) -> None:
        def make(_: Feedback) -> Project:

            return getattr(demo, maker)()

        def opened(project: Project) -> None:
            self._session.take(project)
            self._session.select(first_step)
            self._session.run("drillholes", first_step)

        self._replace(make, opened, "Simulating the demo")

    def _import_bench(self, paths: Sequence[Path], new: bool) -> None:
        session = self._session

        def found(steps: list[Step]) -> None:
            if new:
                session.take(Project())
            # Logs that were imported with the user's own answers stay as they are.
            session.apply(*(steps if session.given("tables") is None else steps[:1]))
            session.select("readings")
            session.run(*["drillholes"] * (session.given("tables") is not None), "cleaned")

        def start() -> None:
            session.worker.start(partial(bench_steps, paths), found, title="Reading the bench")

        if new:
            self.after_keeping_work(start)
        else:
            start()

    def _import(self, paths: Sequence[Path], new: bool) -> None:
        load_everything()

        session = self._session
        dialog = ImportDialog(list(paths), None if new else session.given("tables"), self._window)

        def accepted() -> None:
            tables = dialog.step()
            if new:
                session.take(Project())
            session.apply(tables)
            session.select("tables")
            offer_surfaces(paths, session, self._window, lambda: session.run("drillholes"))

        dialog.accepted.connect(accepted)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
