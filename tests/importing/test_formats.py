import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from numpy.testing import assert_allclose
from openpyxl import Workbook

import orebox as ob
from orebox.base.source import Source
from orebox.io.tables import delimited, read_table, read_tables, sheet
from orebox.io.tables.numbers import parse_numbers

CLEAN = "Furo,De,Até,Cu,Rocha\nA-1,0,1.5,0.25,São\nA-1,1.5,1203.5,,BX\n001,0,2,1.125,BX\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)
ROWS = [line.split(",") for line in CLEAN.splitlines()]


def read(data, name="t.csv"):
    return read_table(Source.of(name, data if isinstance(data, bytes) else data.encode()))


def check_is_clean(table):
    assert table.names == ROWS[0]
    assert table.texts("Furo").tolist() == ["A-1", "A-1", "001"]
    assert table.texts("Rocha").tolist() == ["São", "BX", "BX"]
    assert_allclose(table.numbers("Até").values, [1.5, 1203.5, 2])
    assert_allclose(table.numbers("Cu").values, [0.25, np.nan, 1.125])


def workbook(**sheets):
    book = Workbook()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons": EUROPEAN,
    "thousands points": EUROPEAN.replace("1203", "1.203"),
    "thousands spaces": EUROPEAN.replace("1203", "1\u00a0203"),
    "thousands commas": CLEAN.replace("1203.5", '"1,203.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": " " + CLEAN.replace(",,", ",NS,").replace(",", "   "),
    "quoted": "\n".join(",".join(f'"{cell}"' for cell in row) for row in ROWS),
    "quoted and spaced": "\n".join(", ".join(f'"{cell}"' for cell in row) for row in ROWS),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Assays, all holes, final\nExported:,2024\n\n" + CLEAN,
    "padded title": "Assays;;;;\n;;;;\n" + EUROPEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "units": f"{HEADER}\n,m,m,%,\n{BODY}",
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "trailing separators": f"{HEADER}\n" + BODY.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_text_as_people_save_it(data):
    check_is_clean(read(data))


def test_rows_are_numbered_as_in_the_file():
    table = read("Title\n\nhole,from,to,Cu\nA,0,1,1\n\nA,1,2\nA,2,3,1")
    assert table.lines.tolist() == [4, 6, 7]
    assert table.notes[0].rule == "Short rows" and table.notes[0].rows.tolist() == [6]


def test_utf8_with_one_symbol_is_not_taken_for_windows_text():
    assert read("hole,dip\nA,−60\nB,≤1").numbers("dip").values.tolist() == [-60, 1]


def test_xlsx_with_a_title_and_an_offset_table():
    typed = [
        [None, a, float(b), float(c), float(d) if d else None, e] for a, b, c, d, e in ROWS[1:]
    ]
    table = read(workbook(Ensaios=[["Title"], [], [None, *ROWS[0]], *typed]), "t.xlsx")
    check_is_clean(table)
    assert (table.file, table.lines.tolist()) == ("t.xlsx [Ensaios]", [4, 5, 6])


def test_a_sheet_that_starts_lower_down_keeps_its_row_numbers():
    assert read(workbook(s=[[], [], ["x", "y"], [1, 2]]), "t.xlsx").lines.tolist() == [4]


def test_ods():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in ROWS
    )
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="s">{rows}</table:table>')
    check_is_clean(read(saved.getvalue(), "t.ods"))


def test_xls():
    book = xlwt.Workbook()
    page = book.add_sheet("s")
    page.write_merge(1, 2, 0, 0, "A-1")
    for (line, place), cell in np.ndenumerate(ROWS):
        if cell not in ("", "A-1"):
            page.write(line, place, float(cell) if line and place in (1, 2, 3) else str(cell))
    book.save(saved := io.BytesIO())
    check_is_clean(read(saved.getvalue(), "t.xls"))


def test_a_cell_merged_downward_fills_its_rows_but_not_the_row_of_units():
    book = Workbook()
    for row in [[], ["Assays"], ROWS[0], ["", "", "", "%"], *ROWS[1:]]:
        book.active.append([None, *(cell or None for cell in row)])
    for cells in ("B2:F2", "B3:B4", "C3:C4", "D3:D4", "F3:F4", "B5:B6", "F6:F7"):
        book.active.merge_cells(cells)
    book.save(saved := io.BytesIO())
    check_is_clean(table := read(saved.getvalue(), "t.xlsx"))
    assert (table.unit("Cu"), table.lines.tolist()) == ("%", [5, 6, 7])


def test_a_row_of_methods_above_the_units():
    check_is_clean(table := read(f"{HEADER}\n,,,ME-ICP41,\n,m,m,%,\n{BODY}"))
    assert table.unit("Cu") == "%"


