"""The commands. Listing them loads nothing else, so `orebox --help` is instant."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    """The flags are those of `step` and its inputs."""

    summary: str
    step: str | None = None


COMMANDS = {
    "check": Command("check tables, and list their roles, columns and counts", "drillholes"),
    "traces": Command("write the desurveyed holes as 3D lines", "drillholes"),
    "solids": Command("build the domains' solids, and write them", "solids"),
    "samples": Command("write samples or composites with coordinates", "composites"),
    "statistics": Command("describe a grade by domain", "statistics"),
    "contacts": Command("tabulate grade on each side of each contact", "contacts"),
    "decluster": Command("find the declustered mean", "declustering"),
    "impute": Command("fill gaps in a multi-element table", "imputation"),
    "variogram": Command("compute variograms and fit a model", "variogram"),
    "estimate": Command("write a block model, or estimates at targets", "resource"),
    "validate": Command("score a method on held-out holes", "validation"),
    "compare": Command("rank methods on the same folds", "comparison"),
    "tune": Command("search over BoxRF's settings", "tuning"),
    "boxrf-paper": Command("redo the BoxRF paper's experiments", "boxrf_paper"),
    "lssvr-paper": Command("redo the LS-SVR paper's experiments", "lssvr_paper"),
    "swaths": Command("compare blocks with samples along each axis", "swaths"),
    "uncertainty": Command("calibrate P10 and P90", "uncertainty"),
    "tonnage": Command("tabulate tonnes and metal by cut-off", "tonnage"),
    "simulate": Command("simulate the blocks, and write their ranges", "resource"),
    "drill-plan": Command("see what planned holes would gain", "drill_plan"),
    "keep-version": Command("keep the model in its project, under a name", "tonnage"),
    "versions": Command("list a project's versions, or remove one", "versions"),
    "changes": Command("show what changed since a version, by cause", "changes"),
    "import-model": Command("report another package's block model", "imported_tonnage"),
    "compare-models": Command("set an imported block model beside ours", "model_comparison"),
    "reconcile": Command("hold a model against later blast holes", "reconciliation"),
    "mwd": Command("label blast holes from drilling readings", "labels"),
    "mwd-validate": Command("score the labelling on held-out logs", "label_validation"),
    "mwd-outlines": Command("outline the ore and the waste in each flitch", "flitches"),
    "run": Command("bring a project up to date, and write its block model"),
    "sheets": Command("print a project's sections and plans to scale, as PDF"),
    "step": Command("run any step by name, a plugin's too"),
    "demo": Command("open a simulated deposit, or write its results"),
    "plugins": Command("list plugins"),
    "describe": Command("print a command's flags as JSON, for other programs"),
    "warm-up": Command("compile the numerical code now, not at first use"),
}
