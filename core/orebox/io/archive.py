"""Records and settings in a zip of JSON, arrays and tables. Reading one never runs its contents.

`orebox.json` holds the format version and the content, in which `{"$": kind, ...}` stands for
whatever JSON lacks. Arrays are .npy files, tables are Parquet, and users' files are kept whole.
"""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from pydantic import ValidationError

from orebox.base.errors import InputError
from orebox.base.record import Record
from orebox.base.registry import ESTIMATORS, STEPS
from orebox.base.settings import Settings
from orebox.base.source import Source, sources_in
from orebox.io import format_1
from orebox.io.atomic import replacing
from orebox.io.schema import SCHEMA

FORMAT_VERSION = 2
MANIFEST = "orebox.json"
MOST_BYTES = 16_000_000_000


class Unfit(Exception):
    """The file holds a record that today's code, with the plugins at hand, does not have."""


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._written: dict[int, tuple[Any, Any]] = {}
        self._digests: set[str] = set()
        self._kinds = {kind.class_name: name for name, kind in SCHEMA.items()}

    def encode(self, value: Any) -> Any:
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case tuple() | list():
                return [self.encode(item) for item in value]
            case dict():
                return {"$": "dict", "items": [self.encode(item) for item in value.items()]}
            case Settings():
                return {"$": "settings", "class": _name(type(value)), "fields": self.dump(value)}
            case Record():
                kind = self._kinds.get(name := _name(type(value)), name)
                keys = {attribute: key for key, attribute in _attributes(kind).items()}
                parts = {part.name: getattr(value, part.name) for part in fields(value)}
                encoded = {keys.get(own, own): self.encode(part) for own, part in parts.items()}
                return {"$": "record", "kind": kind, "fields": encoded}
        if id(value) not in self._written:
            self._written[id(value)] = value, self._bulk(value)
        return self._written[id(value)][1]

    def dump(self, settings: Settings) -> dict[str, Any]:
        for source in sources_in(settings):
            if source.digest not in self._digests:
                self._digests.add(source.digest)
                name = f"sources/{source.digest}"
                self._archive.writestr(name, source.data, zipfile.ZIP_DEFLATED, compresslevel=1)
        return settings.model_dump(mode="json")

    def _bulk(self, value: Any) -> dict[str, Any]:
        number = len(self._archive.filelist)
        if isinstance(value, pd.DataFrame):
            self._archive.writestr(name := f"tables/{number}.parquet", value.to_parquet())
            return {"$": "table", "file": name}
        if not isinstance(value, np.ndarray):
            raise TypeError(f"A record cannot hold a {type(value).__name__}")
        if value.dtype == object:
            codes, labels = pd.factorize(value.ravel())
            codes = codes.astype(np.int32).reshape(value.shape)
            return {"$": "labels", "codes": self._bulk(codes), "labels": self.encode(list(labels))}
        with self._archive.open(name := f"arrays/{number}.npy", "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
        return {"$": "array", "file": name}


class Reader:
    def __init__(self, archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
        self.content, self.format = manifest["content"], manifest["format"]
        self._archive = archive
        self._read: dict[str, Any] = {}
        # Loading the steps and estimators defines every class that a file can name.
        list(STEPS), list(ESTIMATORS)
        self._records, self._settings = _subclasses(Record), _subclasses(Settings)

    def decode(self, value: Any) -> Any:
        match value:
            case list():
                return tuple(map(self.decode, value))
            case {"$": "dict"}:
                return dict(self.decode(value["items"]))
            case {"$": "settings"}:
                return self.load(_known(self._settings, value["class"]), value["fields"])[0]
            case {"$": "record"}:
                own: Any = {key: self.decode(part) for key, part in value["fields"].items()}
                if self.format == 1:
                    return self._record(*format_1.record(value["class"], own))
                return self._record(value["kind"], own)
            case {"$": "labels"}:
                return np.array([*value["labels"], None], object)[self.decode(value["codes"])]
            case dict():
                return self._member(value["file"])
        return value

    def load(self, kind: Any, dumped: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The settings, and any of the file's that they no longer have."""
        given, dropped = self._with_sources(dumped), {}
        try:
            return kind.model_validate(given, context={"stored": True}), {}
        except ValidationError as error:
            for problem in error.errors():
                if problem["type"] == "extra_forbidden":
                    *path, name = problem["loc"]
                    dropped[str(name)] = reduce(getitem, path, given).pop(name)
        return kind.model_validate(given, context={"stored": True}), dropped

    def _record(self, kind: str, parts: dict[str, Any]) -> Any:
        made = _known(self._records, SCHEMA[kind].class_name if kind in SCHEMA else kind)
        named = {_attributes(kind).get(key, key): part for key, part in parts.items()}
        try:
            return made(**named)
        except (TypeError, AttributeError, KeyError) as error:
            raise Unfit(kind) from error

    def _with_sources(self, value: Any) -> Any:
        match value:
            case {"path": str(), "digest": str(digest)} if {*value} <= {*Source.model_fields}:
                parts = {key: self._with_sources(part) for key, part in value.items()}
                return Source(**parts | {"data": self._member(f"sources/{digest}")})
            case dict():
                return {key: self._with_sources(part) for key, part in value.items()}
            case list():
                return [self._with_sources(item) for item in value]
        return value

    def _member(self, name: str) -> Any:
        if name not in self._read:
            data: Any = self._archive.read(name)
            if name.endswith(".npy"):
                data = np.load(io.BytesIO(data), allow_pickle=False)
            elif name.endswith(".parquet"):
                data = pd.read_parquet(io.BytesIO(data))
            self._read[name] = data
        return self._read[name]


@contextmanager
def writing(path: str | Path, kind: str) -> Iterator[tuple[Writer, dict[str, Any]]]:
    """Yield a writer, and the content to fill with what it encodes."""
    content: dict[str, Any] = {}
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        yield Writer(archive), content
        manifest = {"format": FORMAT_VERSION, "kind": kind, "content": content}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1), zipfile.ZIP_DEFLATED)
        _check_size(archive, str(path))


@contextmanager
def reading(file: str | Path | BinaryIO, name: str, kind: str) -> Iterator[Reader]:
    """Any failure within the context is put down to the file."""
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(archive, name)
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT_VERSION:
                raise _Refusal(f"{name} was saved by a newer Orebox. Update Orebox to open it.")
            if manifest["kind"] != kind:
                raise _Refusal(f"{name} holds a {manifest['kind']}, where a {kind} is needed.")
            yield Reader(archive, manifest)
    except _Refusal:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except MemoryError as error:
        raise InputError(f"There is not enough memory to open {name}.") from error
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{name} is damaged, or is not an Orebox {kind} ({cause}). It was left untouched; "
            "open a backup."
        ) from error


