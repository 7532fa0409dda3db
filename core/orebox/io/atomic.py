"""A file is replaced whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from orebox.base.errors import InputError

SCRATCH_PREFIX = ".orebox-partial-"
SHARING_VIOLATION = 32


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path to write to, which takes the place of `path` if all goes well."""
    target = Path(path).resolve()
    scratch = target.parent / f"{SCRATCH_PREFIX}{secrets.token_hex(4)}{target.suffix.lower()}"
    try:
        check_replaceable(path)
        _remove_abandoned(target.parent)
        with scratch.open("wb") as held:
            with suppress(OSError):  # Some network drives have no locks.
                _lock(held)
            yield scratch
            os.fsync(held.fileno())
            with suppress(OSError):  # The file may be new, and some drives keep no permissions.
                shutil.copymode(target, scratch)
            if sys.platform == "win32":
                held.close()
            check_replaceable(path)  # It may have been opened meanwhile.
            scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def check_replaceable(path: str | Path) -> None:
    target = Path(path)
    if not target.exists():
        return
    if not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file. Give a file name.")
    if not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Give another name.")
    if _is_open_elsewhere(target):
        raise InputError(
            f"Cannot write {path}: it is open in another program, and is left as it was. "
            "Close it there, or give another name."
        )


def _is_open_elsewhere(file: Path) -> bool:
    """Replacing an open file gives only "Access is denied", but renaming it gives the reason."""
    if sys.platform == "win32":
        try:
            file.rename(file)
        except OSError as error:
            return error.winerror == SHARING_VIOLATION
    return False


def _remove_abandoned(folder: Path) -> None:
    """A process that was killed as it wrote leaves its scratch file, which nothing then holds."""
    for scratch in folder.glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError):
            with scratch.open("rb+") as file:
                _lock(file)
            scratch.unlink()


def _lock(file: BinaryIO) -> None:
    """Windows needs no lock, since it will not remove a file that is open."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
