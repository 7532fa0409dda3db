"""The step that puts every estimate into one block model."""

from dataclasses import replace
from typing import Literal

import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table
from orebox.base.findings import Finding
from orebox.base.formula import Calculation
from orebox.base.mentions import mention
from orebox.base.settings import setting
from orebox.base.shapes import Shape
from orebox.base.source import Source
from orebox.base.step import Step
from orebox.blocks.model import BlockModel
from orebox.domains.domains import Domains
from orebox.domains.wireframes import read_wireframes
from orebox.drillholes.database import Database
from orebox.drillholes.desurvey import Drillholes
from orebox.estimators.inverse_distance import InverseDistance
from orebox.estimators.training import Training
from orebox.grades.samples import WHOLE_DEPOSIT, Samples
from orebox.io.names import find_name, listed
from orebox.resource.classes import Classifier, ClassRule
from orebox.resource.density import Densities, Density, density_columns, is_plausible, measurements
from orebox.resource.proposal import Proposal, by_confidence, by_spacing
from orebox.resource.resource import Assembler, Resource
from orebox.simulation.confidence import (
    LEAST_REALISATIONS,
    USUAL_CONFIDENCE,
    USUAL_LIFE,
    USUAL_TOLERANCE,
    ConfidenceTest,
)
lazy from orebox.simulation.result import SimulationResult
lazy from orebox.validation.uncertainty import UncertaintyResult


