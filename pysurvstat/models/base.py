"""The one way to build, change and fit a model."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.errors import DataError, OptionError, suggest
from pysurvstat.core.surv import Surv, as_surv
from pysurvstat.core.table import as_table
from pysurvstat.core.types import Ints
from pysurvstat.formula.building import build_design
from pysurvstat.formula.design import Design, Needs
from pysurvstat.formula.source import Source
from pysurvstat.formula.terms import read_formula
from pysurvstat.models.options import CONTROLS, Controls, Options

O = TypeVar("O", bound=Options)  # noqa: E741
R = TypeVar("R")


@dataclass(frozen=True, repr=False)
class Spec:
    """A model's recipe with no data: its family and options. Made by ``Model.spec``."""

    family: type["Model"]
    options: Options

    def __call__(self, y: Surv, X: Any = None) -> "Model":
        """The model of these arrays."""
        return self.family(y, X, **self.options.as_dict())

    def from_formula(self, formula: str, data: Any) -> "Model":
        """The model of this formula and table."""
        return self.family.from_formula(formula, data, **self.options.as_dict())

    def bind(self, source: Source) -> Any:
        """The model of rows that are ready, which keep the roles that this recipe does not set."""
        inputs = {role: v for role, v in self.options.row_inputs().items() if v is not None}
        return self.family.from_source(
            source.with_inputs(inputs, self.options.context), self.options
        )

    def update(self, **options: Any) -> Self:
        """A recipe with some options changed."""
        merged = self.options.as_dict() | options
        return replace(self, options=self.options.read(merged, self.family.__name__))

    def __repr__(self) -> str:
        return f"{self.family.__name__}.spec({', '.join(self.options.describe())})"


