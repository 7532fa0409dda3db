"""Progress and findings on standard error, and tables on standard output."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from orebox.base.figures import Table
from orebox.base.findings import Finding
from orebox.base.settings import in_words
from orebox.io.names import find_name, listed

MOST_ROWS = 60
BAR = "{desc:<30.30} {percentage:3.0f}%|{bar:24}| {elapsed}"


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """In a log or a pipe it is redrawn only once a second."""
    interval = 0.1 if sys.stderr.isatty() else 1.0
    tqdm.set_lock(threading.RLock())  # Its own lock would start a helper process.
    with tqdm(
        total=1.0, desc="Starting", bar_format=BAR, leave=False, mininterval=interval, miniters=0
    ) as bar:

        def show(fraction: float, label: str) -> None:
            bar.set_description_str(label or bar.desc, refresh=False)
            bar.update(min(fraction, 1.0) - bar.n)

        yield show


def print_findings(findings: list[Finding], grade: str | None) -> None:
    """If one grade was asked for, the notes about others are only counted."""
    others = []
    for finding in findings:
        elsewhere = grade and finding.grade and not find_name(grade, [finding.grade])
        if elsewhere and finding.severity == "note":
            others.append(finding.grade)
        else:
            print(f"{finding.severity}: {finding}", file=sys.stderr)
    if others:
        message = f"Notes about {listed(dict.fromkeys(others))} are not shown. See --findings."
        print_findings([Finding("Other grades", message, count=len(others))], None)


def print_table(table: Table, most_rows: int = MOST_ROWS) -> None:
    shown = table.frame.head(most_rows)
    text = shown.to_string(index=False, float_format=in_words, na_rep="") if len(shown) else "None."
    if len(shown) < len(table.frame):
        text += f"\n... and {len(table.frame) - len(shown):,} more rows"
    print(*filter(None, [table.title, text, table.note]), sep="\n", end="\n\n", flush=True)
