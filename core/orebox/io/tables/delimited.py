"""Text tables with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.source import Source
from orebox.io.tables.sheet import Sheet, check_size, columns_of
from orebox.io.tables.submission import separator_and_width
from orebox.io.text import decoded

SEPARATORS = "\t;|, "
SAMPLE_BYTES = 200_000
BLOCK_BYTES = 2_000_000


def utf8(source: Source, encoding: str | None) -> bytes:
    text = source.data if source.data.isascii() else decoded(source.data, encoding).encode()
    if text[:SAMPLE_BYTES].count(b"\0") * 50 > len(text[:SAMPLE_BYTES]):
        raise InputError(f"{source.name} is not a table. Save it as CSV (UTF-8) or as a workbook.")
    return text


def read_delimited(file: str, text: bytes, feedback: Feedback) -> Sheet:
    lines = text[:SAMPLE_BYTES].decode(errors="ignore").splitlines()[:200]
    separator = max(SEPARATORS, key=lambda mark: _regularity(lines, mark))
    usual = separator, _usual_width(lines, separator)[0]
    separator, width = separator_and_width(text[:SAMPLE_BYTES]) or usual
    sheet = split_cells(file, text, separator, width, feedback)
    return replace(sheet, decimal="," if separator == ";" else None)


def split_cells(file: str, text: bytes, separator: str, width: int, feedback: Feedback) -> Sheet:
    """Arrow reads the rows of the usual width, and hands us the few others."""
    line_count = _count(text, b"\n") or _count(text, b"\r")
    check_size(file, line_count - 1, width)
    if separator == " ":
        text = _replaced(_replaced(text, r"[ \t]+", " "), r"(?m)^ | (\r|$)", r"\1")
    elif f'{separator} "'.encode() in text[:SAMPLE_BYTES]:
        text = _replaced(text, f'([{separator}]) +"', r'\1"')
    batches: list[pa.RecordBatch] = []
    odd: dict[int, list[str]] = {}
    quoted, rows = b'"' in text, 0
    try:
        parts = feedback.map(partial(_split, separator, width, quoted), _blocks(text, quoted))
        for more, more_odd in parts:
            odd |= {rows + number: cells for number, cells in more_odd.items()}
            rows += sum(map(len, more)) + len(more_odd)
            batches += more
    except pa.ArrowException as error:
        raise InputError(
            f"{file} cannot be split into rows. Look for a quotation mark that is never closed."
        ) from error
    table = pa.Table.from_batches(batches, _schema(width))
    columns = feedback.part(1, 1).map(lambda column, _: column.combine_chunks(), table.columns)
    sheet = _with_odd_rows(file, list(columns), odd)
    if quoted and rows <= line_count:
        _check_quotes(file, sheet, separator, width)
    return sheet


def _count(text: bytes, letter: bytes) -> int:
    """Several times as quick as `bytes.count`."""
    codes, starts = np.frombuffer(text, np.uint8), range(0, len(text), SAMPLE_BYTES)
    parts = (codes[at : at + SAMPLE_BYTES] for at in starts)
    return sum(int(np.count_nonzero(part == ord(letter))) for part in parts)


def _blocks(text: bytes, quoted: bool) -> list[pa.Buffer]:
    """Parts to read side by side. Within quotation marks, a line's end need not be a row's."""
    whole = pa.py_buffer(text if text.endswith((b"\n", b"\r")) else text + b"\n")
    marks = () if quoted else range(BLOCK_BYTES, len(text), BLOCK_BYTES)
    cuts = sorted({0, len(whole), *(text.find(b"\n", mark) + 1 for mark in marks)})
    return [whole[start:end] for start, end in pairwise(cuts)]


def _schema(width: int) -> pa.Schema:
    return pa.schema([(str(place), pa.string()) for place in range(width)])


def _split(
    separator: str, width: int, quoted: bool, block: pa.Buffer, feedback: Feedback
) -> tuple[list[pa.RecordBatch], dict[int, list[str]]]:
    """The rows of the usual width, and the others by their numbers."""
    odd: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number] = _cells(row.text, separator)
        return "skip"

    schema, batches = _schema(width), []
    for batch in arrow_csv.open_csv(
        pa.BufferReader(block),
        arrow_csv.ReadOptions(
            use_threads=False, block_size=2 * BLOCK_BYTES, column_names=schema.names
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=schema, check_utf8=False),
    ):
        feedback.check()
        batches.append(batch)
    return batches, odd


def _with_odd_rows(file: str, columns: list[pa.Array], odd: dict[int, list[str]]) -> Sheet:
    regular = len(columns[0])
    lines = np.arange(1, regular + len(odd) + 1, dtype=np.int32)
    widths = np.full(len(lines), len(columns), np.int32)
    if not odd:
        return Sheet(columns, lines, widths=widths)
    places = np.array(list(odd)) - 1
    widths[places] = [len(cells) for cells in odd.values()]
    check_size(file, len(lines) - 1, int(widths.max()))
    order = np.argsort(np.concatenate([np.delete(lines - 1, places), places]), kind="stable")
    extra = columns_of(list(odd.values()))
    width = max(len(columns), len(extra))
    columns += [pa.repeat("", regular)] * (width - len(columns))
    extra += [pa.repeat("", len(odd))] * (width - len(extra))
    merged = [pa.concat_arrays(pair).take(order) for pair in zip(columns, extra, strict=True)]
    return Sheet(merged, lines, widths=widths)


def _check_quotes(file: str, sheet: Sheet, separator: str, width: int) -> None:
    """A quotation mark left open swallows whole rows into one cell."""
    mark = re.escape(separator) if separator == "|" else separator
    swallowed = rf"[\r\n]([^\r\n{mark}]*{mark}){{{min(max(width - 1, 2), 500)}}}"
    for column in sheet.columns:
        if (row := pc.index(pc.match_substring_regex(column, swallowed), True).as_py()) >= 0:
            raise InputError(
                f"{file}, row {sheet.lines[row]}: a quotation mark is opened and not closed, "
                "which hides the rows after it. Close it or remove it."
            )


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _usual_width(lines: list[str], separator: str) -> tuple[int, int]:
    """The commonest number of cells in the lines that have several, and how many have it."""
    widths = Counter(len(_cells(line, separator)) for line in lines)
    several = [(count, width) for width, count in widths.items() if width > 1]
    count, width = max(several, default=(0, 1))
    return width, count


def _regularity(lines: list[str], separator: str) -> tuple[bool, float]:
    """A separator gives many lines of one width, and leaves no stronger one inside its cells."""
    width, count = _usual_width([line for line in lines if separator in line], separator)
    filled = [line for line in lines if line.strip()]
    split = sum(separator in line.strip(" ") for line in filled)
    if separator == " ":
        return 2 * count > len(filled), 0.3 * count
    # Decimal commas and commas in remarks are common; stray tabs and semicolons are not.
    weight = 0.7 if separator == "," else 1.0
    stray = width < 3 and count < len(filled)
    return 2 * split > len(filled), weight * (count + split) / 2 * (0.5 if stray else 1)


def _replaced(text: bytes, pattern: str, replacement: str) -> bytes:
    whole = pa.array([text], pa.large_binary())
    return pc.replace_substring_regex(whole, pattern, replacement)[0].as_py()
