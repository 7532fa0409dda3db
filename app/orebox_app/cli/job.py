"""From the words typed after a command to a project that is set up, and back out to files."""

import argparse
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding, findings_table
from orebox.base.registry import ESTIMATORS
from orebox.base.source import sources_in
from orebox.base.workers import Threads
from orebox.estimators.estimator import Estimator
from orebox.io.atomic import check_replaceable
from orebox.io.meshes import surface_files
from orebox.io.names import listed
from orebox.io.writers.csv import write_csv
from orebox.project.grade_change import chosen_grade, without_settings_of_grade
from orebox.project.plan import NotSetUp
from orebox.project.project import Project
from orebox.project.storage import ProjectNotice, open_project, save_project
from orebox_app.cli.terminal import print_findings, progress_bar
from orebox_app.flags.flagset import FlagSet, feeding
lazy from orebox.project.report import write_report

OF_SEVERAL_GRADES = "imputation", "comparison", "lssvr_paper"


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, summary: str = "") -> None:
        program = f"orebox {command}"
        super().__init__(program, "%(prog)s [flags]", summary, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")

    def add_output(self, option: str, help: str, required: bool = False) -> None:
        self.add_argument(option, type=_Output, metavar="FILE", help=help, required=required)

    def add_common(self) -> None:
        self.add_output("--report", "write an HTML report")
        self.add_output("--findings", "write every finding, row by row, as CSV")
        self.add_output("--save-project", "save the tables, settings and results as a project")
        self.add_argument("--threads", type=int, metavar="N", help="default: one for each core")
        self.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler to work on")
        self.add_argument("--quiet", action="store_true", help="show no progress or findings")


class _Output(str):
    """A path that will be written."""


def set_up(parser: Parser, target: str, words: list[str]) -> tuple[Project, argparse.Namespace]:
    """Add the step's flags to the parser, and make the project that the words describe."""
    early = Parser("")
    for option in ("--project", "--method", "--preset"):
        early.add_argument(option)
    known = early.parse_known_args([word for word in words if word not in ("-h", "--help")])[0]
    project = opened(known.project) if known.project else Project()
    method = None
    if "model" in feeding(target):
        method = _method(project, known.method, known.preset)
        project.set(project.step("model").replace(method=method))
        methods = ", ".join(ESTIMATORS.entries)
        parser.epilog = f"Methods: {methods}. Give --method NAME with --help for its own flags."
        parser.add_argument("--preset", metavar="NAME", help="start from a preset of the method")
    parser.add_argument("--project", metavar="FILE", help="start from a project's settings")
    parser.add_common()
    flags = FlagSet(target, type(method) if method else None)
    parser.add_argument(
        "--with",
        nargs="+",
        action="extend",
        default=[],
        choices=flags.steps,
        metavar="STEP",
        help="switch on an optional step, such as imputation or uncertainty, with its defaults",
    )
    flags.add_to(parser)
    options = parser.parse_args(words)
    typed: dict[str, Any] = vars(options) | {"--method": None}
    if known.project and typed.get("--grade"):
        _change_grade(project, typed["--grade"])
    project.set(*flags.steps_from(typed, project.plan))
    _offer_surfaces(project, typed)
    if "imputation" in typed["with"] and typed.get("--grade") and target not in OF_SEVERAL_GRADES:
        # Left to itself, the step would fill every element, which can take minutes.
        imputation = project.step("imputation")
        project.set(imputation.replace(impute=imputation.impute or (typed["--grade"],)))
    try:
        project.set(*map(project.step, typed["with"]))
        project.plan.key(project.plan.node(target))
    except NotSetUp as missing:
        flags.validated(missing.step_name, {})
    return project, options


def opened(path: str) -> Project:
    with warnings.catch_warnings(action="ignore", category=ProjectNotice):
        return open_project(path)


@contextmanager
def working(project: Project, options: argparse.Namespace) -> Iterator[Feedback]:
    """Feedback for a command's work. Afterwards, the outputs that every command offers."""
    _check_outputs(project, options)
    if options.threads is not None and options.threads < 1:
        raise InputError("--threads: give 1 or more.")
    with ExitStack() as stack:
        feedback = Feedback(threads=Threads(options.threads) if options.threads else Threads())
        if options.scheduler:
            from orebox.base.cluster import Cluster

            feedback = replace(feedback, cluster=stack.enter_context(Cluster(options.scheduler)))
        stack.callback(feedback.cancel)
        if options.quiet:
            print_findings([notice.worded_for("command") for notice in project.notices()], None)
        else:
            grade = vars(options).get("grade") or vars(options).get("--grade")
            stack.callback(lambda: print_findings(_findings(project, feedback), grade))
            feedback = replace(feedback, on_progress=stack.enter_context(progress_bar()))
        yield feedback
        if options.report:
            write_report(project, options.report, feedback)
        if options.findings:
            write_csv(findings_table(_findings(project, feedback)), options.findings)
        if options.save_project:
            save_project(project, options.save_project)


def _findings(project: Project, feedback: Feedback) -> list[Finding]:
    found = dict.fromkeys([*project.findings(), *feedback.findings])
    return [finding.worded_for("command") for finding in found]


def _method(project: Project, name: str | None, preset: str | None) -> Estimator:
    method = project.step("model").method
    if name and name.lower() != method.name:
        method = ESTIMATORS[name.lower()]()
    if not preset:
        return method
    presets = {title.lower(): settings for title, settings in method.presets().items()}
    if preset.lower() not in presets:
        offered = ", ".join(f"'{title}'" for title in presets) or "none"
        raise InputError(f"--preset: {method.title} has these presets: {offered}.")
    return presets[preset.lower()]


def _change_grade(project: Project, grade: str) -> None:
    old, cleared = chosen_grade(project, project.plan), without_settings_of_grade(project.plan)
    if cleared is not project.plan and grade.casefold() != (old or "").casefold():
        message = f"The project's caps and variograms are not used, since they are not for {grade}."
        print(f"warning: {message}", file=sys.stderr)
        project.adopt(cleared)


def _offer_surfaces(project: Project, typed: dict[str, Any]) -> None:
    folders = [path for path in map(Path, typed.get("--files") or ()) if path.is_dir()]
    used = {Path(source.path).resolve() for source in sources_in(project.plan.shared)}
    unused = [file.name for file in surface_files(folders) if file.resolve() not in used]
    if unused and not typed["quiet"]:
        message = f"The folder also holds {listed(unused)}. See --wireframes and --topography."
        print(f"note: {message}", file=sys.stderr)


def _check_outputs(project: Project, options: argparse.Namespace) -> None:
    """Refuse now what would fail, or would destroy an input, after the long work."""
    sources = sources_in([project.plan.shared, project.plan.estimates])
    used = {Path(source.path).resolve() for source in sources}
    for name, given in vars(options).items():
        if isinstance(given, _Output):
            path, option = Path(given).resolve(), f"--{name.replace('_', '-')} {given}"
            own = options.project and path == Path(options.project).resolve()
            if path in used or (own and name != "save_project"):
                raise InputError(f"{option} would replace a file that is in use. Name another.")
            if path.is_dir():
                raise InputError(f"{option} is a folder. Give a file name.")
            if not path.parent.is_dir():
                raise InputError(f"{option}: there is no folder {path.parent}. Make it first.")
            check_replaceable(given)
            used.add(path)
