"""A step is its settings and the work that they ask for."""

from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from orebox.base.settings import Settings

if TYPE_CHECKING:
    from orebox.base.figures import Figure, Track
    from orebox.base.shapes import Shape


class Step[Result](Settings):
    """One node of a project. The docstring of a subclass is its help, shown to the user.

    The graph is read from parameter names. In each method below, a parameter named after a step
    receives that step's result:

    - with a default of `None`, only if the user has set that step up;
    - with the prefix `each_`, as a dict over the project's estimates, by their names;
    - with the prefix `settings_of_`, that step's settings instead, so that it need not run.

    In `run`, a parameter named `plan` receives every setting of the project. Only those of the
    step's own inputs may bear on its result.

    A project has several estimates when it models several grades or methods. Each keeps its own
    settings for the steps that are `per_estimate`, and shares the rest.

    Raise `version` whenever the step gives something else for the same settings. Saved results of
    an earlier version are then shown as they were, and feed no new work.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    group: ClassVar[str] = "Plugins"
    per_estimate: ClassVar[bool] = False
    version: ClassVar[int] = 1
    # The name of its only shape, if that is a hidden surface to be built only when shown.
    slow_surface: ClassVar[str] = ""

    @property
    def for_one_estimate(self) -> bool:
        """Whether these settings belong to the active estimate, and not to all of them."""
        return self.per_estimate

    @classmethod
    def doc_example(cls) -> list[str]:
        reads_files = cls.name in ("tables", "readings")
        return [
            f"project = ob.{'bench' if cls.group == 'Blast holes' else 'demo'}_project()",
            *([] if reads_files else [f"project.set(ob.{cls.__name__}())"]),
            f'result = project.run("{cls.name}")',
        ]

    def run(self, *args: Any, **kwargs: Any) -> Result:
        """Make the result, a `Record`. A parameter named `feedback` receives the `Feedback`."""
        raise NotImplementedError

    def needs(self, name: str) -> bool:
        """False for an input that these settings make needless. It then arrives as `None`."""
        return True

    def derived(self, result: Result) -> dict[str, Any]:
        """What the automatic settings came to, by field, for the form and the report.

        By default the result tells, through its `settings` or through fields of the same names.
        """
        if isinstance(settings := getattr(result, "settings", None), Settings):
            return dict(settings)
        names = [field.name for field in fields(result)] if is_dataclass(result) else []
        values = {name: getattr(result, name) for name in names if name in type(self).model_fields}
        return {name: value for name, value in values.items() if _is_plain(value)}

    def figures(self, *args: Any, **kwargs: Any) -> list[Figure]:
        """Tables and plots of the parameter `result`."""
        return []

    def shapes(self, *args: Any, **kwargs: Any) -> list[Shape]:
        """What the parameter `result` adds to the 3D view."""
        return []

    def tracks(self, *args: Any, **kwargs: Any) -> list[Track]:
        """What the parameter `result` adds to the strip log of the parameter `hole`."""
        return []


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float | str | Settings)
