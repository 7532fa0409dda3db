"""The light and dark themes, and the icons, which suit both."""

from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFontInfo, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from orebox_app.preferences import Preferences

RESOURCES = files("orebox_resources")
TEXT_SCALES = {"hero": 2.9, "title": 1.2, "small": 0.87}


@dataclass(frozen=True)
class Colours:
    window: str
    panel: str
    field: str
    stripe: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_hover: str
    selection: str
    hover: str
    info: str
    done: str
    warning: str
    warning_text: str
    error: str
    error_text: str


LIGHT = Colours(
    window="#eef0f3",
    panel="#ffffff",
    field="#ffffff",
    stripe="#f6f7f9",
    border="#d2d7de",
    text="#1e252e",
    muted="#5f6b7a",
    faint="#a3acb8",
    accent="#1668b3",
    accent_hover="#1b79cf",
    selection="#d7e8f8",
    hover="#e3e8ee",
    info="#e6f0fa",
    done="#e0f3e8",
    warning="#fdf1d6",
    warning_text="#8a5a00",
    error="#fce6e4",
    error_text="#b3261e",
)
DARK = Colours(
    window="#1b1f25",
    panel="#252a32",
    field="#1d2128",
    stripe="#2a3039",
    border="#3b434f",
    text="#e2e6ec",
    muted="#9aa5b4",
    faint="#66707d",
    accent="#2b7cc9",
    accent_hover="#3d8edb",
    selection="#27476a",
    hover="#323a45",
    info="#203447",
    done="#1f3d2f",
    warning="#463a1c",
    warning_text="#f0c05a",
    error="#4a2626",
    error_text="#ff9a90",
)


class Theme(QObject):
    changed = Signal()
    colours = LIGHT

    @property
    def dark(self) -> bool:
        return self.colours is DARK

    def apply(self, dark: bool) -> None:
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        colours = DARK if dark else LIGHT
        if colours is self.colours and application.styleSheet():
            return
        self.colours = colours
        if not application.styleSheet():
            application.setStyle("Fusion")
        application.setPalette(_palette(colours))
        sheet = Template((RESOURCES / "styles" / "orebox.qss").read_text(encoding="utf-8"))
        icons = str(RESOURCES / "icons").replace("\\", "/")
        sizes = {role: text_points(role) for role in TEXT_SCALES}
        application.setStyleSheet(sheet.substitute(asdict(colours) | sizes, icons=icons))
        self.changed.emit()

    def apply_preferred(self) -> None:
        theme = Preferences.load().theme
        dark_desktop = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.apply(theme == "dark" or (theme == "system" and dark_desktop))


THEME = Theme()


def text_points(role: str) -> int:
    """In proportion to the system's text, which is 9 points on Windows but 13 on macOS."""
    return round(TEXT_SCALES[role] * QFontInfo(QApplication.font()).pointSizeF())


@cache
def icon(name: str) -> QIcon:
    return QIcon(str(RESOURCES / "icons" / f"{name}.svg"))


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.window))
    for roles, colour in [
        ((role.Window,), colours.window),
        ((role.Base, role.Button, role.ToolTipBase), colours.panel),
        ((role.AlternateBase,), colours.stripe),
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), colours.text),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight, role.Link, role.Accent), colours.accent),
        ((role.HighlightedText,), "#ffffff"),
        ((role.Mid,), colours.border),
    ]:
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText, role.PlaceholderText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.faint))
    return palette
