"""Logged geology against no domains and the nearest log, with whole holes held out.

python -m benchmarks.geology_accuracy [vein | DEPOSIT ...]
"""

import sys

import numpy as np

import orebox as ob
from benchmarks import logged_deposits
from benchmarks.harness import DATA, r_squared
from orebox.estimators.heldout import Leakage, hold_out
from orebox.geometry.angles import direction
from orebox.validation.validation import right_unit

REAL = {
    "wolfpass": ("CU_pct", "grouped_lith", 4),
    "copper-creek": ("Cu_pct", "rock code", 10),
    "peru-iron": ("Fe", "Litologia", 3),
}
SIMULATED = {"laterite": 1, "lenses": 2, "bands": 4}


def project_of(name):
    if name in SIMULATED:
        tables = getattr(logged_deposits, name)().tables
        steps = ob.GradeChoice(grade="Cu"), ob.Compositing(length=SIMULATED[name])
        return ob.Project(tables, ob.Domaining(domain_code="rock"), *steps)
    grade, code, length = REAL[name]
    files = {
        role: path
        for role in ("collar", "survey", "assay", "lithology")
        for path in (DATA / name).glob("*.csv")
        if role[:4] in path.name.lower()
    }
    tables = ob.Tables(**files)
    steps = ob.GradeChoice(grade=grade), ob.Compositing(length=length)
    return ob.Project(tables, ob.Domaining(domain_code=code), *steps)


def scores(name):
    """Both estimates are judged on the same composites, in the same folds."""
    project, feedback = project_of(name), ob.Feedback()
    samples = project.run("samples")
    trials = ob.Validation().trials(samples, feedback)
    plain = hold_out(ob.Training(), samples.replace(domains=None), trials, feedback).table
    logged = hold_out(ob.Training(), samples, trials, feedback, Leakage(project.run("domains")))
    right = right_unit(logged.table, samples).frame.iloc[[0, -1], [-1, -2]].to_numpy()
    fits = [r_squared(own["true"], own["estimate"]) for own in (plain, logged.table)]
    return np.r_[fits, right.ravel()]


def vein():
    """The vein's metal in 5 m blocks against the truth, and the share within 6 m of its walls."""
    deposit = logged_deposits.vein()
    project = ob.Project(deposit.tables, ob.Domaining(domain_code="rock"))
    project.set(ob.Gridding(block_size=(5, 5, 5)))
    blocks, rng = project.run("blocks").to_frame(), np.random.default_rng(0)
    xyz, shares = blocks[[*"xyz"]].to_numpy(), blocks.get("proportion", 1.0)
    points = np.vstack([xyz + rng.uniform(-2.5, 2.5, xyz.shape) for _ in range(4)])
    grades = np.concatenate([deposit.grade(part) for part in np.array_split(points, 50)])
    host = grades[grades < 0.5].mean()
    metal, truth = ((own - host) * shares for own in (blocks["Cu"], grades.reshape(4, -1).mean(0)))
    across = np.outer(np.arange(-6, 7, 1.5), direction(110, 25))
    near = np.any([deposit.rock(xyz + step) == "Vein" for step in across], axis=0)
    form = project.run("domains").summary().loc["Vein", "Modelled as"]
    found, placed = metal.sum() / truth.sum(), metal[near].sum() / metal.sum()
    return f"{form}, with {found:.1%} of the true metal and {placed:.1%} of that near the vein"


if __name__ == "__main__":
    print("| Deposit | R², no domains | R² | Nearest log right | Right | Its recall | Recall |")
    row = "| {} | {:.3f} | {:.3f} | {:.1f} | {:.1f} | {:.1f} | {:.1f} |"
    for name in sys.argv[1:] or [*REAL, *SIMULATED, "vein"]:
        print(vein() if name == "vein" else row.format(name, *scores(name)), flush=True)
