import base64
import io
import re
import shutil
import subprocess
import warnings
from html.parser import HTMLParser

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import Image

import orebox as ob
from orebox.base.figures import Chart
from orebox.display.legend import SWATCHES, series_colours
from tests.blocks.sites import holes, project, rising

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")

MARKUP = "<script>$a^{$</script>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_is_current_self_contained_and_keeps_text_as_text(tmp_path):
    small_project = project(holes(Cu=rising, rock=lambda x, y, z: "Porphyry"))
    small_project.set(ob.Domaining(domain_code="rock", domain_groups={"Porphyry": MARKUP}))
    for name in ("statistics", "validation", "blocks"):
        small_project.run(name)
    small_project.set(ob.Capping(cap=0.875))
    ob.write_report(small_project, tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags and MARKUP in page.texts
    assert all(link.startswith(("#", "data:image/png")) for link in page.links)
    assert {"0.875", "R²", "assay.csv", small_project.step("tables").assay.digest} <= set(
        page.texts
    )


def test_every_domain_and_grade_has_the_variogram_that_was_used_in_plain_lines(tmp_path):
    tables = holes(Cu=rising, Au=rising, rock=lambda x, y, z: "矽卡岩" if z > 80 else "Granite")
    own = ob.Variogram(nugget=0.0123, structures=[ob.Structure(sill=0.5, ranges=(77, 66, 55))])
    kriging = ob.Training(method="kriging", variograms={"Granite": own})
    run = project(tables, ob.Domaining(domain_code="rock"), kriging, ob.GradeChoice(grade="Cu"))
    run.adopt(run.plan.with_estimate("Gold"))
    run.set(ob.GradeChoice(grade="Au"))
    run.adopt(run.plan.with_estimate("Estimate 1"))
    run.run("model")
    run.adopt(run.plan.with_estimate("Gold"))
    run.run("blocks")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        ob.write_report(run, path := tmp_path / "report.html")
    texts = Page(path).texts
    assert [texts.count(f"Down the holes: {name}") for name in ("Granite", "矽卡岩")] == [2, 2]
    # For each estimate: as given, as used and, for the nugget, beside the plots.
    assert texts.count("77, 66, 55") == 4 and texts.count("0.0123") == 6
    assert "automatic" not in texts and not any("; sill " in text for text in texts)
    assert sum(text.startswith(("Plan at", "Section at")) for text in texts) == 3
    font = re.search(r"font/otf;base64,([^)]*)", path.read_text(encoding="utf-8"))[1]
    assert set(map(chr, TTFont(io.BytesIO(base64.b64decode(font))).getBestCmap())) >= {*"矽卡岩"}


def test_a_domain_has_its_colour_in_the_view_on_every_plot():
    tables = holes(Cu=rising, rock=lambda x, y, z: "ABC"[int(z > 72) + int(z > 88)])
    run = project(tables, ob.Domaining(domain_code="rock"))
    run.view["scene"] = {"legends": {"domain": {"colours": {"C": "#123456"}}}}
    seen = set()
    for step in "statistics", "contacts":
        run.run(step)
        for chart in (own for own in run.figures(step) if isinstance(own, Chart)):
            seen |= {own for own in series_colours(chart).items() if own[0] in {*"ABC"}}
    assert seen == {("A", SWATCHES[0]), ("B", SWATCHES[1]), ("C", "#123456")}


@pytest.mark.parametrize("partial", [None, True])
def test_unsampled_ground_does_not_hide_whether_blocks_were_cut(partial):
    tables = holes(Cu=lambda x, y, z: 1.0 if z > 80 else "")
    run = project(tables, ob.BlockEstimation(partial_blocks=partial))
    blocks = run.run("blocks")
    assert "proportion" in blocks.table
    assert ob.BlockEstimation().derived(blocks)["partial_blocks"] is bool(partial)


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler to render a PDF")
@pytest.mark.parametrize(("unit", "scale", "millimetres"), [("m", 500, 2), ("ft", 240, 1.27)])
def test_sheets_are_to_scale_in_the_windows_colours(tmp_path, unit, scale, millimetres):
    run = project(holes().replace(length_unit=unit), ob.Gridding(block_size=(10, 10, 10)))
    run.run("blocks")
    run.view["scene"] = {"legends": {"Cu": {"ramp": "Rainbow", "low": 50, "high": 60}}}
    settings = ob.SheetSettings(views=["east-west"], at=[35], scale=scale, paper="A4", title="铜矿")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        ob.write_sheets(run, tmp_path / "s.pdf", settings)
    subprocess.run(["pdftoppm", "-r", "127", "-png", "s.pdf", "s"], cwd=tmp_path, check=True)
    frame = np.asarray(Image.open(tmp_path / "s-1.png"))[:, : 5 * 220]
    rows, columns = np.nonzero((frame == (0x20, 0x38, 0xD8)).all(axis=2))
    assert np.ptp([columns, rows], axis=1) / 5 == pytest.approx(
        [80 * millimetres, 40 * millimetres], abs=0.7
    )


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"at": [9999]}, "meet no hole"),
        ({"spacing": 0.01}, "over 300 sheets"),
        ({"colour_by": "Zn"}, "no column 'Zn'"),
        ({"views": ["window"]}, "shows no section"),
    ],
)
def test_sheets_that_cannot_be_drawn_say_why(tmp_path, settings, words):
    (run := project(holes().replace(length_unit="m"))).run("blocks")
    with pytest.raises(ob.InputError, match=words):
        ob.write_sheets(run, tmp_path / "s.pdf", ob.SheetSettings(**settings))
    assert not list(tmp_path.iterdir())


def test_a_blank_setting_is_not_called_automatic_when_it_means_none():
    assert ob.Capping().described()["Cap"] == "none set"
    assert ob.Labelling().described()["Saved model"] == "no file"
    assert ob.Declustering().described()["Cell size"] == "automatic"
