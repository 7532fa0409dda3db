"""What each command does. Each takes its parser, its step's name and the words typed."""

import json
import sys
from argparse import SUPPRESS, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Table
from orebox.base.registry import STEPS
from orebox.base.settings import Settings, problems
from orebox.io.writers.csv import write_csv
from orebox.project.plugins import list_plugins, load_plugins, plugins_folder
from orebox.project.project import Project
from orebox_app.cli.job import Parser, opened, set_up, working
from orebox_app.cli.terminal import print_table, progress_bar
from orebox_app.flags.commands import COMMANDS
from orebox_app.flags.description import description
from orebox_app.flags.flag import Flag
from orebox_app.window import has_display, launch
lazy from orebox.comparison.versions import keep_version, remove_version
lazy from orebox.io.writers.tables import write_workbook
lazy from orebox.project.export import ExportSettings, export_blocks
lazy from orebox.project.report import SheetSettings, write_sheets
lazy from orebox_app.cli.demo import write_demo_results
lazy from orebox_app.warmup import warm_up, warm_up_backward

BLOCKS_HELP = "the block model: .csv, .parquet, .omf, .vtk or .dat (Geo-EAS)"


def perform(name: str, words: list[str]) -> int:
    for broken in load_plugins():
        print(f"warning: the plugin {broken.name} did not load. {broken.problem}", file=sys.stderr)
    command = COMMANDS[name]
    summary = f"{command.summary[0].upper()}{command.summary[1:]}."
    return ACTIONS.get(name, show)(Parser(name, summary), command.step, words) or 0


def show(parser: Parser, step: str, words: list[str], before: str | None = None) -> None:
    """The tables of the step `before` are printed first, and whole."""
    parser.add_output("--out", "the first table, or that of --table, as CSV; or all, as .xlsx")
    parser.add_argument("--table", metavar="TITLE", default="", help="the table to write")
    project, options = set_up(parser, step, words)
    with working(project, options) as feedback:
        project.run(step, feedback)
        tables, earlier = (
            [figure for figure in project.figures(name) if isinstance(figure, Table)]
            if name
            else []
            for name in (step, before)
        )
        if options.out and Path(options.out).suffix.lower() == ".xlsx":
            chosen = [_titled(tables + earlier, options.table)] if options.table else tables
            notes = {table.title: table.note for table in chosen}
            write_workbook({table.title: table.frame for table in chosen}, options.out, notes)
        elif options.out:
            write_csv(_titled(tables + earlier, options.table).frame, options.out)
    for table in earlier:
        print_table(table, len(table.frame))
    for table in tables:
        print_table(table)


def show_any(parser: Parser, _: None, words: list[str]) -> None:
    if not words or words[0].startswith("-"):
        parser.add_argument("name", choices=list(STEPS.entries), help="then the step's own flags")
        parser.parse_args(words)
    kind = STEPS[words[0]]
    show(Parser(f"step {kind.name}", kind.own_doc), kind.name, words[1:])


def traces(parser: Parser, step: str, words: list[str]) -> None:
    parser.add_output("--out", "a row for each vertex: hole, depth, x, y and z", required=True)
    project, options = set_up(parser, step, words)
    with working(project, options) as feedback:
        write_csv(project.run(step, feedback).vertices(), options.out)


def solids(parser: Parser, step: str, words: list[str]) -> None:
    parser.add_output("--out", "a closed solid for each domain: .dxf, .obj or .omf")
    project, options = set_up(parser, step, words)
    with working(project, options) as feedback:
        built = project.run(step, feedback)
        if options.out:
            built.export(options.out)
    print_table(built.table())


def samples(parser: Parser, step: str, words: list[str]) -> None:
    parser.add_argument("--grade", required=True, metavar="NAME", help="the grade's column")
    parser.add_output(
        "--out", "a row per interval, or per composite with --composite", required=True
    )
    project, options = set_up(parser, step, words)
    if vars(options)["--composite"] is None and not options.project:
        project.set(project.step(step).replace(length=0))
    with working(project, options) as feedback:
        write_csv(project.run(step, feedback).rows(options.grade, feedback), options.out)


