"""Writing CSV: quick, whole or not at all, and safe to open in a spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from orebox.base.workers import Threads, started_ahead
from orebox.io.atomic import replacing

ROWS_AT_ONCE = 65_536
REPEAT_PROBES = 512

_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"\s*[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def write_csv(
    frames: pd.DataFrame | Iterable[pd.DataFrame],
    path: str | Path,
    under_header: Sequence[Sequence[str]] = (),
    threads: Threads | None = None,
) -> None:
    """Write a table, or its parts in turn, as UTF-8 with no index. A missing value is blank.

    The bytes do not depend on how the table is cut into parts.
    """
    parts = iter([frames] if isinstance(frames, pd.DataFrame) else frames)
    first, workers = next(parts), threads or Threads()
    pieces = (
        frame.iloc[start : start + ROWS_AT_ONCE]
        for frame in chain([first], parts)
        for start in range(0, len(frame), ROWS_AT_ONCE)
    )
    with replacing(path) as scratch, scratch.open("wb") as file:
        for names in (first.columns, *under_header):
            file.write(",".join(map(_field, names)).encode() + b"\n")
        with workers.serving(lambda piece, _: lines(piece), None) as submit:
            file.writelines(own.result() for own in started_ahead(submit, pieces, workers))


def lines(frame: pd.DataFrame, separator: str = ",", missing: str = "") -> pa.Buffer:
    """One or more rows as text, each number in the fewest digits that read back exactly."""
    if frame.shape[1] == 1:
        missing = missing or '""'  # or the row would be an empty line, which readers skip
    fields = [_texts(column).fill_null(missing) for _, column in frame.items()]
    fields[-1] = pc.binary_join_element_wise(fields[-1], "", "\n")
    rows = pc.binary_join_element_wise(*fields, separator)
    _, offsets, text = rows.buffers()
    return text[: int(np.frombuffer(offsets, np.int32)[len(rows)])]


def _texts(column: pd.Series) -> pa.Array:
    if column.dtype.kind not in "iuf":
        codes, distinct = pd.factorize(column)
        texts = pa.array([_field(value) for value in distinct], pa.string())
        return texts.take(pa.array(codes, mask=codes < 0))
    numbers = pa.array(column, from_pandas=True)
    if isinstance(numbers, pa.ChunkedArray):
        numbers = numbers.combine_chunks()
    # Coordinates and sizes repeat, and looking a number up is far quicker than spelling it.
    if len(pc.unique(numbers[:REPEAT_PROBES])) > REPEAT_PROBES // 2:
        return numbers.cast(pa.string())
    encoded = numbers.dictionary_encode()
    return encoded.dictionary.cast(pa.string()).take(encoded.indices)


def _field(value: object) -> str:
    """A spreadsheet takes text after an apostrophe as text, never as a formula."""
    text = str(value)
    if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
