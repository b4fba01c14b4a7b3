"""Options, which define a model, and controls, which only steer its fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from pysurvstat.core import checks
from pysurvstat.core.errors import OptionError, suggest
from pysurvstat.core.steps import Step, check_steps

# Options that hold a value for each row, as a column name or an array.
ROLES = ("subset", "weights", "strata", "cluster", "offset", "groups")


@dataclass(frozen=True, kw_only=True, eq=False)
class Options:
    """The options of every model. A family adds its own, and checks them in `check`."""

    subset: Any = None
    context: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.context is not None and not isinstance(self.context, Mapping):
            raise OptionError("context must be a dict of names and their functions or values.")
        self.check()

    def check(self) -> None:
        """Refuse values that no data could make valid."""

    @classmethod
    def read(cls, given: Mapping[str, Any], model: str) -> Self:
        known = cls.__dataclass_fields__
        for name in given.keys() - known.keys():
            hint = " It belongs in fit()." if name in CONTROLS else suggest(name, known)
            raise OptionError(f"{model} has no option {name!r}.{hint}")
        return cls(**given)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def row_inputs(self) -> dict[str, Any]:
        return {role: getattr(self, role) for role in ROLES if role in self.__dataclass_fields__}

    def shaping(self) -> set[str]:
        """The options on which the design depends."""
        return {*self.row_inputs(), "context", "blocks", "steps", "columns", "dist"}

    def describe(self) -> list[str]:
        """The options that differ from their defaults, as they would be typed."""
        shown = []
        for option in fields(self):
            value = getattr(self, option.name)
            simple = isinstance(value, str | int | float)
            if value is not option.default and not (simple and value == option.default):
                shown.append(f"{option.name}={value!r}" if simple else f"{option.name}=...")
        return shown


@dataclass(frozen=True, kw_only=True, eq=False)
class PredictiveOptions(Options):
    """The options of every model that predicts."""

    blocks: Mapping[str, Sequence[str]] | None = None
    steps: Sequence[Step] = ()

    def check(self) -> None:
        if self.blocks is not None and not isinstance(self.blocks, Mapping):
            raise OptionError('blocks must be a dict, such as {"genes": [...]}.')
        check_steps(self.steps)


@dataclass(frozen=True, kw_only=True, eq=False)
class RegressionOptions(PredictiveOptions):
    weights: Any = None
    strata: Any = None
    cluster: Any = None
    offset: Any = None
    robust: bool | None = None
    l2: float = 0.0

    def check(self) -> None:
        super().check()
        checks.flag("robust", self.robust, optional=True)
        checks.number("l2", self.l2)


@dataclass(frozen=True)
class Controls:
    """The arguments of ``fit()``. None leaves the choice to the family."""

    maxiter: int | None = None
    tol: float | None = None
    start_params: Any = None
    n_jobs: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.maxiter is not None:
            checks.count("maxiter", self.maxiter, 0)
        if self.tol is not None:
            checks.number("tol", self.tol, strict=True)
        if self.n_jobs not in (None, -1):
            checks.count("n_jobs", self.n_jobs)
        checks.flag("progress", self.progress, optional=True)

    def stopping(self, maxiter: int = 100, tol: float = 1e-9) -> dict[str, Any]:
        """`maxiter` and `tol`, given the family's defaults."""
        return {
            "maxiter": maxiter if self.maxiter is None else self.maxiter,
            "tol": self.tol or tol,
        }


CONTROLS = tuple(Controls.__dataclass_fields__)
