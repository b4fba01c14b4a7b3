"""What the results of every model have."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from pysurvstat.core.curves import Evaluator, SurvivalCurves
from pysurvstat.core.errors import ConvergenceWarning, warn
from pysurvstat.core.report import Summarised, describe_rows
from pysurvstat.formula.design import Design
from pysurvstat.formula.recipe import NewRows

# How many columns a summary lists for a model that may have thousands.
SHOWN = 15


class Saveable(Summarised):
    """A fit that can be written to a file."""

    def save(self, path: Any, *, intervals: bool = False) -> None:
        """Write the fit, without its training rows, for `pysurvstat.load`.

        With `intervals`, a Cox model keeps the risk-set covariate means that the intervals of its
        predictions need. The last of those can be one patient's row.
        """
        from pysurvstat import storage

        storage.save(self, path, intervals=intervals)

    def remove_data(self) -> None:
        """Drop the training rows from these results, as saving and loading would."""
        from pysurvstat import storage

        self.__dict__ = vars(storage.without_rows(self))

    @staticmethod
    def load(path: Any, **options: Any) -> Any:
        """The same as `pysurvstat.load`."""
        from pysurvstat import storage

        return storage.load(path, **options)


class Results(Saveable):
    """A fitted model.

    Attributes
    ----------
    model : Model
    nobs : int
        The rows that were used.
    n_events : int
    n_dropped : int
        The rows that were left out, not counting those outside `subset`.
    """

    def __init__(self, model: Any, design: Design) -> None:
        self.model, self.design = model, design
        self.nobs, self.n_events = len(design.y), int(np.count_nonzero(design.y.event))
        self.n_dropped = sum(design.dropped.values())

    def problems(self) -> list[str]:
        """Why this fit should not be trusted. Summaries and tables repeat these."""
        return []

    def warn_of_problems(self) -> None:
        for problem in self.problems():
            warn(problem, ConvergenceWarning)

    def choices(self) -> dict[str, Any]:
        """What the fit and its steps chose from the data."""
        found: dict[str, Any] = {}
        for k, step in enumerate(self.design.recipe.steps):
            found |= {f"{n} ({k})" if n in found else n: v for n, v in step.choices().items()}
        return found

    def facts(self) -> dict[str, str]:
        """The opening lines of a summary."""
        return dict(self._data_facts)

    @cached_property
    def _data_facts(self) -> dict[str, str]:
        design, y = self.design, self.design.y
        facts = {"Formula": self.model.formula, "Rows": describe_rows(self.nobs, design.dropped)}
        facts["Events"] = f"{self.n_events:,}" + (y.event_label and f" ({y.event_label})")
        facts["Time unit"] = y.unit
        if design.weights is not None:
            facts["Weights"] = f"case weights that sum to {design.weights.sum():,.6g}"
        if design.strata is not None and not self.model.needs.groups:
            facts["Strata"] = f"{len(design.strata.levels):,} ({design.recipe.strata_name})"
        return {name: text for name, text in facts.items() if text}

    def __repr__(self) -> str:
        name = type(self.model).__name__
        return f"<{name} results: {self.nobs:,} rows, {self.n_events:,} events; see .summary()>"


class PredictiveResults(Results):
    """A fitted model that predicts survival curves. A family writes `evaluator`."""

    @abstractmethod
    def evaluator(self, rows: NewRows) -> Evaluator:
        """The curves of coded, complete rows."""

    def predict_survival(
        self, new: Any = None, *, strata: Any = None, offset: Any = None
    ) -> SurvivalCurves:
        """Each subject's survival curve.

        Parameters
        ----------
        new : table, optional
            The subjects, with columns matched by name. By default, the rows of the fit.
        strata, offset : array_like, optional
            Needed only if the model was given these as arrays.
        """
        return self.curves(self.design.rows(new, strata=strata, offset=offset))

    def curves(self, rows: NewRows) -> SurvivalCurves:
        return rows.curves(self.evaluator(rows))