class Assembly(Step[Resource]):
    """Put all the project's estimates into one block model, with density and classes.

    This is the model that is exported. An estimate whose uncertainty is set up also brings its
    P10 and P90, and a simulation brings its columns.
    """

    name = "resource"
    title = "Density and classes"
    group = "Results"
    version = 2

    density: Density | None = setting(
        None,
        "Density",
        "In tonnes per cubic metre (the specific gravity), even if lengths are in feet. It serves "
        "wherever a block has no other.",
        blank="Measured, if any",
    )
    domain_densities: dict[str, Density] = setting(
        {},
        "Density by domain",
        "The density of each domain that you list.",
        suggest="domains.names",
    )
    density_estimate: str | None = setting(
        None,
        "Estimated density",
        "The name of an estimate whose grade is the density, or of that column. Automatic: any "
        "such estimate, unless a density is stated.",
        suggest="tables.grades",
    )
    measured_density: bool = setting(
        True,
        "Use measured densities",
        "With no density stated, interpolate the tables' column of densities by inverse distance.",
    )
    calculated: tuple[Calculation, ...] = setting(
        (),
        "Calculated columns",
        "Formulas over the blocks' columns and x, y and z. Any of them can carry the cut-off. As "
        "text: NAME(UNIT)=FORMULA.",
        flag="--calculate",
    )
    classes: tuple[ClassRule, ...] = setting(
        (),
        "Classes",
        "Your own rules, strictest first. A block takes the first that it meets, counting the "
        "holes sampled for the first estimate.",
    )
    smooth_classes: bool = setting(
        False,
        "Smooth the classes",
        "A block meets a rule if most of the ground around it does, which removes spots.",
    )
    class_solids: tuple[Source, ...] = setting(
        (),
        "Class solids",
        "Closed wireframes, each named after its class. A block whose centre is in one takes that "
        "class, whatever the rules say. Where they overlap, the smallest wins.",
    )
    propose: Literal["confidence", "drill spacing"] | None = setting(
        None,
        "Propose classes",
        "Class the remaining blocks from the simulation: Measured where a quarter's production is "
        "known closely enough, and Indicated where a year's is. Drill spacing finds the distances "
        "to three holes that class as much ground.",
        blank="No",
        flag="propose-classes",
    )
    mine_life: float = setting(
        USUAL_LIFE,
        "Mine life (years)",
        "The model's tonnes over those mined in a year, ore and waste together.",
        ge=0.25,
        le=500,
    )
    tolerance: float = setting(
        USUAL_TOLERANCE,
        "Metal known within",
        "How closely a period's metal must be known.",
        unit="percent",
        gt=0,
        advanced=True,
        flag="class-tolerance",
    )
    confidence: float = setting(
        USUAL_CONFIDENCE,
        "At a confidence of",
        "How sure that must be.",
        unit="percent",
        ge=50,
        lt=100,
        advanced=True,
        flag="class-confidence",
    )

    @property
    def calculated_names(self) -> list[str]:
        return [own.name for own in self.calculated]

    def run(
        self,
        each_blocks: dict[str, BlockModel],
        each_samples: dict[str, Samples],
        tables: Database,
        drillholes: Drillholes,
        domains: Domains,
        feedback: Feedback,
        each_uncertainty: dict[str, UncertaintyResult] | None = None,
        simulation: SimulationResult | None = None,
    ) -> Resource:
        assembler = self.prepare(
            each_samples, tables, drillholes, domains, feedback, each_uncertainty, simulation
        )
        resource = assembler.combine(each_blocks, feedback)
        assembler.report(feedback)
        return resource

    def prepare(
        self,
        each_samples: dict[str, Samples],
        tables: Database,
        drillholes: Drillholes,
        domains: Domains,
        feedback: Feedback,
        each_uncertainty: dict[str, UncertaintyResult] | None = None,
        simulation: SimulationResult | None = None,
    ) -> Assembler:
        """The work of `run`, for a caller that takes it tile by tile."""
        measured = self._density_source(each_samples, tables)
        graded = [samples for name, samples in each_samples.items() if name != measured]
        if not graded:
            raise InputError("The only estimate is the density. Add an estimate of a grade.")
        if measured and not self.density_estimate:
            message = (
                f"The estimate '{measured}' is each block's density. A stated one replaces it."
            )
            feedback.report(Finding("Estimated density", message))
        names, densities = list(domains.names) or [WHOLE_DEPOSIT], None
        sampled = [own.domains for own in each_samples.values() if own.domains is not None]
        modelled = sorted({name for labels in sampled for name in pd.unique(labels)}) or names
        if self.density or self.domain_densities or measured:
            stated = self.density, self.domain_densities
            densities = Densities.of(names, modelled, *stated, each_samples.get(measured or ""))
        elif self.measured_density and (found := measurements(tables, drillholes, domains)):
            model = Training(method=InverseDistance()).run(found, feedback.part(0, 0.1).quiet())
            densities = replace(Densities.of(names, modelled, None, {}, found), model=model)
            message = (
                f"Each block's density is interpolated from {len(found):,} values of {found.name}, "
                f"whose mean is {found.values.mean():.3g} t/m³. A stated density replaces it."
            )
            feedback.report(Finding("Measured density", message))
        test = ConfidenceTest(self.mine_life, self.tolerance, self.confidence)
        proposal, classifier = self._proposal(test, simulation, graded[0]), None
        if self.classes or self.class_solids or proposal:
            solids = (
                read_wireframes(self.class_solids, feedback.part(0.1, 0.1))
                if self.class_solids
                else None
            )
            classifier = Classifier(self.classes, graded[0], self.smooth_classes, solids, proposal)
        return Assembler(
            each_uncertainty or {},
            classifier,
            densities,
            measured,
            simulation,
            test,
            self.calculated,
        )

    def _proposal(
        self, test: ConfidenceTest, simulation: SimulationResult | None, samples: Samples
    ) -> Proposal | None:
        if not self.propose:
            return None
        if (
            not simulation
            or not simulation.panels
            or simulation.field.realisations < LEAST_REALISATIONS
        ):
            raise InputError(
                f"Proposed classes need a grid of blocks simulated at least {LEAST_REALISATIONS} "
                f"times. Run 'Simulate' first, or set {mention('simulation.realisations')}."
            )
        if self.propose == "confidence":
            return by_confidence(test, simulation.panels)
        return by_spacing(test, simulation.panels, samples)

    def _density_source(self, each_samples: dict[str, Samples], tables: Database) -> str | None:
        estimates = {samples.name: name for name, samples in reversed(each_samples.items())}
        if not self.density_estimate:
            fit = [
                estimates[name]
                for name in density_columns(tables)
                if name in estimates and is_plausible(each_samples[estimates[name]])
            ]
            stated = self.density or self.domain_densities or not self.measured_density
            return fit[0] if fit and len(estimates) > 1 and not stated else None
        estimates |= {name: name for name in each_samples}
        if found := find_name(self.density_estimate, estimates):
            return estimates[found]
        raise InputError(
            f"There is no estimate of '{self.density_estimate}'. Add one with the density as its "
            f"grade. The estimates are: {listed(each_samples)}."
        )

    def figures(self, result: Resource) -> list[Figure]:
        rows = [
            (name, title, own.count(), own.min(), own.max())
            for name, title in result.titles.items()
            for own in [result.table[name]]
        ]
        table = pd.DataFrame(rows, columns=["Column", "Estimate", "Blocks", "Minimum", "Maximum"])
        figures: list[Figure] = [Table("Estimates in the model", table)]
        if (classes := result.column("class")) is not None:
            counts = classes.value_counts(sort=False).rename_axis("Class")
            figures.append(Table("Classes", counts.reset_index(name="Blocks"), result.class_rule))
        return figures

    def shapes(self, result: Resource) -> list[Shape]:
        if len(result.grades) == 1 and result.roles.keys().isdisjoint({"density", "class"}):
            return []
        classed = "class" in result.roles
        layer = result.shape(
            result.table,
            result.column("proportion"),
            name="Combined model",
            colour_by=result.roles.get("class") or next(iter(result.grades)),
            visible=classed,
            covers=("Blocks", "Realisations") if classed else (),
        )
        return [layer]
