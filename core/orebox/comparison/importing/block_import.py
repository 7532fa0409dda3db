"""The step that reads another package's block model."""

import re
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table
from orebox.base.findings import Finding
from orebox.base.mentions import mention
from orebox.base.question import Question
from orebox.base.record import Record
from orebox.base.settings import REQUIRED, Lengths, setting
from orebox.base.shapes import Shape
from orebox.base.source import Source
from orebox.base.step import Step
from orebox.comparison.importing.block_file import BlockFile, read_block_file
from orebox.comparison.importing.columns import Columns, as_classes
from orebox.comparison.importing.lattice import place
from orebox.comparison.layers import DIFFERENCES, MODELS
from orebox.comparison.overlay import apart, meet
from orebox.comparison.reported import GROUP
from orebox.drillholes.database import Database
from orebox.grid.grid import times
from orebox.io.names import listed
from orebox.resource.classes import UNCLASSIFIED
from orebox.resource.density import HEAVIEST, LIGHTEST, Density
from orebox.resource.reporting.units import GradeUnit
from orebox.resource.resource import MOST_PIECES, Resource
from orebox.simulation.confidence import CLASSES

NO_DOMAIN = "No domain"
NO_COLUMN = "none"
OVERFULL = 1.01


class ImportedModel(Record):
    """`headers` are the file's columns, and the units those that it states."""

    name: str
    resource: Resource
    length_unit: str | None
    grade_units: dict[str, str]
    headers: tuple[str, ...]

    @property
    def grades(self) -> tuple[str, ...]:
        return tuple(self.resource.grades)

    @property
    def codes(self) -> list[str]:
        return self.resource.codes

    @property
    def synonyms(self) -> dict[str, tuple[str, float]]:
        return {}

    @property
    def optional_headers(self) -> tuple[str, ...]:
        return NO_COLUMN, *self.headers

    def away_from(self, tables: Database) -> InputError | None:
        """What to say if the blocks lie nowhere near these holes."""
        parts = [own[[*"xyz"]] for own in (tables.collars, tables.points) if own is not None]
        holes, blocks = np.vstack(parts).astype(float), self.resource.centres()
        if len(holes) and not meet(holes[:, :2], blocks[:, :2]):
            return apart(("The drilling", self.name), (holes, blocks))
        return None


def _column(role: str, help: str) -> Any:
    title, flag = f"{role.title()} column", f"{role}-column"
    help = f"{help} Choose {NO_COLUMN} to use no column."
    return setting(None, title, help, choices="imported.optional_headers", flag=flag)


