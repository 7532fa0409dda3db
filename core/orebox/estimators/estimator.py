"""An estimator is its settings; fitting one returns a separate model."""

from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, ConfigDict, PlainSerializer, SerializationInfo, ValidationInfo

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.registry import ESTIMATORS
from orebox.base.settings import Settings, setting
from orebox.estimators.model import Model
from orebox.estimators.unfolded import UnfoldedModel
from orebox.grades.samples import Samples
from orebox.variogram.folding import unfolded
from orebox.variogram.model import Variogram


class Estimator(Settings):
    """A method and its settings. A subclass names itself and writes `train`.

    Its docstring, which says when to choose it, is shown to the user. Raise `version` whenever
    the method gives other estimates for the same settings.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    version: ClassVar[int] = 1

    # Whether two domains may train at once, which takes twice the working memory.
    trains_together: ClassVar[bool] = False

    def fit(self, samples: Samples, feedback: Feedback | None = None) -> Model:
        """Fit to the samples, from which any setting left unset is derived."""
        if not isinstance(samples, Samples):
            raise TypeError("fit takes orebox.Samples(xyz, values, holes=holes)")
        feedback = feedback or Feedback()
        samples, unfolding = unfolded(samples, self.finds_folds)
        model = self.train(samples, feedback)
        if not unfolding:
            return model
        message = "The grades follow folded beds, so distances are measured along those."
        feedback.report(Finding("Local orientation", message))
        return UnfoldedModel(model.settings, model, unfolding)

    @property
    def finds_folds(self) -> bool:
        """Whether it looks for folds in the grades: if it fits a variogram, or has one of folds."""
        variogram = dict(self).get("variogram", False)
        return variogram is None or bool(variogram and variogram.unfolded)

    def train(self, samples: Samples, feedback: Feedback) -> Model:
        raise NotImplementedError

    def with_variogram(self, variogram: Variogram) -> Estimator:
        """This method, using the variogram if it needs one and was given none."""
        unset = dict(self).get("variogram", False) is None
        return self.replace(variogram=variogram) if unset else self

    def in_words(self) -> str:
        return f"{self.title} {super().in_words()}"

    @classmethod
    def doc_example(cls) -> list[str]:
        return [
            'samples = ob.demo_project().run("samples")  # or ob.Samples(xyz, values, holes=holes)',
            f"model = ob.{cls.__name__}().fit(samples)",
            'grades = model.predict(samples.xyz[:3] + 10)["estimate"]',
        ]

    @classmethod
    def presets(cls) -> dict[str, Estimator]:
        """Named sets of settings to offer beside the defaults."""
        return {}


class AbsentMethod(Estimator):
    """This method belongs to a plugin that is not installed. Its settings are kept as they were."""

    model_config = ConfigDict(extra="allow")
    name = "absent"
    title = "Missing plugin"

    method: str = setting("", "Method", "The name that the plugin gave it.")

    def train(self, samples: Samples, feedback: Feedback) -> Model:
        raise InputError(
            f"Install the plugin that has the method '{self.method}', or choose another."
        )


def _parse_method(given: Any, info: ValidationInfo) -> Any:
    if isinstance(given, str):
        return ESTIMATORS[given]()
    if isinstance(given, dict):
        if not isinstance(given.get("method"), str):
            raise ValueError('Name the method, as in {"method": "idw", "power": 2}')
        settings = {name: value for name, value in given.items() if name != "method"}
        if (info.context or {}).get("stored") and not ESTIMATORS.loads(given["method"]):
            return AbsentMethod.model_validate(given)
        return ESTIMATORS[given["method"]].model_validate(settings, context=info.context)
    return given


def _dump_method(method: Estimator, info: SerializationInfo) -> dict[str, Any]:
    return {"method": method.name, **method.model_dump(mode=info.mode)}


# The type of a setting that holds any estimator. It also accepts an estimator's name.
Method = Annotated[Estimator, BeforeValidator(_parse_method), PlainSerializer(_dump_method)]
