"""Writing a table as Parquet or Geo-EAS, part by part, or as a workbook."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

import pandas as pd
import pyarrow as pa
lazy import pyarrow.parquet as pq

from orebox.base.errors import InputError
from orebox.io.atomic import replacing
from orebox.io.writers.csv import lines

ROW_GROUP = 500_000
GEOEAS_MISSING = "-999"
SHEET_ROWS, SHEET_NAME_LETTERS = 1_048_576, 31


def write_parquet(frames: Iterable[pd.DataFrame], path: str | Path) -> None:

    groups = _row_groups(frames)
    first = next(groups)
    # A dictionary for every column would take most of the time, and save little.
    texts = [field.name for field in first.schema if pa.types.is_dictionary(field.type)]
    with (
        replacing(path) as scratch,
        pq.ParquetWriter(scratch, first.schema, compression="zstd", use_dictionary=texts) as writer,
    ):
        for group in chain([first], groups):
            writer.write_table(group)


def _row_groups(frames: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    waiting, rows = [], 0
    for frame in frames:
        waiting.append(pa.Table.from_pandas(frame, preserve_index=False, nthreads=1))
        if (rows := rows + len(frame)) >= ROW_GROUP:
            yield pa.concat_tables(waiting)
            waiting, rows = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


def write_geoeas(runs: Iterable[tuple[int, pd.DataFrame]], path: str | Path, title: str) -> None:
    """Each run of rows comes with its rank in the file, and waits on disk for its turn.

    The format has only numbers, so a category is written as its number, counted from 1.
    """
    header, spans = list[str](), []
    with (
        replacing(path) as scratch,
        scratch.open("wb") as file,
        TemporaryFile(dir=scratch.parent) as waiting,
    ):
        for rank, frame in runs:
            header = [title, str(frame.shape[1]), *frame.columns]
            numbers = {
                name: (column.cat.codes + 1.0).where(column.notna())
                for name, column in frame.select_dtypes("category").items()
            }
            text = lines(frame.assign(**numbers), " ", GEOEAS_MISSING)
            spans.append((rank, waiting.tell(), waiting.write(text)))
        file.write("".join(" ".join(line.split()) + "\n" for line in header).encode())
        for _, start, size in sorted(spans):
            waiting.seek(start)
            file.write(waiting.read(size))


def write_workbook(
    tables: dict[str, pd.DataFrame], path: str | Path, notes: dict[str, str] | None = None
) -> None:
    """A sheet for each table, with any note below. Text stays text, whatever it starts with."""
    if (rows := max(map(len, tables.values()))) >= SHEET_ROWS:
        raise InputError(f"A sheet cannot hold {rows:,} rows. End the file's name with .csv.")
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with (
        replacing(path) as scratch,
        scratch.open("wb") as file,
        pd.ExcelWriter(file, "xlsxwriter", engine_kwargs={"options": options}) as book,
    ):
        for number, (title, frame) in enumerate(tables.items(), 1):
            name = re.sub(r"[][:*?/\\']", " ", f"{number} {title}")[:SHEET_NAME_LETTERS]
            frame.to_excel(book, sheet_name=name, index=False, freeze_panes=(1, 0))
            book.sheets[name].autofit()
            if note := (notes or {}).get(title):
                book.sheets[name].write_string(len(frame) + 2, 0, note)