class BlockImport(Step[ImportedModel]):
    """Read a block model from another package, to view, report and compare it.

    The file is a table with a row for each block or sub-block: its centroid, its sides and its
    grades. The layouts of Datamine, Leapfrog and Vulcan are known, and so are Orebox's exports.
    """

    name = "imported"
    title = "Import a block model"
    group = GROUP

    file: Source = setting(
        REQUIRED,
        "Block model",
        "CSV or other text, Parquet, Geo-EAS, a workbook or a Datamine file.",
        flag="block-model",
    )
    grades: tuple[str, ...] = setting(
        (),
        "Grades",
        "With none chosen, the columns that are named after a metal or have a grade's unit.",
        choices="imported.headers",
        flag="model-grades",
    )
    density_column: str | None = _column("density", "In tonnes per cubic metre.")
    domain_column: str | None = _column("domain", "Tonnes are also reported by this code.")
    class_column: str | None = _column("class", "The resource class.")
    proportion_column: str | None = _column(
        "proportion", "The part of each block that counts, from 0 to 1 or as a percentage."
    )
    class_codes: dict[str, str] = setting(
        {},
        "Class codes",
        "The class that each code stands for, as in 1=Measured.",
        suggest_values=CLASSES,
    )
    missing_density: Density | None = setting(
        None, "Density where missing", "For blocks that have a grade but no density.", blank="None"
    )
    size: Lengths | None = setting(
        None,
        "Block size",
        "For a file with no sizes. Automatic: the spacing of the centroids.",
        unit="length",
        parts=("X", "Y", "Z"),
        advanced=True,
        flag="model-block-size",
    )
    decimal: Literal["point", "comma"] | None = setting(
        None, "Decimal mark", "If the file leaves it unclear.", advanced=True, flag="model-decimal"
    )

    @classmethod
    def doc_example(cls) -> list[str]:
        return [
            'ob.export_blocks(ob.demo_project(), "blocks.csv")',
            'result = ob.Project(ob.BlockImport(file="blocks.csv")).run("imported")',
        ]

    def run(self, feedback: Feedback) -> ImportedModel:
        try:
            return self._model(feedback)
        except Question as question:
            raise InputError(f"{question.cause} Give {mention('imported.decimal')}.") from None

    def _model(self, feedback: Feedback) -> ImportedModel:
        read = read_block_file(self.file, self.size, self.decimal, feedback)
        columns = read.columns
        roles = self._roles(columns)
        units = self._grades(read, roles)
        own = {name: columns.find(f"{name}_proportion") for name in units}
        proportions = {name: column for name, column in own.items() if column}
        table = self._table(columns, list(units), roles, list(proportions.values()))
        divided = len(table) > len(columns.rows)
        graded = table[list(units)].notna().any(axis=1)
        message = f"These blocks have no {listed(units)}, and were left out."
        columns.note(
            ~graded.to_numpy()[: len(columns.rows)], "Blocks with no grade", message, "note"
        )
        if not graded.any():
            raise InputError(f"No block in {self.file.name} has a value of {listed(units)}.")
        table = table[graded]
        blocks = table.index.to_numpy()
        grid, rows, cells, boxes = place(read.grid, read.places[blocks], read.sizes[blocks])
        resource = Resource(
            grid,
            cells,
            table.iloc[rows].reset_index(drop=True),
            divided,
            {name: name for name in units},
            dict.fromkeys(units, self.file.name),
            roles,
            proportions=proportions,
            boxes=boxes,
        )
        _check_overlaps(resource, columns, blocks[rows])
        stated = {name: unit for name, unit in units.items() if unit}
        return ImportedModel(
            self.file.name, resource, read.length_unit, stated, tuple(columns.names)
        )

    def _roles(self, columns: Columns) -> dict[str, str]:
        roles = columns.roles()
        for role in ("density", "domain", "class", "proportion"):
            if (given := getattr(self, f"{role}_column")) == NO_COLUMN:
                roles.pop(role, None)
            elif given:
                roles[role] = columns.named(given)
        return roles

    def _grades(self, read: BlockFile, roles: dict[str, str]) -> dict[str, str | None]:
        """Each with its unit, if the file states one."""
        columns = read.columns
        stated = {name: unit for own, unit in read.grades.items() if (name := columns.find(own))}
        names = [*map(columns.named, self.grades)] or [*stated]
        names = names or [
            name
            for name in columns.grades([*roles.values()])
            if not _is_later_piece(name, columns, roles)
        ]
        if not names:
            raise InputError(f"{self.file.name} has no column of grades, only of positions.")
        if taken := set(names) & set(roles.values()):
            raise InputError(f"'{taken.pop()}' has another use, so it cannot be a grade too.")
        known = get_args(GradeUnit)
        units = {name: columns.table.unit(name) for name in names}
        return {
            name: stated.get(name) or (unit if unit in known else None)
            for name, unit in units.items()
        }

    def _table(
        self, columns: Columns, grades: list[str], roles: dict[str, str], proportions: list[str]
    ) -> pd.DataFrame:
        """A row for each block, and then for each smaller piece, indexed by its block."""
        readers: dict[str, Any] = dict.fromkeys(grades, columns.grade)
        readers |= dict.fromkeys(proportions, columns.numbers)
        by_role = {
            "domain": lambda name: columns.labels(name, NO_DOMAIN),
            "class": lambda name: as_classes(columns.labels(name, UNCLASSIFIED), self.class_codes),
            "proportion": lambda name: _proportions(columns, name),
            "density": columns.numbers,
        }
        readers |= {name: by_role[role] for role, name in roles.items()}
        first = {name: read(name) for name, read in readers.items()}
        for name in columns.names:
            if name not in first and not _is_later_piece(name, columns, roles):
                coded = any(columns.find(own) == name for own in columns.codes)
                numeric = columns.is_numeric(name) and not coded
                first[name] = columns.numbers(name) if numeric else columns.labels(name)
        pieces = [pd.DataFrame(first)]
        for rank in range(2, MOST_PIECES + 1):
            if "proportion" in roles and f"{roles['proportion']}_{rank}" in columns.names:
                later = {name: f"{name}_{rank}" for name in readers}
                piece = pd.DataFrame(
                    {
                        name: readers[name](own)
                        for name, own in later.items()
                        if own in columns.names
                    }
                )
                pieces.append(piece[piece[roles["proportion"]] > 0])
        table = pd.concat(pieces)
        graded = table[grades].notna().any(axis=1).to_numpy()
        for role in {"domain", "class"} & roles.keys():
            used = table.loc[graded, roles[role]].dropna().unique().tolist()
            # As in our own models. A lone class would get no row of its own.
            used += [UNCLASSIFIED] * (role == "class")
            order = [own for own in CLASSES if own in used] + sorted(set(used) - set(CLASSES))
            labels = table[roles[role]].astype("category").cat.set_categories(order)
            table[roles[role]] = labels
        if name := roles.get("density", ""):
            table[name] = self._densities(columns, table[name], graded)
        if (name := roles.get("class", "")) and not table[name].isin(CLASSES).any():
            message = (
                f"No code in {name} is {listed(CLASSES)}, so nothing is reported as a resource. "
                f"See {mention('imported.class_codes')}."
            )
            columns.feedback.report(Finding("Classes not named", message, "warning"))
        return table

    def _densities(self, columns: Columns, given: pd.Series, graded: Any) -> pd.Series:
        def blocks(where: pd.Series) -> Any:
            return np.isin(np.arange(len(columns.rows)), given.index[where & graded])

        if given[given > 0].median() > 1000 * LIGHTEST:
            given = given / 1000
            columns.feedback.report(Finding("Density unit", f"{given.name} was read as kg/m³."))
        absent = ~(given > 0)
        if self.missing_density:
            message = f"These blocks have no {given.name}, and take {self.missing_density:g} t/m³."
            columns.note(blocks(absent), "Missing densities", message, "note")
            given = given.mask(absent, self.missing_density)
        remedy = f"Give {mention('imported.missing_density')}."
        columns.refuse(blocks(~(given >= 0)), f"there is a grade but no {given.name}. {remedy}")
        columns.note(blocks(given == 0), "Zero density", f"These blocks have no tonnes. {remedy}")
        columns.refuse(
            blocks((given > 0) & ~given.between(LIGHTEST, HEAVIEST)),
            f"{given.name} is not a density in tonnes per cubic metre. Convert it, or give "
            f"{mention('imported.density_column', NO_COLUMN)}.",
        )
        return given

    def derived(self, result: ImportedModel) -> dict[str, Any]:
        roles = {f"{role}_column": name for role, name in result.resource.roles.items()}
        return roles | {
            "grades": result.grades,
            "size": getattr(result.resource.grid, "size", None),
        }

    def figures(self, result: ImportedModel) -> list[Figure]:
        model: Any = result.resource
        uses = dict.fromkeys(model.grades, "Grade") | {v: k.title() for k, v in model.roles.items()}
        rows = [
            (name, uses.get(name, "Shown only"), result.grade_units.get(name, ""), own.count())
            + ((np.nan,) * 2 if own.dtype == "category" else (own.min(), own.max()))
            for name, own in model.table.items()
        ]
        table = pd.DataFrame(
            rows, columns=["Column", "Use", "Unit", "Blocks", "Minimum", "Maximum"]
        )
        grid = model.grid
        note = (
            f"{len(model):,} {'sub-blocks in parents' if grid.is_split else 'blocks'} of "
            f"{times(grid.size)}, on a grid from {', '.join(f'{v:.10g}' for v in grid.corner)}"
            + f", turned {grid.rotation:g}°" * bool(grid.rotation)
            + "."
        )
        return [Table("Columns of the imported model", table, note)]

    def shapes(self, result: ImportedModel) -> list[Shape]:
        model = result.resource
        look: dict[str, Any] = {
            "colour_by": result.grades[0],
            "covers": (*MODELS[:-1], *DIFFERENCES[:3]),
        }
        return [
            model.shape(model.table, model.column("proportion"), name="Imported blocks", **look)
        ]


