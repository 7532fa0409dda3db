"""The commands. Listing them loads nothing else, so `orebox --help` is instant."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    """`action` names a function in `actions`. The flags are those of `step` and its inputs."""

    summary: str
    action: str = "show"
    step: str | None = None


COMMANDS = {
    "check": Command("check drillhole tables", step="drillholes"),
    "traces": Command("write the desurveyed holes as 3D lines", "traces", "drillholes"),
    "samples": Command("write samples or composites with coordinates", "samples", "composites"),
    "statistics": Command("describe a grade by domain", step="statistics"),
    "decluster": Command("find the declustered mean", step="declustering"),
    "impute": Command("fill gaps in a multi-element table", step="imputation"),
    "variogram": Command("compute variograms and fit a model", step="variogram"),
    "estimate": Command("write a block model, or estimates at targets", "export", "resource"),
    "validate": Command("score a method on held-out holes", step="validation"),
    "compare": Command("rank methods on the same folds", step="comparison"),
    "tune": Command("search over BoxRF's settings", step="tuning"),
    "swaths": Command("compare blocks with samples along each axis", step="swaths"),
    "uncertainty": Command("calibrate P10 and P90", step="uncertainty"),
    "tonnage": Command("tabulate tonnes and metal by cut-off", step="tonnage"),
    "mwd": Command("label blast holes from drilling readings", "label", "labels"),
    "mwd-validate": Command("score the labelling on held-out logs", step="label_validation"),
    "run": Command("bring a project up to date, and write its block model", "run"),
    "step": Command("run any step by name, a plugin's too", "step"),
    "demo": Command("open a simulated deposit, or write its results", "demo"),
    "plugins": Command("list plugins", "plugins"),
    "describe": Command("print a command's flags as JSON, for other programs", "describe"),
    "warm-up": Command("compile the numerical code now, not at first use", "warm_up"),
}
