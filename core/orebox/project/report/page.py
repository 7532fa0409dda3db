"""The report's text and tables. Everything that came from the user is escaped."""

import base64
import math
import re
from collections.abc import Iterable, Iterator
from datetime import date
from html import escape
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.figures import Chart, Figure, HeatMap, Table
from orebox.base.findings import Finding
from orebox.base.registry import STEPS
from orebox.base.source import sources_in
from orebox.base.text.table_text import column_format, holds_numbers
from orebox.base.values_used import values_used
from orebox.io.atomic import replacing
from orebox.project.plan import Node
from orebox.project.project import Project
from orebox.project.report.evidence import repeated_plots, run_checks, section_cuts, variograms
from orebox.project.report.fonts import font_face
from orebox.project.report.plots import png_of
from orebox.project.report.section_plot import png_of_section
from orebox.resource.reporting.statement import TITLE as STATEMENT

MOST_ROWS, MOST_SUMMARY_ROWS, LISTED_ROWS = 600, 15, 20
MOST_COLUMNS = 12
SUMMARY = ("tonnage", "blocks", "validation", "swaths", "labels", "label_validation")
SECTIONED = {
    "blocks": "The slice with the most metal. Holes show the composites, before any cap.",
    "resource": "The slice with the most blocks.",
}
# Data, or a mine planner's detail, which would fill many pages.
NOT_PRINTED = ("Composites", "Recoverable by bench")
FOR_THE_WINDOW = re.compile(r"\b(Drag|Click) [^.]*\. ?")

STYLE = """
body { font: 15px/1.45 system-ui, "Noto Sans CJK SC", sans-serif; color: #1d2530; max-width: 1120px;
       margin: 2em auto; padding: 0 1.5em; }
h1 { margin-bottom: 0; } h2 { margin-top: 2em; border-bottom: 2px solid #b4632a; }
h2, h3 { break-after: avoid; } h3 { margin: 1.3em 0 .3em; font-size: 1em; }
nav { columns: 3; margin: 1.5em 0; } nav a { display: block; color: #1a5f9e; }
.note { color: #5a6675; font-size: .9em; } .wide { overflow-x: auto; margin-bottom: .8em; }
table { border-collapse: collapse; font-size: .9em; }
th, td { padding: .25em .7em; border-bottom: 1px solid #dde2e8; text-align: left;
         vertical-align: top; overflow-wrap: break-word; }
th { background: #f1f4f7; } .number { text-align: right; font-variant-numeric: tabular-nums; }
figure { display: inline-block; vertical-align: top; width: 33.3%; min-width: 320px;
         box-sizing: border-box; padding-right: 8px; margin: 0; break-inside: avoid; }
img { max-width: 100%; }
figure.section { width: 100%; } tr { break-inside: avoid; }
@media print { body { font-size: 10px; margin: 0; } figure { min-width: 0; }
               .wide { overflow: visible; } }
"""


def write_report(project: Project, path: str | Path, feedback: Feedback | None = None) -> None:
    """Report every step that has been run, after bringing each up to date.

    Every estimate also gets its statistics, variograms, sections and swaths.
    """
    feedback, project = feedback or Feedback(), project.copy()
    project.update(feedback.part(0, 0.3))
    sections = {"Source files": _table(_sources(project))}
    missed = run_checks(project, feedback.part(0.3, 0.4))
    sections["Findings"] = _findings([*project.findings(), *missed])
    reported = _reported(project)
    if summary := "".join(_summary(project, reported)):
        sections = {"Summary": summary, **sections}
    if notices := [_note(notice.worded_for("window").message) for notice in project.notices()]:
        sections = {"Notice": "".join(notices), **sections}
    drawing = feedback.part(0.4, 1, "Writing the report")
    for index, node in enumerate(reported):
        project.plan = project.plan.with_estimate(node.estimate)
        if body := "".join(_step(project, node.name, drawing.stage(index, len(reported)))):
            sections[_heading(project, node)] = body
    with replacing(path) as scratch:
        scratch.write_text(_page(Path(path).stem, sections), encoding="utf-8")


def _reported(project: Project) -> list[Node]:
    """Each result once. Variograms go with the model, since it says which were used."""
    nodes = {project.plan.key_or_none(node): node for node in reversed(project.made())}
    found = [node for node in reversed(nodes.values()) if project.outcome(node)]
    found += [Node("variogram", node.estimate) for node in found if node.name == "model"]
    steps, estimates = list(STEPS.entries), list(project.plan.estimates)
    return sorted(
        set(found), key=lambda own: (steps.index(own.name), estimates.index(own.estimate))
    )


def _page(name: str, sections: dict[str, str]) -> str:
    titles = [(f"s{number}", escape(title)) for number, title in enumerate(sections)]
    links = "".join(f'<a href="#{anchor}">{title}</a>' for anchor, title in titles)
    bodies = "\n".join(
        f'<h2 id="{anchor}">{title}</h2>\n{body}'
        for (anchor, title), body in zip(titles, sections.values(), strict=True)
    )
    made = _note(f"Made with Orebox {version('orebox')} on {date.today()}.")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f"<title>{escape(name)}</title><style>{font_face(name + bodies)}{STYLE}</style></head>\n"
        f"<body><h1>{escape(name)}</h1>{made}<nav>{links}</nav>\n{bodies}\n</body></html>\n"
    )


def _heading(project: Project, node: Node) -> str:
    plan, title = project.plan, STEPS[node.name].title
    keys = {plan.key_or_none(Node(node.name, estimate)) for estimate in plan.estimates}
    if len(keys) == 1 and not (node.name == "variogram" and len(plan.estimates) > 1):
        return title
    grade = getattr(project.latest(Node("grade", node.estimate)), "name", "")
    return f"{title}: {node.estimate}" + f" ({grade})" * (grade not in node.estimate)


