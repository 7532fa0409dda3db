"""The status bar: what is running, how far it has got, and Cancel."""

import time

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from orebox_app.session import Event, Session
from orebox_app.widgets import button, label

STEPS_OF_PROGRESS = 1000
# With a 3D view in it, the whole window is put together again for any change.
REPAINT_SECONDS = 0.4


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._workers = (session.worker, session.writer)
        self._title, self._next_repaint = "", 0.0
        self.message = label(role="muted", wrap=False)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.message.setIndent(6)
        self.progress = QProgressBar(maximum=STEPS_OF_PROGRESS, textVisible=False)
        self.progress.setFixedWidth(220)
        self.cancel = button("Cancel", self.cancel_job, "small")
        self.setFixedHeight(self.fontMetrics().height() + 13)
        self.addWidget(self.message, 1)
        self.addPermanentWidget(self.progress)
        self.addPermanentWidget(self.cancel)
        for worker in self._workers:
            worker.started.connect(self._begin)
            worker.ended.connect(self._show_busy)
            worker.progressed.connect(self._advance)
        session.logged.connect(self._tell)
        self._show_busy()

    def cancel_job(self) -> None:
        """Cancel the job whose progress is shown."""
        for worker in self._workers:
            if worker.busy:
                worker.cancel()
                return

    def _begin(self, title: str) -> None:
        self._title, self._next_repaint = title, 0.0
        self._advance(0, "")
        self._show_busy()

    def _advance(self, fraction: float, stage: str) -> None:
        if self.sender() is self._workers[1] and self._workers[0].busy:
            return
        if (now := time.monotonic()) >= self._next_repaint:
            self._next_repaint = now + REPAINT_SECONDS
            # In this order they share a repaint.
            self.message.setText(f"{stage or self._title}…")
            self.progress.setValue(round(fraction * STEPS_OF_PROGRESS))

    def _show_busy(self) -> None:
        busy = any(worker.busy for worker in self._workers)
        self.progress.setVisible(busy)
        self.cancel.setVisible(busy)
        if not busy and self.message.text().endswith("…"):
            self.message.clear()

    def _tell(self, event: Event) -> None:
        done = ": done" if event.step else ""
        self.message.setText("" if event.failed else event.text + done)