def save_record(record: Record, path: str | Path) -> None:
    with writing(path, "saved model") as (writer, content):
        content["record"] = writer.encode(record)


def load_record[Kind](source: Source, kind: type[Kind]) -> Kind:
    with reading(io.BytesIO(source.data), source.name, "saved model") as reader:
        record = reader.decode(reader.content["record"])
    if not isinstance(record, kind):
        raise InputError(f"{source.name} holds another kind of model.")
    return record


class _Refusal(InputError):
    """The file is sound, but is not for us."""


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    if sum(member.file_size for member in archive.filelist) > MOST_BYTES:
        raise _Refusal(
            f"{name} holds over {MOST_BYTES / 1e9:g} GB, the limit for a project. Use fewer "
            "blocks or estimates."
        )


def _name(kind: type) -> str:
    """Ours go by their bare names, so that they can move between modules."""
    ours = kind.__module__.startswith("orebox.")
    return kind.__name__ if ours else f"{kind.__module__}:{kind.__name__}"


def _attributes(kind: str) -> dict[str, str]:
    return SCHEMA[kind].attributes if kind in SCHEMA else {}


def _subclasses(base: type) -> dict[str, type]:
    found = [base]
    for kind in found:
        found.extend(kind.__subclasses__())
    return {_name(kind): kind for kind in found}


def _known(classes: dict[str, type], name: str) -> Any:
    if name not in classes:
        raise Unfit(name)
    return classes[name]
