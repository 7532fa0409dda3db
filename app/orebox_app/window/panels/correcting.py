"""Correcting the label of a stretch of a blast hole."""

from PySide6.QtWidgets import QWidget

from orebox.mwd.corrections import Correction
from orebox_app.forms.dialog import FormDialog
from orebox_app.session import Session
from orebox_app.window.context import form_context


def correct_label(session: Session, hole: str, parent: QWidget) -> None:
    step = session.project.step("corrections")
    top, bottom, unit = session.project.result("labels").least_sure(hole)
    start = Correction(hole=hole, top=top, bottom=bottom, unit=unit)

    def apply(correction: Correction) -> bool:
        session.apply(step.replace(corrected=(*step.corrected, correction)))
        session.run("labels")
        return True

    about = "The stretch keeps your label, and the model learns from it."
    context = form_context(session, type(step))
    FormDialog(parent, "Correct a label", [start], "Correct", apply, about, context).open()
