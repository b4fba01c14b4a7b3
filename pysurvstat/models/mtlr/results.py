"""The results of MTLR."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.formatting import format_number, format_time
from pysurvstat.core.report import Report, Section
from pysurvstat.formula.design import Design
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.mtlr.curves import MTLREvaluator, Parameters
from pysurvstat.models.mtlr.problem import Fit
from pysurvstat.models.results import SHOWN, PredictiveResults


class MTLRResults(PredictiveResults):
    """A fitted MTLR model. Its curves are monotone splines through the time points.

    Attributes
    ----------
    time_points : ndarray
    weights : DataFrame
        For each standardised column and time point. A positive weight raises the chance of an
        event before that point.
    bias : Series
    objective : float
    converged : bool
    """

    def __init__(self, model: Any, design: Design, fitted: Parameters, fit: Fit) -> None:
        super().__init__(model, design)
        self.fitted, self.time_points, self.objective = fitted, fitted.points.copy(), fit.objective
        self.iterations, self.converged = fit.iterations, fit.converged
        self.warn_of_problems()

    def problems(self) -> list[str]:
        message = f"The fit did not converge in {self.iterations} iterations. Try a larger C1."
        return [] if self.converged else [message]

    @property
    def weights(self) -> pd.DataFrame:
        times = pd.Index(self.time_points, name="time")
        return pd.DataFrame(self.fitted.weights, self.design.names, times, copy=True)

    @property
    def bias(self) -> pd.Series:
        return pd.Series(self.fitted.bias, self.weights.columns, name="bias", copy=True)

    def evaluator(self, rows: NewRows) -> MTLREvaluator:
        return MTLREvaluator(self.fitted, rows.X)

    def report(self, alpha: float = 0.05) -> Report:
        points, weights, facts = self.time_points, self.fitted.weights, self.facts()
        span = f"{format_time(points[0])} to {format_time(points[-1])}"
        facts |= {"Time points": f"{len(points)}, from {span}", "C1": f"{self.model.options.C1:g}"}
        parts = [part for part in np.array_split(np.arange(len(points)), 3) if len(part)]
        sums = {
            f"to {format_time(points[part[-1]])}": weights[:, part].sum(axis=1) for part in parts
        }
        frame = pd.DataFrame(sums | {"all": weights.sum(axis=1)}, self.design.names)
        largest = np.argsort(-np.abs(weights).sum(axis=1), kind="stable")[:SHOWN]
        title = "Weights of standardised columns, summed over periods (positive: earlier events)"
        section = Section(frame.iloc[largest], {n: (n, format_number) for n in frame}, title)
        notes = self.problems()
        if len(frame) > SHOWN:
            notes.append(f"The {SHOWN} largest of {len(frame):,} columns are shown; see .weights.")
        closing = {"Objective": format_number(self.objective, 4)}
        return Report("Multi-task logistic regression", facts, [section], closing, notes)
