"""What a model family supplies so that its predictions can be `SurvivalCurves`."""

from abc import ABC, abstractmethod

import numpy as np

from pysurvstat.core.errors import NotAvailableError
from pysurvstat.core.types import Floats, Ints

# As in R, a step that is this close to a level counts as lying on it.
LEVEL_TOLERANCE = float(np.sqrt(np.finfo(float).eps))


class Evaluator(ABC):
    """Curves in factorised form. Every method answers for one block of `rows`.

    Attributes
    ----------
    width : how many numbers one row takes while it is evaluated; this sizes the blocks
    origin : the time from which areas are measured
    stepped : whether the curves are step functions
    """

    width: int = 1
    origin: float = 0.0
    stepped: bool = True

    @abstractmethod
    def survival(self, rows: Ints, times: Floats) -> Floats:
        """S(t), flat past the end. `times` has one row for all curves, or one for each."""

    @abstractmethod
    def crossing(self, rows: Ints, level: Floats) -> Floats:
        """When each curve falls to its level; NaN if it never does."""

    @abstractmethod
    def area(self, rows: Ints, tau: Floats) -> Floats:
        """The area under each curve from the origin to its `tau`, which is not past its end."""

    @abstractmethod
    def end(self, rows: Ints) -> Floats:
        """Each curve's last time; infinite for a parametric curve."""

    def knots(self, rows: Ints) -> Floats | None:
        """The times at which any of these curves jumps; None for smooth curves."""
        return None

    def limits(
        self, rows: Ints, times: Floats, alpha: float, conf_type: str | None
    ) -> tuple[Floats, Floats]:
        """Pointwise confidence limits. No `conf_type` means the model's default."""
        raise NotAvailableError("These curves have no confidence intervals.")

    def own_survival(self, rows: Ints, times: Floats) -> Floats:
        """Each curve at its own time."""
        return self.survival(rows, times[:, None])[:, 0]


def midpoint_rule(reached: Floats, passed: Floats, end: Floats) -> Floats:
    """R's quantile of a step curve: the middle of a stretch that lies on the level.

    `reached` and `passed` are the first times at or below, and below, the level (NaN if never).
    """
    return (reached + np.where(np.isnan(passed), end, passed)) / 2