def export(parser: Parser, step: str, words: list[str]) -> None:
    parser.add_output("--out", BLOCKS_HELP, required=True)
    flags = _add_flags(parser, ExportSettings)
    project, options = set_up(parser, step, words)
    _export(project, flags, options)


def simulate(parser: Parser, step: str, words: list[str]) -> None:

    parser.add_output("--out", BLOCKS_HELP)
    parser.add_output("--ranges", "write the range of grade and ore in each domain, as CSV")
    flags = _add_flags(parser, ExportSettings)
    project, options = set_up(parser, step, words)
    project.set(project.step("simulation"))
    settings = _settings(ExportSettings, flags, options)
    with working(project, options) as feedback:
        ranges = project.run("simulation", feedback.part(0, 0.9)).range_table()
        if options.out:
            export_blocks(project, options.out, settings, feedback.part(0.9, 1))
        if options.ranges:
            write_csv(ranges.frame, options.ranges)
    print_table(ranges)


def run(parser: Parser, _: None, words: list[str]) -> None:
    parser.usage = "%(prog)s PROJECT [flags]"
    parser.add_argument("project", help="a .orebox file")
    parser.add_output("--out", BLOCKS_HELP)
    parser.add_argument("--recompute", action="store_true", help="ignore the saved results")
    parser.add_common()
    flags = _add_flags(parser, ExportSettings)
    options = parser.parse_args(words)
    project = opened(options.project)
    if options.recompute:
        project.outcomes, project.earlier = {}, {}
    if options.out:
        _export(project, flags, options)
    elif options.report or options.findings or options.save_project:
        with working(project, options) as feedback:
            project.update(feedback)
    else:
        parser.error("give --out, --report, --findings or --save-project")


def sheets(parser: Parser, _: None, words: list[str]) -> None:
    parser.usage = "%(prog)s PROJECT [flags]"
    parser.add_argument("project", help="a .orebox file")
    parser.add_output("--out", "a PDF file", required=True)
    parser.add_common()
    flags = _add_flags(parser, SheetSettings)
    options = parser.parse_args(words)
    settings, project = _settings(SheetSettings, flags, options), opened(options.project)
    with working(project, options) as feedback:
        write_sheets(project, options.out, settings, feedback)


def label(parser: Parser, step: str, words: list[str]) -> None:
    parser.add_output("--out", "a label and its probability for every reading", required=True)
    parser.add_output("--intervals", "write the merged intervals, as a lithology table")
    parser.add_output("--contacts", "write the contacts, with coordinates")
    parser.add_output("--holes", "write each hole's share of each unit")
    parser.add_output("--logs", "write the intervals with their positions, for --blast-labels")
    parser.add_output("--save-model", "save the trained model, for --saved-model")
    project, options = set_up(parser, step, words)
    with working(project, options) as feedback:
        labels = project.run(step, feedback)
        write_csv(labels.readings, options.out)
        for table in ("intervals", "contacts", "holes", "logs"):
            if path := vars(options)[table]:
                write_csv(getattr(labels, table), path)
        if options.save_model:
            labels.model.save(options.save_model)


def outline(parser: Parser, step: str, words: list[str]) -> None:
    parser.add_output("--out", "a DXF file, with a layer for each material and flitch", True)
    project, options = set_up(parser, step, words)
    with working(project, options) as feedback:
        (flitches := project.run(step, feedback)).save(options.out)
    print_table(Table("Ore and waste by flitch", flitches.table))


