"""The strip above the 3D view, which always names the next thing to do."""

from collections.abc import Callable
from functools import partial
from textwrap import shorten

from PySide6.QtGui import QAction

from orebox.base.registry import STEPS
from orebox_app.session import Session
from orebox_app.widgets import Action, Banner

Advice = tuple[str, list[Action]]
LONGEST_MESSAGE = 400


class Guide(Banner):
    def __init__(
        self,
        session: Session,
        commands: dict[str, QAction],
        run: Callable[[str], None],
        choose_grade: Callable[[], None],
    ) -> None:
        super().__init__()
        self._session, self._commands = session, commands
        self._run, self._choose_grade = run, choose_grade
        # Room for two lines or a button, so that the 3D view does not jump as the advice changes.
        self.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 12)
        session.changed.connect(self.refresh)
        session.selected.connect(self.refresh)

    def refresh(self) -> None:
        session = self._session
        if failure := session.failure:
            where = f"{STEPS[failure.step].title}: " if failure.step else ""
            text = shorten(where + failure.message, LONGEST_MESSAGE, placeholder="… See the log.")
            elsewhere = failure.step and failure.step != session.step_name
            mend = [self._open("Open its settings", failure.step)] * bool(elsewhere)
            self.tell(text, "error", [*mend, ("Close", session.dismiss_failure)])
        elif session.worker.busy:
            self.tell("Working. You can look around and change settings meanwhile.")
        elif stale := session.stale():
            titles = ", ".join(STEPS[name].title for name in stale[:3])
            more = f" and {len(stale) - 3} more" if len(stale) > 3 else ""
            # A comparison or a search that is out of date need not hold up the blocks.
            quicker = [self._command("estimate")] * ("blocks" in stale[:-1])
            self.tell(
                f"Out of date: {titles}{more}.", "warning", [self._command("update"), *quicker]
            )
        else:
            text, actions = self._for_blast_holes() if self._is_bench() else self._for_blocks()
            self.tell(text, "info", actions)

    def _is_bench(self) -> bool:
        session = self._session
        if STEPS[session.step_name].group == STEPS["readings"].group:
            return True
        return session.given("readings") is not None and not self._grades()

    def _grades(self) -> tuple[str, ...]:
        return getattr(self._session.project.result("tables"), "grades", ())

    def _for_blocks(self) -> Advice:
        session, export = self._session, self._command("export", "Export…")
        if session.given("tables") is None:
            return "Start with your drillhole tables.", [self._command("tables", "Open tables…")]
        if not self._done("tables"):
            return "Next, read and check the tables.", [self._step("Read them", "drillholes")]
        if not self._grades():
            return "These tables hold no grades. Add an assay table.", [self._command("tables")]
        if session.given("grade") is None and not self._done("grade"):
            return "Next, choose the grade to estimate, or first set any domains.", [
                ("Choose a grade", self._choose_grade),
                self._open("Domains", "domains"),
            ]
        if not self._done("blocks") and session.step_name == "variogram":
            text = "Drag the bands or the handles, then estimate the blocks."
            return text, [self._command("estimate"), self._open("Block size", "grid")]
        if not self._done("blocks"):
            return "Next, estimate the blocks, or set their size or the boxes first.", [
                self._command("estimate"),
                self._step("Draw the boxes", "variogram"),
                self._open("Block size", "grid"),
            ]
        kept = getattr(session.given("versions"), "kept", ())
        if (
            kept
            and self._done("tonnage")
            and not self._done("changes")
            and session.step_name != "versions"
        ):
            text = "See how the model differs from the version that you kept."
            return text, [self._step("What changed", "changes"), export]
        if session.step_name == "resource" and not self._done("tonnage"):
            text = "Add classes and any formula, such as CuEq. Then state the resource."
            return text, [self._open("Grade and tonnage", "tonnage"), export]
        if not self._done("validation") and session.step_name != "tonnage":
            text = "Click a block to see why it has its grade. Next, test it on held-out holes."
            return text, [self._step("Validate", "validation"), export]
        if not self._done("tonnage"):
            if session.step_name == "tonnage":
                text = "Set the cut-off, any pit, and a missing density or unit. Then run."
                return text, [self._step("Run", "tonnage"), export]
            tonnage = self._open("Grade and tonnage", "tonnage")
            if not self._done("swaths"):
                text = "Next, check the blocks against the samples."
                return text, [self._step("Swath plots", "swaths"), tonnage, export]
            if session.given("resource") is None and session.step_name != "resource":
                classify = self._open("Classify", "resource")
                return "Next, classify, or go on to tonnes and metal.", [tonnage, classify, export]
            return "Next, work out tonnes and metal, or export the model.", [tonnage, export]
        keep = self._command("keep", "Keep this version…")
        return "Everything is up to date.", [export, self._command("report", "Report…"), keep]

    def _for_blast_holes(self) -> Advice:
        session = self._session
        if session.given("readings") is None:
            choose = self._open("Choose them", "readings")
            text = "Start with the drilling readings and the blast-hole collars."
            return text, [choose] * (session.step_name != "readings")
        if not self._done("cleaned"):
            return "Next, read and clean the readings.", [self._step("Clean them", "cleaned")]
        if session.project.key("labels") is None or not self._has_logs():
            text = "Next, add the logged holes' collars and lithology, or use a trained model."
            saved = self._open("Use a trained model", "labels")
            return text, [self._command("tables", "Add logged holes…"), saved]
        if not self._done("labels"):
            text = "Next, learn the rock units from the logged holes, and label every blast hole."
            return text, [self._step("Label the holes", "labels")]
        export = self._command("export_labels", "Export…")
        if not self._done("label_validation") and session.given("tables") is not None:
            text = "Click a hole for its strip log. Next, test the labels on held-out logs."
            return text, [self._step("Validate", "label_validation"), export]
        if not self._done("flitches"):
            outline = self._open("Outline the ore", "flitches")
            return "Next, outline the ore in each flitch, or export the labels.", [outline, export]
        return "Everything is up to date.", [export, self._command("report", "Report…")]

    def _has_logs(self) -> bool:
        plan = self._session.project.plan
        needs_tables = plan.node("tables") in plan.lineage(plan.node("labels"))
        return not needs_tables or self._session.given("tables") is not None

    def _done(self, name: str) -> bool:
        return self._session.project.status(name) == "current"

    def _step(self, text: str, name: str) -> Action:
        return text, partial(self._run, name)

    def _open(self, text: str, name: str) -> Action:
        return text, partial(self._session.select, name)

    def _command(self, name: str, text: str = "") -> Action:
        return text or self._commands[name].text(), self._commands[name].trigger