def _summary(project: Project, nodes: list[Node]) -> Iterator[str]:
    """The first table of each step that holds a conclusion."""
    for node in (node for name in SUMMARY for node in nodes if node.name == name):
        project.plan = project.plan.with_estimate(node.estimate)
        tables = [figure for figure in project.figures(node.name) if isinstance(figure, Table)]
        for table in [own for own in tables if own.title == STATEMENT] or tables[:1]:
            title = STATEMENT if table.title == STATEMENT else _heading(project, node)
            yield f"<h3>{escape(title)}</h3>"
            yield _table(table.frame, MOST_SUMMARY_ROWS) + _note(table.note)


def _sources(project: Project) -> pd.DataFrame:
    sources = sources_in([project.plan.shared, project.plan.estimates])
    rows = {(source.name, len(source.data), source.digest): None for source in sources}
    return pd.DataFrame(list(rows), columns=["File", "Bytes", "SHA-256"])


def _findings(findings: list[Finding]) -> str:
    rows = [
        (found.severity, found.rule, found.count, found.worded_for("window").message, found.place)
        for found in findings
    ]
    table = pd.DataFrame(rows, columns=["Kind", "Rule", "Count", "What was done", "Where"])
    ranked = table.drop_duplicates().sort_values("Kind", ascending=False, kind="stable")
    return _table(ranked, len(rows)) if rows else _note("There were none.")


def _step(project: Project, name: str, feedback: Feedback) -> Iterator[str]:
    step, node = project.step(name), project.plan.node(name)
    release = project.earlier_release(node)
    unit = getattr(project.result("tables"), "length_unit", None) or ""
    if name == "variogram" and not release:
        if figures := [_figure(own, feedback) for own in variograms(project, feedback)]:
            yield from (_settings(values_used(step.replace(domain=None), None, unit)), *figures)
        return
    yield _note(" ".join(step.own_doc.split()))
    if release:
        yield _note(f"Made by Orebox {release}, whose defaults may differ from those listed.")
    yield _settings(values_used(step, step.derived(project.result(name)), unit))
    cuts = list(section_cuts(project, name)) if name in SECTIONED and not release else []
    repeats = repeated_plots(project, name)
    for figure in project.figures(name):
        if not (cuts and isinstance(figure, HeatMap)) and not figure.title.endswith(repeats):
            yield _figure(figure, feedback)
    for cut in cuts:
        feedback.check()
        yield _picture(cut.section.title, png_of_section(cut), SECTIONED[name], "section")


def _settings(used: dict[str, str]) -> str:
    table = pd.DataFrame(used.items(), columns=["Setting", "Value"])
    return _table(table, len(table)) if used else ""


def _figure(figure: Figure, feedback: Feedback) -> str:
    feedback.check()
    if isinstance(figure, Table):
        if figure.title in NOT_PRINTED:
            return _note(f"{figure.title}: {len(figure.frame):,} rows, which can be exported.")
        tables = "".join(map(_table, _page_widths(figure.frame)))
        return f"<h3>{escape(figure.title)}</h3>{tables}{_note(figure.note)}"
    if not isinstance(figure, Chart | HeatMap):
        return ""
    return _picture(figure.title, png_of(figure), figure.note, "plot")


def _picture(title: str, png: bytes, note: str, kind: str) -> str:
    data = base64.b64encode(png).decode()
    image = f'<img alt="{escape(title)}" src="data:image/png;base64,{data}">'
    return f'<figure class="{kind}"><h3>{escape(title)}</h3>{image}{_note(note)}</figure>'


def _page_widths(frame: pd.DataFrame) -> list[pd.DataFrame]:
    """A table too wide to print, in parts that each repeat the columns which name its rows."""
    if frame.shape[1] <= MOST_COLUMNS:
        return [frame]
    keys = 1 + max((n for n in range(3) if str(frame.columns[n]).startswith("Cut-off")), default=0)
    others = np.arange(keys, frame.shape[1])
    parts = np.array_split(others, math.ceil(len(others) / (MOST_COLUMNS - keys)))
    return [frame.iloc[:, [*range(keys), *part]] for part in parts]


def _table(frame: pd.DataFrame, most_rows: int | None = None) -> str:
    """A listing too long to read is cut short; a table of results is not."""
    shown = frame.head(most_rows or (len(frame) if len(frame) <= MOST_ROWS else LISTED_ROWS))
    styles = [' class="number"' if holds_numbers(own) else "" for _, own in frame.items()]
    lines = ["<thead>", _row("th", styles, map(str, frame.columns)), "</thead>"]
    texts = [map(column_format(values), values) for _, values in shown.items()]
    lines += [_row("td", styles, row) for row in zip(*texts, strict=True)]
    cut = f"The first {len(shown):,} of {len(frame):,} rows." if len(shown) < len(frame) else ""
    return f'<div class="wide"><table>{"".join(lines)}</table></div>{_note(cut)}'


def _row(tag: str, styles: list[str], texts: Iterable[str]) -> str:
    pairs = zip(styles, texts, strict=True)
    cells = (f"<{tag}{style}>{escape(text)}</{tag}>" for style, text in pairs)
    return f"<tr>{''.join(cells)}</tr>\n"


def _note(text: str) -> str:
    text = FOR_THE_WINDOW.sub("", text)
    return f'<p class="note">{escape(text)}</p>' if text else ""
