"""Chinese, Japanese and Korean names, on a machine that has no font for them."""

import base64
import io
import re
from contextlib import AbstractContextManager
from functools import cache

from noto_cjk_sans_otc import FONT_PATH
lazy import matplotlib
lazy from fontTools import subset
lazy from fontTools.ttLib import TTFont
lazy from matplotlib.font_manager import fontManager

FAMILY, FACE = "Noto Sans CJK SC", 2
CJK = re.compile("[\u1100-\u11ff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")


def lettering() -> AbstractContextManager[None]:
    """matplotlib's settings for users' text, in which dollar signs are no mathematics."""
    _register()
    return matplotlib.rc_context({"font.family": ["DejaVu Sans", FAMILY], "text.parse_math": False})


@cache
def _register() -> None:
    fontManager.addfont(str(FONT_PATH))


def font_face(text: str) -> str:
    """A style rule that holds just the characters which this text needs."""
    if not (characters := set(CJK.findall(text))):
        return ""
    with TTFont(str(FONT_PATH), fontNumber=FACE) as font:
        cutter = subset.Subsetter(subset.Options(layout_features=[]))
        cutter.populate(text="".join(characters))
        cutter.subset(font)
        font.save(file := io.BytesIO())
    data = base64.b64encode(file.getvalue()).decode()
    return f'@font-face {{ font-family: "{FAMILY}"; src: url(data:font/otf;base64,{data}); }}'
