"""`orebox`: open the window, or run a command."""

import argparse
import atexit
import difflib
import gc
import io
import os
import signal
import sys
from importlib.metadata import version
from pathlib import Path

from orebox.base.errors import Cancelled, InputError
from orebox_app.flags.commands import COMMANDS
from orebox_app.window import has_display, launch

BAD_INPUT = 2
INTERRUPTED = 130
READER_GONE = 141
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(arguments: list[str] | None = None) -> int:
    _write_utf8()
    words = sys.argv[1:] if arguments is None else arguments
    try:
        if words and words[0] in COMMANDS:
            if arguments is None:
                _collect_less()
                # So that a run which is told to stop removes its partial files.
                signal.signal(signal.SIGTERM, signal.default_int_handler)
            from orebox_app.cli.actions import perform

            return perform(words[0], words[1:])
        return _open_window(words)
    except InputError as error:
        print(f"orebox: {error.wording.command}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("orebox: out of memory. Use larger blocks or longer composites.", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        # As with `| head`. Python would fail again as it flushed the rest on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return READER_GONE
    except KeyboardInterrupt, Cancelled:
        print("orebox: cancelled.", file=sys.stderr)
        return INTERRUPTED


def _open_window(words: list[str]) -> int:
    listing = "\n".join(f"  {name:<16}{command.summary}" for name, command in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "orebox",
        usage="orebox [PROJECT]\n       orebox COMMAND ...",
        description="From drillhole tables to a validated block model.",
        epilog=f"commands:\n{listing}\n\n`orebox COMMAND --help` lists a command's flags.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("project", nargs="?", type=Path, help="a project to open in the window")
    parser.add_argument("--version", action="version", version=f"orebox {version('orebox')}")
    # A missing project is reported in the window, since a shortcut to it has no terminal.
    if words and not words[0].startswith("-") and not _may_be_project(Path(words[0])):
        close = difflib.get_close_matches(words[0], COMMANDS, 1)
        hint = f"Did you mean `orebox {close[0]}`?" if close else "See `orebox --help`."
        raise InputError(f"'{words[0]}' is neither a command nor a project file. {hint}")
    project = parser.parse_args(words).project
    if not has_display():
        raise InputError("There is no display for the window. `orebox --help` lists the commands.")
    return launch(project)


def _may_be_project(path: Path) -> bool:
    return path.exists() or (path.suffix == ".orebox" and has_display())


def _collect_less() -> None:
    """Searching the libraries for garbage, as they load and at exit, is a third of a short run."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _write_utf8() -> None:
    """A pipe on Windows would otherwise refuse any letter outside its code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