class Model(ABC, Generic[O, R]):
    """Options, a formula and raw rows. Nothing is learned and no row is dropped until `fit`.

    A family sets `Options` and `needs`, and writes `fit_design`.
    """

    Options: ClassVar[type[Any]]
    Spec: ClassVar[type[Spec]] = Spec
    needs: ClassVar[Needs]
    composite: ClassVar[bool] = False
    """Whether it fits other models, and so has no design of its own."""

    def __init__(self, y: Surv, X: Any = None, **options: Any) -> None:
        self.options: O = self.Options.read(options, type(self).__name__)
        self.source = Source.from_arrays(y, X, self.options.row_inputs())

    @classmethod
    def from_formula(cls, formula: str, data: Any, **options: Any) -> Self:
        """Build the model from an R formula and a pandas, Polars or Arrow table."""
        read = cls.Options.read(options, cls.__name__)
        source = Source.from_formula(read_formula(formula), data, read.row_inputs(), read.context)
        return cls.from_source(source, read)

    @classmethod
    def from_either(cls, formula: Any, data: Any, **options: Any) -> Self:
        """For the functions that take a formula and a table, or a `Surv` and columns."""
        build: Any = cls.from_formula if isinstance(formula, str) else cls
        return build(formula, data, **options)

    @classmethod
    def from_source(cls, source: Source, options: O) -> Self:
        model = object.__new__(cls)
        model.source, model.options = source, options
        return model

    @classmethod
    def spec(cls, **options: Any) -> Any:
        """The model's recipe with no data, to be given rows later."""
        return cls.Spec(cls, cls.Options.read(options, cls.__name__))

    @property
    def formula(self) -> str:
        """The formula as typed; empty for a model made from arrays."""
        return self.source.formula.text

    @property
    def y(self) -> Surv:
        """The response of all raw rows."""
        return self.source.y

    def update(self, rows: Any = None, **options: Any) -> Self:
        """A new model with other rows, other options, or both.

        Parameters
        ----------
        rows : array_like, slice or table, optional
            Positions among the raw rows, which may repeat; a boolean mask; or a new table for
            the formula. Options that are arrays follow the chosen rows.
        **options
            Arrays given here have a value for each row of the new model.
        """
        new = copy.copy(self)
        new.options = self.options.read(self.options.as_dict() | options, type(self).__name__)
        inputs, context = new.options.row_inputs(), new.options.context
        if hasattr(rows, "columns"):
            new.source = Source.from_formula(self.source.formula, rows, inputs, context)
            return new
        if rows is not None:
            new.source = self.source.take(self._positions(rows))
        changed = {
            role: inputs.get(role) for role in options if role in {*inputs, *new.source.roles}
        }
        new.source = new.source.with_inputs(changed, context)
        return new

    @property
    def title(self) -> str:
        return type(self).__name__

    def outcomes(self, new: Any, y: Surv | None = None) -> Surv:
        """The response of new rows: `y`, or the formula's, with the training status coding."""
        if y is not None:
            checks.shared_index({"the new rows": as_table(new), "y": as_surv(y)})
            return y
        if not self.formula:
            raise OptionError("A model made from arrays needs the new rows' outcomes as y=.")
        found = Source.from_formula(self.source.formula, new, {}, self.options.context).y
        # A column of ones alone reads as events, but means censored where training had 1/2.
        if (
            self.y.event_label.endswith(" = 2")
            and found.event[~found.missing].all()
            and found.event_label.endswith(" = 1")
        ):
            return found.with_events(np.zeros(len(found), dtype=bool), self.y.event_label)
        return found

    # statsmodels' summary_col asks a model for these.

    @property
    def endog_names(self) -> str:
        return self.y.time_name

    @property
    def exog_names(self) -> list[str]:
        return self.parameter_names(self.design())

    def parameter_names(self, design: Design) -> list[str]:
        return design.names

    def remarks(self) -> list[str]:
        """Sentences for a summary about how these options treat the data."""
        return []

    def grouped(self, groups: Any) -> Self:
        """This model with the subjects that folds must keep whole; by default, its clusters."""
        return self.from_source(self.source.grouped(groups), self.options)

    def _positions(self, rows: Any) -> Ints:
        everyone = np.arange(len(self.y))
        if isinstance(rows, slice):
            return everyone[rows]
        chosen = np.asarray(rows)
        if chosen.dtype == bool:
            checks.shared_index({"the model": self.source.table, "rows": rows})
        elif chosen.ndim != 1 or chosen.dtype.kind not in "iu":
            raise OptionError("rows must be positions, a boolean mask or a table.")
        elif len(chosen) and not -len(everyone) <= chosen.min() <= chosen.max() < len(everyone):
            raise DataError(f"rows must be positions below {len(everyone):,}, not index labels.")
        return everyone[chosen]

    def data_needs(self) -> Needs:
        """What the data must be like under these options."""
        roles = frozenset(self.options.row_inputs())
        return self.needs._replace(name=self.needs.name or type(self).__name__, roles=roles)

    def design(self) -> Design:
        """The model matrix `X`, its column `names`, and the other arrays of the complete rows."""
        blocks, steps = getattr(self.options, "blocks", None), getattr(self.options, "steps", ())
        return build_design(self.source, self.data_needs(), self.options.context, blocks, steps)

    def fit(self, **controls: Any) -> R:
        """Fit the model and return its results.

        Parameters
        ----------
        maxiter : int, optional
        tol : float, optional
            Iteration stops when no coefficient of a standardised column moves by more.
        start_params : array_like or Series, optional
        n_jobs : int, optional
            Workers, for the models that can use several; -1 means all cores.
        progress : bool, optional
            Whether a long fit shows a progress bar.
        """
        return self.fit_with(self._read_controls(controls))

    def fit_with(self, controls: Controls) -> R:
        return self.fit_design(self.design(), controls)

    def fit_path(self, option: str, values: Iterable[Any], **controls: Any) -> list[R]:
        """A fit for each value of one option, sharing work where the family can.

        A fit at one `l2`, `C1` or `penalty` starts from the one before, and a forest takes
        smaller `n_trees` as prefixes of the largest.
        """
        read, models = self._read_controls(controls), [self.update(**{option: v}) for v in values]
        if not models or self.composite or option in self.options.shaping():
            return [model.fit(**controls) for model in models]
        return self.fit_many(models, replace(self.design(), shared=True), read)

    def _read_controls(self, controls: dict[str, Any]) -> Controls:
        for name in controls.keys() - CONTROLS:
            own = name in self.Options.__dataclass_fields__
            hint = " It is an option of the model itself." if own else suggest(name, CONTROLS)
            raise OptionError(f"fit() has no argument {name!r}.{hint}")
        return Controls(**controls)

    @abstractmethod
    def fit_design(self, design: Design, controls: Controls) -> R:
        """Fit arrays that are ready."""

    @classmethod
    def fit_many(cls, models: Sequence[Self], design: Design, controls: Controls) -> list[R]:
        """Fit models of this family, which differ in no option that shapes the design."""
        return [model.fit_design(design, controls) for model in models]

    def __repr__(self) -> str:
        parts = [repr(self.formula)] * bool(self.formula) + [f"{len(self.y):,} rows"]
        return f"<{type(self).__name__}: {', '.join(parts + self.options.describe())}>"


def alike(models: Sequence[Model], *, but: str) -> bool:
    """Whether models that were made from one another differ in no other option."""
    first, *others = [vars(model.options) for model in models]
    return all(own[name] is first[name] for own in others for name in first if name != but)
