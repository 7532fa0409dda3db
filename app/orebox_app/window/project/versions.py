"""Keeping the model under a name, and removing a version."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from orebox.base.feedback import Feedback
from orebox.base.settings import REQUIRED, Settings, setting
from orebox.base.source import Source
from orebox.comparison.versions import version_file
from orebox_app.forms.dialog import FormDialog
from orebox_app.forms.editors import Context
from orebox_app.session import Session
from orebox_app.workers import with_preferred_workers


class NewVersion(Settings):
    name: str = setting(REQUIRED, "Name", "Such as 'Before the infill'.")


class OldVersion(Settings):
    name: str = setting(REQUIRED, "Version", "Undo brings it back.", choices="versions.names")


class VersionDialogs:
    def __init__(self, session: Session, settled: Callable[[], bool], window: QWidget) -> None:
        self._session, self._settled, self._window = session, settled, window

    def keep(self) -> None:
        if not self._settled():
            return
        taken = self._names()
        names = (f"Version {number}" for number in range(len(taken) + 1, 2 * len(taken) + 2))
        offered = NewVersion(name=next(name for name in names if name not in taken))
        about = "The model and its tonnage are brought up to date, and kept in the project."
        FormDialog(self._window, "Keep this version", [offered], "Keep", self._keep, about).open()

    def remove(self) -> None:
        def remove(chosen: Any) -> bool:
            self._show(self._session.project.step("versions").without(chosen.name))
            return True

        last, lists = OldVersion(name=self._names()[-1]), Context(lambda _: self._names())
        FormDialog(self._window, "Remove a version", [last], "Remove", remove, "", lists).open()

    def _keep(self, chosen: Any) -> bool:
        session = self._session

        def tabulated() -> None:
            project = session.snapshot()

            def write(feedback: Feedback) -> Source:
                return version_file(project, chosen.name, feedback)

            def written(file: Source) -> None:
                self._show(session.project.step("versions").with_version(file))
                session.log(f"Kept the version '{file.path}'")

            session.worker.start(
                with_preferred_workers(write), written, title="Keeping the version"
            )

        session.run("tonnage", then=tabulated)
        return True

    def _show(self, versions: Any) -> None:
        self._session.apply(versions)
        self._session.select("versions")
        self._session.run("versions")

    def _names(self) -> list[str]:
        return [file.path for file in self._session.project.step("versions").kept]
