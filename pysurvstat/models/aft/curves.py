"""Parametric survival curves, and their uncertainty."""

import numpy as np

from pysurvstat.core.curves import Evaluator
from pysurvstat.core.inference import critical_value, survival_limits
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.aft.distributions import Distribution
from pysurvstat.models.estimates import Estimates


class AFTEvaluator(Evaluator):
    """A location and a scale for each subject. The parameters end with the log scales, if any."""

    stepped, width = False, 8

    def __init__(self, dist: Distribution, rows: NewRows, estimates: Estimates) -> None:
        self.dist, self.X, self.estimates, params = dist, rows.X, estimates, estimates.params
        p = rows.X.shape[1]
        self.location = rows.linear(params[:p])
        self.scale_place = p + rows.strata
        self.scale = np.exp(params[self.scale_place]) if dist.has_scale else np.ones(len(rows.X))

    def _z(self, rows: Ints, times: Floats) -> Floats:
        return (self.dist.forward(times) - self.location[rows, None]) / self.scale[rows, None]

    def survival(self, rows: Ints, times: Floats) -> Floats:
        return self.dist.errors.survival(self._z(rows, times))

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        z = self.dist.errors.inverse_survival(level)
        return self.dist.back(self.location[rows] + self.scale[rows] * z)

    def area(self, rows: Ints, tau: Floats) -> Floats:
        errors, location, scale = self.dist.errors, self.location[rows], self.scale[rows]
        z = self._z(rows, tau[:, None])[:, 0]
        if not self.dist.logged:
            return scale * (errors.excess(-location / scale) - errors.excess(z))
        with np.errstate(over="ignore", invalid="ignore"):
            area = np.exp(location) * errors.limited_mean(z, scale)
        # So early that the curve is 1 to the last digit, the formulas underflow.
        return np.where(z < -40, tau, area)

    def end(self, rows: Ints) -> Floats:
        return np.full(len(rows), np.inf)

    def error(self, rows: Ints, z: Floats) -> Floats:
        """The standard error of ``location + scale * z``, for rows by values of z."""
        X, p, covariance = self.X[rows], self.X.shape[1], self.estimates.covariance
        along = X @ covariance[:p]
        variance = np.einsum("ij,ij->i", along[:, :p], X)[:, None] + np.zeros(z.shape)
        if self.dist.has_scale:
            own, lever = self.scale_place[rows], self.scale[rows, None] * z
            shared = along[np.arange(len(rows)), own, None]
            variance += lever * (2 * shared + lever * covariance[own, own, None])
        return np.sqrt(np.maximum(variance, 0))

    def limits(
        self, rows: Ints, times: Floats, alpha: float, conf_type: str | None
    ) -> tuple[Floats, Floats]:
        """By default the interval is symmetric in z, so it agrees with that of the quantiles."""
        errors, z = self.dist.errors, self._z(rows, times)
        finite = np.isfinite(z)
        inside = np.where(finite, z, 0)
        se = finite * self.error(rows, inside) / self.scale[rows, None]
        if conf_type is not None:
            log_se = -errors.log_survival(inside)[1] * se
            return survival_limits(errors.survival(z), log_se, alpha, conf_type)
        margin = critical_value(alpha) * se
        return errors.survival(z + margin), errors.survival(z - margin)