def keep(parser: Parser, step: str, words: list[str]) -> None:
    parser.add_argument("--name", required=True, help="the version's name")
    project, options = set_up(parser, step, words)
    if not (options.save_project or options.project):
        parser.error("give --project or --save-project, to hold the version")
    options.save_project = options.save_project or options.project
    with working(project, options) as feedback:
        keep_version(project, options.name, feedback)
        kept = project.run("versions")
    print_table(Table("Versions", kept.table))


def versions(parser: Parser, step: str, words: list[str]) -> None:
    parser.add_argument("--remove", metavar="NAME", help="take this version out of the project")
    project, options = set_up(parser, step, words)
    if options.remove:
        remove_version(project, options.remove)
        options.save_project = options.save_project or options.project
    with working(project, options) as feedback:
        kept = project.run(step, feedback)
    print_table(Table("Versions", kept.table))


def demo(parser: Parser, _: None, words: list[str]) -> int:
    parser.add_argument(
        "--folder",
        type=Path,
        help="write the tables, blocks.csv and blocks.png here, and open no window "
        "(default with no display: orebox-demo)",
    )
    folder = parser.parse_args(words).folder
    if not folder and has_display():
        return launch(demo=True)

    with progress_bar() as on_progress:
        written = write_demo_results(folder or Path("orebox-demo"), Feedback(on_progress))
    print("The simulated deposit's results:", *written, sep="\n  ")
    return 0


def plugins(parser: Parser, _: None, words: list[str]) -> None:
    parser.parse_args(words)
    print(f"The plugins folder is {plugins_folder()}")
    for plugin in list_plugins():
        print(f"{plugin.name} ({plugin.kind}, from {plugin.origin}) {plugin.problem}".strip())


def describe(parser: Parser, _: None, words: list[str]) -> None:
    parser.add_argument("command", choices=[name for name, own in COMMANDS.items() if own.step])
    print(json.dumps(description(parser.parse_args(words).command), indent=1))


def compile_kernels(parser: Parser, _: None, words: list[str]) -> None:
    parser.add_argument("--backward", action="store_true", help=SUPPRESS)
    work = warm_up_backward if parser.parse_args(words).backward else warm_up
    with progress_bar() as on_progress:
        work(Feedback(on_progress))


# Any other command shows its step's tables.
ACTIONS: dict[str, Callable[[Parser, Any, list[str]], int | None]] = {
    "check": partial(show, before="tables"),
    "traces": traces,
    "solids": solids,
    "samples": samples,
    "estimate": export,
    "simulate": simulate,
    "mwd": label,
    "mwd-outlines": outline,
    "keep-version": keep,
    "versions": versions,
    "import-model": partial(show, before="imported"),
    "run": run,
    "sheets": sheets,
    "step": show_any,
    "demo": demo,
    "plugins": plugins,
    "describe": describe,
    "warm-up": compile_kernels,
}


def _add_flags(parser: Parser, kind: type[Settings]) -> list[Flag]:
    fields = kind.model_fields.items()
    flags = [Flag(f"--{name.replace('_', '-')}", "", (name,), field) for name, field in fields]
    for flag in flags:
        flag.add_to(parser)
    return flags


def _export(project: Project, flags: list[Flag], options: Namespace) -> None:

    settings = _settings(ExportSettings, flags, options)
    with working(project, options) as feedback:
        export_blocks(project, options.out, settings, feedback)


def _settings(kind: type[Settings], flags: list[Flag], options: Namespace) -> Any:
    typed = {flag: words for flag in flags if (words := vars(options)[flag.option]) is not None}
    try:
        return kind(**{flag.path[0]: flag.read(typed[flag]) for flag in typed})
    except ValidationError as error:
        path, reason = problems(error)[0]
        raise InputError(f"--{path[0].replace('_', '-')}: {reason}.") from None


def _titled(tables: list[Table], title: str) -> Table:
    for table in tables:
        if table.title.lower().startswith(title.lower()):
            return table
    offered = ", ".join(f"'{table.title}'" for table in tables) or "none"
    raise InputError(f"--table: this step's tables are: {offered}.")
