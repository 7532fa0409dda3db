import pytest
from matplotlib.figure import Figure

import orebox as ob
from orebox.base.feedback import Feedback
from orebox.base.source import Source
from orebox.project.report import plots
from orebox_app.cli.main import main
from orebox_app.importing.draft import Draft


@pytest.mark.parametrize("command", ["samples", "estimate --method idw --block-size 5 5 5"])
def test_notes_about_other_grades_are_only_counted(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.csv").write_text("x,y,z,Cu_pct,Mo\n0,0,0,<0.1,<1\n9,0,0,1,>50\n0,9,0,2,oops")
    assert main(f"{command} --points p.csv --grade cu --out o.csv".split()) == 0
    shown = capsys.readouterr().err
    assert "Cu_pct given as <limit" in shown
    assert "In Mo, oops" in shown
    assert "Mo given" not in shown
    assert "Other grades (2): Notes about Mo" in shown


def test_plans_and_sections_are_to_scale(imported, monkeypatch):
    project = imported(collar="hole,x,y,z,depth\nA,0,0,0,10\nB,500,20,0,10").project
    project.run("drillholes")
    aspects = []

    def note_aspects(figure, *_, **__):
        aspects.extend(plot.get_aspect() for plot in figure.axes)

    monkeypatch.setattr(Figure, "savefig", note_aspects)
    for chart in project.figures("drillholes")[:3]:
        plots.png_of(chart)
    assert aspects == [1, 1, 1]


def test_a_draft_names_an_unreadable_file_that_was_given_a_role():
    tables = ob.Tables(
        collar=Source.of("collar.csv", b"hole,x,y,z\nA,0,0,0"), assay=Source.of("assay.csv", b"")
    )
    draft = Draft(tables).laid_out(Feedback())
    assert list(draft.unread) == ["assay.csv"]
    assert [layout.role for layout in draft.layouts] == ["collar"]
