"""IREDES files: a log of one hole or of part of one (DRMWD), or where holes lie (DRPQual)."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any
from xml.parsers import expat

import numpy as np
import pandas as pd
import pyarrow as pa

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.source import Source
from orebox.io.tables import TextTable
from orebox.io.tables.header import distinct_names
from orebox.io.tables.sheet import MOST_COLUMNS, check_size

CHUNK_BYTES = 500_000
HEADINGS = {"mwdholeid": "Hole", "planidref": "Plan", "eqpserno": "Rig"}
COLLAR, TOE = ["x", "y", "z"], ["toe x", "toe y", "toe z"]


@dataclass
class _Log:
    """What has been read so far. Elements go by their names alone, whatever their namespace."""

    root: str = ""
    heading: dict[str, str] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    depths: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    elements: list[tuple[str, str]] = field(default_factory=list)

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.root = self.root or _bare(name)
        self.attributes = attributes
        self.text.clear()

    def end(self, name: str, line: int) -> None:
        name, text = _bare(name), "".join(self.text).strip()
        self.text.clear()
        if self.root == "drpqual":
            self.elements.append((name, text))
        if name == "val" or (name == "samples" and "DepthTag" in self.attributes):
            self.rows.append(text)
            self.depths.append(self.attributes.get("DepthTag", ""))
            self.lines.append(line)
        elif name == "parameter":
            self.names.append(self.attributes.get("Full") or text)
            self.units.append(self.attributes.get("Unit", ""))
        elif name in HEADINGS and text:
            self.heading.setdefault(HEADINGS[name], text)


def is_xml(source: Source) -> bool:
    return source.suffix == ".xml" or source.data.startswith((b"<?xml", b"\xef\xbb\xbf<?xml"))


def read_iredes(
    source: Source, feedback: Feedback | None = None
) -> TextTable | pd.DataFrame | None:
    """A log's samples, a quality report's holes, or `None` for XML of another kind."""
    log = _parsed(source, feedback or Feedback())
    if log.root == "drpqual":
        return _holes(log, source.name)
    return _samples(log, source.name) if log.root == "drmwd" else None


def _samples(log: _Log, file: str) -> TextTable:
    """With their hole, plan and rig."""
    check_size(file, len(log.rows), len(log.names))
    cells = {name: [text] * len(log.rows) for name, text in log.heading.items()}
    if any(log.depths):
        cells["Depth"] = log.depths
    places = _with_values(log, file)[:MOST_COLUMNS]
    names = distinct_names([*cells, *(log.names[place] for place in places)])[len(cells) :]
    rows = [_values(text, len(places)) for text in log.rows]
    short = np.array([len(row) < len(places) for row in rows], bool)
    # Which value a short sample lacks is unknown, so only its first, the depth, is kept.
    for at, name in enumerate(names):
        cells[name] = [
            row[at] if at < (len(row[:1]) if cut else len(row)) else ""
            for row, cut in zip(rows, short, strict=True)
        ]
    lines = np.array(log.lines, int)
    # Rigs end each sample with a zero for options that they do not list.
    long = np.array([any(one.strip("0.,") for one in row[len(places) :]) for row in rows], bool)
    fewer = "They have fewer values than the file has parameters, so their channels are blank."
    more = (
        "They have more values than the file has parameters, and the last are ignored. If the "
        "unlisted parameter is not the last, the channels after it are wrong: add it to the list."
    )
    return TextTable(
        file,
        PurePath(file).stem,
        {name: pa.array(column, pa.string()) for name, column in cells.items()},
        lines,
        {name: log.units[place] for name, place in zip(names, places, strict=True)},
        (
            Finding("Short samples", fewer, "warning", int(short.sum()), file, lines[short]),
            Finding("Surplus values", more, "warning", int(long.sum()), file, lines[long]),
        ),
        usual_decimal=".",
    )


def _values(text: str, count: int) -> list[str]:
    """Two spaces stand round a blank value, if only that makes up the count."""
    values = text.split()
    return slots if len(values) < count and len(slots := text.split(" ")) == count else values


def _with_values(log: _Log, file: str) -> list[int]:
    """The parameters that the samples' values belong to.

    A rig may list the time or depth, yet write it beside the values; or list options that it
    never writes.
    """
    names, places = [name.lower() for name in log.names], list(range(len(log.names)))
    some = log.rows[:: 1 + len(log.rows) // 100]
    # Zeros at the end of every sample are an option's values, so another parameter lacks its own.
    has_option = all(text.split()[-1:] == ["0"] for text in some)
    for unwritten in (
        lambda name: "time" in name or name in ("tistamp", "tt"),
        lambda name: any(log.depths) and name in ("depthtag", "lengthtag", "dt", "lt"),
        lambda name: not name or ("option" in name and not has_option),
        None,
    ):
        counts = [len(_values(text, len(places))) for text in some]
        if (usual := max(set(counts), key=counts.count, default=len(places))) >= len(places):
            return places
        if unwritten:
            places = [place for place in places if not unwritten(names[place])]
    raise InputError(
        f"{file} lists {len(places)} parameters, but its samples have {usual} values, so it is "
        "unclear which is which. Delete the parameters that were not logged from its list, or "
        "export it from the rig again."
    )


def _holes(log: _Log, file: str) -> pd.DataFrame:
    """Each hole's plan, name, collar and toe, whether it was drilled, and when that was reported.

    The points are in the plan's own frame, which the matrix takes to the mine's. In a left-handed
    system the mine's x is north.
    """
    first = dict(reversed([element for element in log.elements if element[1]]))
    hole: dict[str, Any] = {}
    matrix, holes, point = [], [], []
    try:
        for name, text in log.elements:
            if name in ("x", "y", "z", "pointx", "pointy", "pointz"):
                point.append(float(text))
            elif name in ("holeid", "hstatus"):
                hole[name] = text
            elif name == "holequalitydata":
                drilled = hole.get("hstatus", "").lower() != "undrilled"
                holes.append((hole["holeid"], drilled, *hole["startpoint"], *hole["endpoint"]))
                hole = {}
            elif name != "w":
                matrix += [point] * (name == "col")
                hole[name], point = point, []
        columns = np.array(matrix[:4] or np.eye(4, 3)).reshape(4, 3)
        table = pd.DataFrame(holes, columns=["hole", "drilled", *COLLAR, *TOE])
    except KeyError, ValueError:
        raise InputError(
            f"{file}: a hole lacks its id, start point or end point, or the matrix is incomplete. "
            "Export it from the rig again, or leave it out."
        ) from None
    order = [1, 0, 2] if first.get("csystype", "").upper().startswith("L") else [0, 1, 2]
    for end in (COLLAR, TOE):
        table[end] = (table[end].to_numpy(float) @ columns[:3] + columns[3])[:, order]
    return table.assign(
        plan=log.heading.get("Plan", ""), reported=first.get("filecreatedate", ""), file=file
    )


def _parsed(source: Source, feedback: Feedback) -> _Log:
    log, parser = _Log(), expat.ParserCreate()

    def refuse(*_: object) -> None:
        raise InputError(
            f"{source.name}, line {parser.CurrentLineNumber}: it has a DOCTYPE, which can declare "
            "entities. IREDES files have none, so it was not read. Export it from the rig again."
        )

    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler = log.start
    parser.CharacterDataHandler = log.text.append
    parser.EndElementHandler = lambda name: log.end(name, parser.CurrentLineNumber)
    data = source.data.lstrip(b" \t\r\n")
    try:
        for start in range(0, len(data), CHUNK_BYTES):
            feedback.check()
            parser.Parse(data[start : start + CHUNK_BYTES], False)
        parser.Parse(b"", True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(
            f"{source.name} is not well-formed XML ({error}). It may have been cut short: export "
            "it from the rig again, or leave it out."
        ) from None
    return log


def _bare(name: str) -> str:
    return name.rpartition(":")[2].lower()
