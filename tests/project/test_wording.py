import re
from pathlib import Path

import pytest

import orebox as ob
from orebox.project.wording import without_flags


@pytest.mark.parametrize(
    "message, wanted",
    [
        ("Give --far-collars keep.", "Give 'Far-off collars: Keep'."),
        ("--below-detection says how.", "'Below detection' says how."),
        ("See --composite.", "See 'Composite length'."),
        ("Hole A--grade and --no-such-flag stay.", "Hole A--grade and --no-such-flag stay."),
    ],
)
def test_a_flag_becomes_its_title(message, wanted):
    assert without_flags(message) == wanted


def test_every_flag_that_an_import_message_names_is_a_setting():
    files = Path(ob.__file__).with_name("drillholes").glob("*.py")
    flags = {flag for f in files for flag in re.findall(r" (--[a-z-]+)", f.read_text("utf-8"))}
    assert flags and not [flag for flag in flags if without_flags(flag) == flag]


def test_settings_are_described_by_their_labels_and_with_what_they_came_to():
    assert ob.STEPS["validation"](split="sample-folds").described()["Hold out"].startswith("Random")
    assert ob.Compositing().described({"length": 3.0})["Composite length"] == "automatic (3)"
