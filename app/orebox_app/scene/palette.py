"""The colours of the view itself, in each theme."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Palette:
    sky: str
    ground: str
    ink: str
    muted: str
    accent: str
    warning: str


LIGHT = Palette("#ffffff", "#e6eaef", "#1c2128", "#78828e", "#c2189c", "#9a5b00")
DARK = Palette("#2f3641", "#171a20", "#eef1f5", "#8d97a5", "#ff6ad5", "#ffc057")
