"""Editing the geology by hand. Each edit is a change to the settings of Domains."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from orebox.base.record import Array
from orebox.base.settings import REQUIRED, Settings, setting
from orebox.base.shapes import Segments
from orebox.display.columns import HOLE
from orebox.domains.contacts import spread
from orebox.domains.intervals import Assignment
from orebox.geology.guides import Guide
from orebox_app.figures.striplog import StripCanvas, StripLogView
from orebox_app.forms.dialog import FormDialog
from orebox_app.session import Session
from orebox_app.widgets import Banner
from orebox_app.window.context import choices, form_context
from orebox_app.window.panels.inspector import Inspector

if TYPE_CHECKING:
    from orebox_app.scene.compose import Found
    from orebox_app.scene.view import SceneView

Stretch = tuple[str, float, float]

SELECTED = "#e6007e"
PROBE_STEP, DRAWN_STEP = 0.05, 5.0
SELECTING = "Click intervals in the 3D view, or drag down a strip log. Click one again to drop it."
STEERING = "On a section, click where a contact should pass, or drag along it to give its dip too."


class Group(Settings):
    codes: tuple[str, ...] = setting(
        REQUIRED, "Codes", "Tick those that belong together.", choices="domains.codes", min_length=1
    )
    unit: str = setting(
        REQUIRED, "Unit", "The name that they share.", suggest="domains.units_logged", min_length=1
    )


class Target(Settings):
    unit: str = setting(
        REQUIRED, "Unit", "An existing unit, or a new one.", suggest="domains.names", min_length=1
    )


class GeologyBar(Banner):
    """Shown while the user selects intervals or places points."""

    def __init__(self, session: Session, scene: SceneView | None, inspector: Inspector) -> None:
        super().__init__()
        self._session, self._scene, self._inspector = session, scene, inspector
        self.selection: list[Stretch] | None = None
        self._unit = ""
        inspector.log_shown.connect(self._show_selection)
        session.replaced.connect(self.finish)
        if scene:
            scene.gestures.clicked.connect(self._toggle)
            scene.gestures.marked.connect(self._add_guide)
            scene.escaped.connect(self.finish)

    def select_intervals(self) -> None:
        self.finish()
        self.selection = []
        self._show_selection()

    def steer(self) -> None:
        self.finish()
        if self._scene:
            self._scene.gestures.mark(True)
            self.tell(STEERING, "info", [("Close", self.finish)])

    def group_codes(self) -> None:
        def group(own: Group) -> None:
            groups = self._session.project.step("domains").domain_groups
            self._apply(domain_groups=groups | dict.fromkeys(own.codes, own.unit))

        self._ask("Group codes", Group.model_construct(), "Group", group)

    def finish(self) -> None:
        self.selection = None
        self._show_selection()
        if self._scene:
            self._scene.gestures.mark(False)
        self.hide()

    def _toggle(self, found: Found | None) -> None:
        if self.selection is None or not found or HOLE not in found.attributes:
            return
        hole, holes = str(found.attributes[HOLE]), self._session.project.result("drillholes")
        if holes is None or (row := holes.indices([hole])[0]) < 0:
            return
        depths = np.arange(0, holes.collars["depth"].iloc[row] + PROBE_STEP, PROBE_STEP)
        gaps = np.linalg.norm(
            holes.traces.at(np.full(len(depths), row), depths) - found.position, axis=1
        )
        self._pick(hole, float(depths[gaps.argmin()]))

    def _pick(self, hole: str, depth: float) -> None:
        """Drops what is selected there, or takes the run of the logged code, or else the assay."""
        chosen, project = self.selection or [], self._session.project
        self.selection = [own for own in chosen if own[0] != hole or not own[1] <= depth <= own[2]]
        code, grades = project.step("domains").domain_code, choices(self._session, "tables.grades")
        holes = project.result("drillholes")
        if self.selection == chosen and holes and (code or grades):
            log = holes.log(code or grades[0]).query("hole == @hole")
            starts = (log["value"] != log["value"].shift()) | (log["from"] > log["to"].shift())
            runs = log.groupby(starts.cumsum()).agg({"from": "min", "to": "max"}).to_numpy()
            self.selection += [(hole, top, end) for top, end in runs.tolist() if top <= depth < end]
        self._show_selection()

    def _drag(self, start: float, end: float) -> None:
        hole, (top, bottom) = self._inspector.hole, sorted([round(start, 2), round(end, 2)])
        if self.selection is not None and hole and top < bottom:
            self.selection.append((hole, top, bottom))
            self._show_selection()
        elif hole:
            self._pick(hole, top)

    def _show_selection(self) -> None:
        chosen = self.selection or []
        if log := self._strip_log():
            own = [stretch[1:] for stretch in chosen if stretch[0] == self._inspector.hole]
            log.select(own, SELECTED, None if self.selection is None else self._drag)
        if self._scene:
            self._scene.show_selection(self._drawn(chosen))
        if self.selection is not None:
            words = f"{len(chosen)} selected. " * bool(chosen) + SELECTING
            assign = [("Assign to a unit…", self._assign)] * bool(chosen)
            self.tell(words, "info", [*assign, ("Close", self.finish)])

    def _strip_log(self) -> StripCanvas | None:
        content = self._inspector.view and self._inspector.view.content
        return content.canvas if isinstance(content, StripLogView) else None

    def _drawn(self, chosen: list[Stretch]) -> Segments | None:
        if not chosen or not (holes := self._session.project.result("drillholes")):
            return None
        names, tops, bottoms = pd.DataFrame(chosen).to_numpy().T
        owners, depths = spread(tops.astype(float), bottoms.astype(float), DRAWN_STEP)
        xyz, same = holes.positions(names[owners], depths), np.diff(owners) == 0
        return Segments(name="Selected", starts=xyz[:-1][same], ends=xyz[1:][same], colour=SELECTED)

    def _assign(self) -> None:
        def assign(target: Target) -> None:
            self._unit, earlier = target.unit, self._session.project.step("domains").assigned
            new = [
                Assignment(hole=hole, top=top, bottom=bottom, unit=target.unit)
                for hole, top, bottom in self.selection or ()
            ]
            self._apply(assigned=(*earlier, *new))
            self.select_intervals()

        self._ask("Assign to a unit", Target.model_construct(unit=self._unit), "Assign", assign)

    def _add_guide(self, ends: Array, normal: Array) -> None:
        def add(guide: Guide) -> None:
            self._unit = guide.unit
            self._apply(guides=(*self._session.project.step("domains").guides, guide))

        known = self._unit in choices(self._session, "domains.names")
        start = Guide.drawn(ends, normal).model_copy(update={"unit": self._unit if known else None})
        self._ask("Steer a surface", start, "Add", add)

    def _ask(self, title: str, start: Settings, verb: str, act: Callable[[Any], None]) -> None:
        def accept(settings: Settings) -> bool:
            act(settings)
            return True

        context = form_context(self._session, type(self._session.project.step("domains")))
        FormDialog(self, title, [start], verb, accept, context=context).open()

    def _apply(self, **changes: Any) -> None:
        session = self._session
        session.apply(session.project.step("domains").replace(**changes))
        session.run("domains" if session.status("solids") == "not run" else "solids")
