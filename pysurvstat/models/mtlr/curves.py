"""MTLR's fitted parameters, and the curves that they give."""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core.curves.grid import GridEvaluator
from pysurvstat.core.linear import reciprocal, row_products
from pysurvstat.core.types import Floats, Ints
from pysurvstat.models.mtlr.problem import interval_scores, softmax


@dataclass(frozen=True)
class Parameters:
    """`weights` are columns by time points, after standardising by `center` and `deviation`."""

    points: Floats
    center: Floats
    deviation: Floats
    bias: Floats
    weights: Floats


class MTLREvaluator(GridEvaluator):
    """Survival at a time point is the chance of the intervals from there on."""

    def __init__(self, fitted: Parameters, X: Floats) -> None:
        super().__init__(np.append(0.0, fitted.points), "spline")
        self.X, self.center, self.width = X, fitted.center, self.width + X.shape[1]
        self.bias = interval_scores(fitted.bias[None])
        self.slopes = interval_scores(fitted.weights * reciprocal(fitted.deviation)[:, None])

    def values(self, rows: Ints) -> Floats:
        odds = softmax(row_products(self.X[rows] - self.center, self.slopes) + self.bias)
        remaining = np.cumsum(odds[:, ::-1], axis=1)[:, ::-1]
        return remaining / remaining[:, :1]