def test_no_sheet_of_a_workbook_given_for_a_role_is_passed_over_in_silence(imported):
    book = workbook(
        Collars=[["hole", "x", "y", "z"], ["A", 0, 0, 0]],
        Surveys=[["hole", "depth", "azimuth", "dip"], ["A", 0, 90, -60]],
        Assays=[["hole", "from", "to", "Cu"], ["A", 99, 101, 1]],
        Infill=[["hole", "from", "to", "Cu"], ["A", 0, 2, 3]],
    )
    both = dict.fromkeys(("collar", "assay"), Source.of("book.xlsx", book))
    tables = imported(**both)
    assert tables.rows()["x"].tolist() == [50]
    assert [finding.file for finding in tables.found("Table not used")] == ["book.xlsx [Infill]"]
    assert imported(**both, roles={"Infill": "assay"}).rows()["Cu"].tolist() == [3, 1]


def test_parquet():
    check_is_clean(read(pd.read_csv(io.StringIO(CLEAN)).to_parquet(), "t.parquet"))


def test_geoeas():
    table = read("A title, with a comma\n3 10 10 1\nX in m\nY\nV\n1\t2  3.\n 4 5 1E31\n", "t.dat")
    assert (table.names, table.lines.tolist()) == (["X in m", "Y", "V"], [6, 7])
    assert table.numbers("V").values.tolist() == [3, 1e31]


def test_tables_on_separate_sheets(imported):
    book = workbook(
        Notes=[["Logged in 2024"]],
        One=[["hole", "from", "to", "Cu"], [7, 0, 2, 0.5]],
        Two=[["hole", "x", "y", "z"], ["7", 1, 2, 3]],
    )
    source = Source.of("book.xlsx", book)
    for tables in ({"files": [source]}, {"collar": source, "assay": source}):
        assert imported(**tables).rows().to_numpy().tolist() == [["7", 0, 2, 1, 2, 2, 0.5]]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1.5D+02", 150),
        ("(3)", -3),
        ("3-", -3),
        ("１２", 12),
        ("'5", 5),
        ("2 %", 2),
        ("1'250.5", 1250.5),
    ],
)
def test_spellings_of_numbers(cell, value):
    assert parse_numbers(pa.array([cell])).values.tolist() == [value]


@pytest.mark.parametrize("cell", ["1-2", "1.2.3", "2024-03-01", "12A", "1e999", "5 7", "(3"])
def test_near_numbers_are_not_numbers(cell):
    assert np.isnan(parse_numbers(pa.array([cell])).values[0])


def test_an_ambiguous_comma_is_asked_about():
    table = read("x\ty\n5\t1,250\n")
    with pytest.raises(ob.InputError, match=r"(?s)row 2, column 'y'.*decimal="):
        table.numbers("y")
    assert [table.with_decimal(mark).numbers("y").values[0] for mark in ".,"] == [1250, 1.25]


def test_two_columns_with_decimal_commas():
    table = read("x;y\n" + "435000,5;5428000,25\n" * 5)
    assert table.complete(["x", "y"])[0].tolist() == [435000.5, 5428000.25]


def test_points_stay_decimal_in_a_table_that_mixes_marks():
    assert read("x;z;Cu\n100.5;350.125;0,5\n").numbers("z").values[0] == 350.125


def test_cells_in_different_units_are_refused():
    with pytest.raises(ob.InputError, match="one unit"):
        read("x,Cu\n1,2 %\n2,300 ppm").numbers("Cu")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\n \n,,\n", "is empty"),
        (bytes(range(256)) * 2 + bytes(100), "not a table"),
        (b"PK\x03\x04broken", "not a readable workbook"),
        (b"\xd0\xcf\x11\xe0broken", "not a readable workbook"),
        (b"PAR1broken", "not a readable Parquet"),
        (b"hole,from,to,Cu\nA,0,1,1\nA,1,2,0,5\nA,2,3,1", "row 3: there are more cells"),
        (b'hole,from,to,note\nA,0,1,"open\nA,1,2,b\nA,2,3,c\n', "row 2: a quotation mark"),
        (b'hole,from,to,Cu\nA,0,1,1\n"A,1,2,1\nA,2,3,1\nA,3,4,1\n', "row 3: a quotation mark"),
    ],
)
def test_unreadable_files_name_the_cause(data, cause):
    with pytest.raises(ob.InputError, match=cause):
        read_tables(Source.of("t.csv", data))


def test_limits(monkeypatch):
    book = Workbook()
    book.active["A1"], book.active["XFD1048576"] = "hole", "stray"
    book.save(saved := io.BytesIO())
    with pytest.raises(ob.InputError, match="XFD1048576"):
        read(saved.getvalue(), "t.xlsx")
    monkeypatch.setattr(sheet, "MOST_ROWS", 3)
    assert len(read(CLEAN)) == 3
    monkeypatch.setattr(sheet, "MOST_ROWS", 2)
    with pytest.raises(ob.InputError, match=r"has 3 rows.*may have 2 rows"):
        read(CLEAN)


def test_blocks_read_side_by_side_keep_their_row_numbers(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 50)
    rows = [f"A,{n},1" if n % 7 else f"A,{n}" if n % 2 else "" for n in range(2, 90)]
    table = read("\r\n".join(["hole,depth,Cu", *rows]))
    assert table.numbers("depth").values.tolist() == table.lines.tolist()
    assert table.notes[0].rows.tolist() == list(range(7, 90, 14))
