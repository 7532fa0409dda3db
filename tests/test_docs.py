import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

import orebox as ob
from docs import reference
from orebox_app.cli.main import main

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(text(page))], ids=os.path.basename
)
def test_the_examples_run(page, small_folder, tmp_path, monkeypatch, coarse_solids):
    """On files like the demo's, with fewer holes."""
    monkeypatch.chdir(shutil.copytree(small_folder, tmp_path / "demo"))
    monkeypatch.setattr(ob.STEPS, "entries", dict(ob.STEPS.entries))
    names = {"__name__": "__main__"}
    for language, code in EXAMPLE.findall(text(page)):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if words := shlex.split(line, comments=True):
                assert words[0] == "orebox" and main(words[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=os.path.basename)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", text(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text(PAGES[0])] == []


def test_the_settings_page_is_current():
    assert text(reference.PAGE) == reference.page(), "run: python -m docs.reference"
