"""A user's file, held by content, so that a project does not change when the file does."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import Any, ClassVar

from pydantic import Field, ValidationInfo, model_serializer, model_validator

from orebox.base.errors import InputError
from orebox.base.settings import Settings, settings_in

MOST_BYTES = 2_000_000_000

# How the names of a format's two files end: Surpac's, Datamine's, and a TIFF with its position.
_PAIRED_ENDINGS = [
    (".dtm", ".str"),
    *((f"tr{suffix}", f"pt{suffix}") for suffix in (".dm", ".csv", ".txt", ".xlsx")),
    ("triangles.csv", "points.csv"),
    (".tif", ".tfw"),
    (".tiff", ".tfw"),
]
_BLOCK_TABLES = ".csv", ".txt", ".parquet", ".pq", ".dat", ".gslib", ".eas"


class Source(Settings):
    """A settings field of this type accepts a path, and reads the file there and then.

    Where a format needs two files, the one that lies beside it is read too, as its `partner`. So
    is the `definition` beside a table that may be one of our exports.
    """

    blank: ClassVar[str] = "No file"

    path: str
    digest: str
    data: bytes = Field(exclude=True, repr=False)
    partner: Source | None = None
    definition: Source | None = None

    @classmethod
    def read(cls, path: str | Path) -> Source:
        source = cls._read_one(path)
        beside = {"partner": partner_of(Path(path)), "definition": definition_of(Path(path))}
        return source.replace(**{name: cls._read_one(own) for name, own in beside.items() if own})

    @classmethod
    def _read_one(cls, path: str | Path) -> Source:
        try:
            if Path(path).stat().st_size > MOST_BYTES:
                raise InputError(f"{path} is over {MOST_BYTES / 1e9:g} GB. Split it into parts.")
            return cls.of(str(path), Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error

    @classmethod
    def of(cls, path: str, data: bytes) -> Source:
        return cls(path=path, digest=hashlib.sha256(data).hexdigest(), data=data)

    @property
    def name(self) -> str:
        return PurePath(self.path.replace("\\", "/")).name

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def in_words(self) -> str:
        return self.name

    @model_validator(mode="before")
    @classmethod
    def _fetch(cls, given: Any, info: ValidationInfo) -> Any:
        # A project file supplies its own copies, and must never make us read from the disk.
        if isinstance(given, str | Path) and not (info.context or {}).get("stored"):
            return dict(cls.read(given))
        return given

    @model_serializer(mode="wrap")
    def _without_absent_files(self, dump: Any) -> Any:
        return {name: value for name, value in dump(self).items() if value is not None}


def with_folders_opened(given: Any, files_in: Callable[[Path], list[Path]]) -> list[Any]:
    """One path or several, with each folder replaced by its files."""
    files: list[Any] = []
    for item in [given] if isinstance(given, str | Path) else given:
        is_folder = isinstance(item, str | Path) and Path(item).is_dir()
        files += files_in(Path(item)) if is_folder else [item]
    return files


def partner_of(path: Path) -> Path | None:
    """The other file of a pair, in any letter case, if it lies beside this one."""
    name = path.name.lower()
    wanted = {
        name.removesuffix(own) + other
        for pair in _PAIRED_ENDINGS
        for own, other in (pair, pair[::-1])
        if name.endswith(own)
    }
    beside = sorted(path.parent.glob("*")) if wanted else []
    return next((file for file in beside if file.name.lower() in wanted), None)


def definition_of(path: Path) -> Path | None:
    """The grid's definition that lies beside an exported block model."""
    beside = path.parent / f"{path.stem}.grid.json"
    return beside if path.suffix.lower() in _BLOCK_TABLES and beside.is_file() else None


def sources_in(value: Any) -> Iterator[Source]:
    """Every file within some settings, however deep."""
    return (part for part in settings_in(value) if isinstance(part, Source))
