"""A file is replaced whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from orebox.base.errors import InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path to write to, which takes the place of `path` if all goes well."""
    target = Path(path).resolve()
    scratch = target.parent / f".{target.stem[:40]}.{secrets.token_hex(4)}{target.suffix}"
    try:
        if (replaces := target.exists()) and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file. Give a file name.")
        if replaces and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only. Give another name.")
        scratch.touch()
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if replaces:
            with suppress(OSError):  # Some network drives keep no permissions.
                shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()
