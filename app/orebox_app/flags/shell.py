"""A step, with all that it needs, as a command to paste into a shell."""

import os
import re
import shlex

from orebox.project.plan import Node, Plan
from orebox.project.project import Project
from orebox.project.script import SAVED
from orebox_app.flags.commands import COMMANDS
from orebox_app.flags.flagset import FlagSet

# Steps whose work ends in the block model's file.
EXPORTED = ("blocks", "resource")
UNLIKE_THEIR_STEP = ("traces", "samples", "keep-version")


def as_command(project: Project, name: str) -> str:
    quote = _for_powershell if os.name == "nt" else shlex.quote
    return " ".join(map(quote, command_words(project, name)))


def command_words(project: Project, name: str) -> list[str]:
    plan, target = project.plan, "resource" if name in EXPORTED else name
    named = {
        command.step: word for word, command in COMMANDS.items() if word not in UNLIKE_THEIR_STEP
    }
    words = ["orebox", named[target]] if target in named else ["orebox", "step", target]
    nodes = plan.lineage(plan.node(target))
    if any(node.estimate != plan.active or node.name == "versions" for node in nodes):
        # Flags describe one estimate and no kept version, so these need the saved project.
        words += ["--project", SAVED]
    else:
        flags = FlagSet(target, type(project.step("model").method))
        for node in nodes:
            if (step := plan.given(node)) is not None:
                words += flags.words_for(step) or _switch(plan, node, target)
    outputs = {"resource": ["--out", "blocks.csv"], "labels": ["--out", "labels.csv"]}
    return words + outputs.get(target, [])


def _switch(plan: Plan, node: Node, target: str) -> list[str]:
    """What switches on a step that is at its defaults, if it would not run anyway."""
    runs_anyway = node in plan.without_step(node.name).lineage(plan.node(target))
    return [] if runs_anyway else ["--with", node.name]


def _for_powershell(word: str) -> str:
    if re.fullmatch(r"[\w\-.:=/\\]+", word):
        return word
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
