"""The estimation of a whole grid in progress, and the account of what each rule left blank."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding, Severity
from orebox.base.mentions import mention
from orebox.base.record import Array
from orebox.base.settings import in_words
from orebox.blocks.model import BlockModel, as_table
from orebox.blocks.tiles import BOX, Fate, Part, TileJob
from orebox.estimators.trained import raised_finding
from orebox.grades.samples import WHOLE_DEPOSIT
from orebox.grid.grid import Grid
from orebox.grid.sub_blocks import unpacked

NOTABLE_SHARE = 0.25
BLANKS = {
    Fate.UNDRILLED: ("Outside the drilled ground", "no hole supports them. See 'Drilled ground'"),
    Fate.TOO_FAR: (
        "Too far from a sample",
        "no sample{own} is within {reach}. See 'Maximum distance'",
    ),
    Fate.IN_AIR: ("Above the ground", "they are in the air. See 'Topography'"),
    Fate.OUTSIDE: ("Outside the domains", "they are in no domain. See 'Domain for the rest'"),
    Fate.NO_MODEL: ("Domain with no estimate", "their domain has too few samples of {grade}"),
    Fate.UNSAMPLED: (
        "Beside unsampled core",
        "the core beside them has no {grade}. See 'Leave out unsampled ground'",
    ),
    Fate.NO_ANSWER: ("Beyond the method's reach", "its search or its boxes do not reach them"),
    Fate.UNSUPPORTED: (
        "Too few trees voting",
        "fewer than {votes} trees reach them. See 'Minimum trees voting'",
    ),
}


@dataclass
class BlockWork:
    """A job and its tiles, about how many blocks they hold, and what has become of them so far."""

    job: TileJob
    tiles: list[int]
    expected: int
    grade: str
    fates: Counter[Fate] = field(default_factory=Counter)
    volumes: Array = field(default_factory=lambda: np.zeros(1))
    raised: int = 0

    def count(self, part: Part) -> Part:
        self.fates.update(part.fates)
        self.volumes = self.volumes + part.volumes
        self.raised += part.raised
        return part

    def model_of(self, cells: Array, columns: dict[str, Array]) -> BlockModel:
        job = self.job
        tally = {"Estimated": self.fates[Fate.ESTIMATED]}
        tally |= {blank.rule: blank.count for blank in self._blanks()}
        columns = dict(columns)
        boxes = unpacked(columns.pop(BOX)) if BOX in columns else None
        table = as_table(columns, job.rock.domains.names)
        return BlockModel(
            job.grid,
            cells,
            table,
            job.rock.divides_blocks,
            self.grade,
            job.averaging.model.training.method.name,
            job.averaging.offsets,
            tally,
            self._volume_table(),
            (job.rock.core or job.averaging.core) is not None and "proportion" in table,
            job.rock.partial,
            boxes=boxes,
        )

    def _volume_table(self) -> pd.DataFrame | None:
        if not isinstance(grid := self.job.grid, Grid) or self.volumes.ndim < 2:
            return None
        names = list(self.job.rock.domains.names) or [WHOLE_DEPOSIT]
        volumes = self.volumes[: len(names)] * np.prod(grid.size)
        blank = volumes[:, [Fate.UNSUPPORTED, Fate.NO_ANSWER, Fate.TOO_FAR, Fate.NO_MODEL]]
        columns = {"estimated": volumes[:, Fate.ESTIMATED], "unsampled": volumes[:, Fate.UNSAMPLED]}
        return pd.DataFrame({"domain": names, **columns, "blank": blank.sum(axis=1)})

    def report(self, feedback: Feedback) -> None:
        """Say what each rule touched, once every tile is counted."""
        blanks = self._blanks()
        on_grid, estimated = isinstance(self.job.grid, Grid), self.fates[Fate.ESTIMATED]
        if on_grid and not estimated:
            reasons = "; ".join(f"{blank.rule.lower()}, {blank.count:,}" for blank in blanks)
            raise InputError(
                f"No block has an estimate of {self.grade} ({reasons}). Check that the grid lies "
                "over the drilling."
            )
        if on_grid:
            points = len(self.job.averaging.offsets)
            where = f"as a mean over {points} points in it" if points > 1 else "at its centre"
            message = f"Each has {self.grade} {where}."
            feedback.report(Finding("Blocks estimated", message, count=estimated))
            feedback.report(self._unsampled())
        for finding in (*blanks, raised_finding(self.raised, "estimates")):
            feedback.report(finding)

    def _unsampled(self) -> Finding:
        estimated, unsampled = self.volumes.sum(axis=0)[[Fate.ESTIMATED, Fate.UNSAMPLED]]
        share = unsampled / (estimated + unsampled)
        cut = " A block's volume is dx x dy x dz x proportion." * ("proportion" in self.job.columns)
        message = (
            f"{share:.0%} of the drilled ground lies beside core with no {self.grade}, and is not "
            f"counted.{cut} If the assays represent it, use "
            f"{mention('blocks.blank_unsampled', False)}."
        )
        severity: Severity = "warning" if share > NOTABLE_SHARE else "note"
        return Finding("Unsampled ground", message, severity, int(share >= 0.005))

    def _blanks(self) -> list[Finding]:
        job = self.job
        places = job.grid.count if isinstance(job.grid, Grid) else sum(map(len, job.grid.tiles))
        rest = Fate.UNDRILLED if job.rock.ground else Fate.TOO_FAR
        counts = self.fates + Counter({rest: places - self.fates.total()})
        facts = {"grade": self.grade, "reach": in_words(job.reach), "votes": job.least_votes}
        facts["own"] = " of their domain" if job.rock.domains.names else ""
        return [
            Finding(rule, f"Left blank: {reason.format(**facts)}.", count=counts[fate])
            for fate, (rule, reason) in BLANKS.items()
            if counts[fate]
        ]