def _is_later_piece(name: str, columns: Columns, roles: dict[str, str]) -> bool:
    """Our exports put a divided block's smaller pieces in columns that end in _2, _3 and _4."""
    found = re.fullmatch(r"(.+)_([2-4])", name)
    return bool(found and {found[1], f"{roles.get('proportion')}_{found[2]}"} <= {*columns.names})


def _proportions(columns: Columns, name: str) -> Any:
    values = np.nan_to_num(columns.numbers(name))
    columns.refuse((values < 0) | (values > 100 * OVERFULL), f"{name} is not a part of a block.")
    if values.max() > OVERFULL:
        columns.feedback.report(Finding("Proportions", f"{name} was read as a percentage."))
        return values / 100
    return values


def _check_overlaps(model: Resource, columns: Columns, blocks: Any) -> None:
    """Ground that is listed twice would be counted twice."""
    shares = np.max([model.shares(name) for name in model.grades], axis=0)
    overfull = pd.Series(shares).groupby(model.cells).transform("sum").to_numpy() > OVERFULL
    if model.boxes is not None:
        overfull |= pd.DataFrame(np.c_[model.cells, model.boxes.reshape(-1, 6)]).duplicated(
            keep=False
        )
    columns.refuse(
        np.isin(np.arange(len(columns.rows)), blocks[overfull]),
        "these blocks overlap, so their ground would count twice. Remove repeated rows, and give "
        "sub-blocks their sides in columns dx, dy and dz.",
    )
