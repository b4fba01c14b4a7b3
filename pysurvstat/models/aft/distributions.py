"""The standard error distributions, with derivatives that stay finite far in the tails."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from pysurvstat.core.types import Floats

# A function of z, and its first and second derivatives.
Jet = tuple[Floats, Floats, Floats]
_LOG_ROOT_TWO_PI = float(np.log(2 * np.pi) / 2)


class Errors(ABC):
    """A standard distribution, with its `mean` and standard `deviation`."""

    mean, deviation = 0.0, 1.0

    @abstractmethod
    def log_density(self, z: Floats) -> Jet: ...

    @abstractmethod
    def log_survival(self, z: Floats) -> Jet: ...

    def log_cdf(self, z: Floats) -> Jet:
        """For a symmetric distribution."""
        value, slope, curvature = self.log_survival(-z)
        return value, -slope, curvature

    @abstractmethod
    def survival(self, z: Floats) -> Floats: ...

    @abstractmethod
    def inverse_survival(self, level: Floats) -> Floats: ...

    @abstractmethod
    def limited_mean(self, z: Floats, scale: Floats) -> Floats:
        """The mean of ``exp(scale * min(error, z))``."""

    def excess(self, z: Floats) -> Floats:
        """The mean of ``max(error - z, 0)``, for a distribution that is used without logs."""
        raise NotImplementedError


class Extreme(Errors):
    """The smallest extreme value, whose exponential is Weibull."""

    mean, deviation = -float(np.euler_gamma), float(np.pi / np.sqrt(6))

    @staticmethod
    def _exp(z: Floats) -> Floats:
        # The cap keeps squares finite. No maximum lies anywhere near it.
        return np.exp(np.minimum(z, 300.0))

    def log_density(self, z: Floats) -> Jet:
        minus = -self._exp(z)
        return z + minus, 1 + minus, minus

    def log_survival(self, z: Floats) -> Jet:
        minus = -self._exp(z)
        return minus, minus, minus

    def log_cdf(self, z: Floats) -> Jet:
        w = self._exp(z)
        slope = 1 / special.exprel(w)
        low = z + np.log(special.exprel(-np.minimum(w, 1)))
        value = np.where(z < 0, low, np.log1p(-np.exp(-np.maximum(w, 1))))
        return value, slope, slope * (1 - w - slope)

    def survival(self, z: Floats) -> Floats:
        return np.exp(-self._exp(z))

    def inverse_survival(self, level: Floats) -> Floats:
        return np.log(-np.log(level))

    def limited_mean(self, z: Floats, scale: Floats) -> Floats:
        return special.gamma(1 + scale) * special.gammainc(scale, self._exp(z))


class Normal(Errors):
    def log_density(self, z: Floats) -> Jet:
        return -z * z / 2 - _LOG_ROOT_TWO_PI, -z, np.full(z.shape, -1.0)

    def log_survival(self, z: Floats) -> Jet:
        hazard = np.sqrt(2 / np.pi) / special.erfcx(z / np.sqrt(2))
        # Far out, hazard - z cancels, and the first terms of its series are exact.
        curvature = np.where(z > 1e3, 1 / np.maximum(z, 1) ** 2 - 1, hazard * (z - hazard))
        return special.log_ndtr(-z), -hazard, curvature

    def survival(self, z: Floats) -> Floats:
        return special.ndtr(-z)

    def inverse_survival(self, level: Floats) -> Floats:
        return -special.ndtri(level)

    def limited_mean(self, z: Floats, scale: Floats) -> Floats:
        z = np.minimum(z, 1e3)
        below = scale**2 / 2 + special.log_ndtr(z - scale)
        return np.exp(below) + np.exp(scale * z + special.log_ndtr(-z))

    def excess(self, z: Floats) -> Floats:
        z = np.minimum(z, 1e3)
        return np.exp(-z * z / 2 - _LOG_ROOT_TWO_PI) - z * special.ndtr(-z)


class Logistic(Errors):
    deviation = float(np.pi / np.sqrt(3))

    def log_density(self, z: Floats) -> Jet:
        value, slope, curvature = self.log_survival(z)
        return z + 2 * value, 1 + 2 * slope, 2 * curvature

    def log_survival(self, z: Floats) -> Jet:
        small = np.exp(-np.abs(z))
        share = 1 / (1 + small)
        slope = -share * np.where(z > 0, 1, small)
        return -np.maximum(z, 0) - np.log1p(small), slope, -small * share * share

    def survival(self, z: Floats) -> Floats:
        return special.expit(-z)

    def inverse_survival(self, level: Floats) -> Floats:
        return -special.logit(level)

    def limited_mean(self, z: Floats, scale: Floats) -> Floats:
        """A hypergeometric function at first; then, where that loses digits, a geometric series."""
        turn = np.minimum(z, 0.6)
        total = np.exp(scale * turn) * special.hyp2f1(1, scale, 1 + scale, -np.exp(turn))
        later = z > turn
        own, span = scale[later], np.minimum(z[later] - 0.6, 1e6)
        for k in range(64):
            rate = own - 1 - k
            term = np.exp(0.6 * rate) * span * special.exprel(rate * span)
            total[later] += (-1) ** k * own * term
        return np.where((z == np.inf) & (scale >= 1), np.inf, total)

    def excess(self, z: Floats) -> Floats:
        return np.logaddexp(0, -z)


@dataclass(frozen=True)
class Distribution:
    """Time, or its log, is the linear predictor plus scale times the errors."""

    title: str
    errors: Errors
    logged: bool = True
    has_scale: bool = True

    def forward(self, times: Floats) -> Floats:
        """Times on the scale of the linear predictor."""
        if not self.logged:
            return times
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(times, 0))

    def back(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(values) if self.logged else values


DISTRIBUTIONS = {
    "weibull": Distribution("Weibull", Extreme()),
    "exponential": Distribution("Exponential", Extreme(), has_scale=False),
    "lognormal": Distribution("Log-normal", Normal()),
    "loglogistic": Distribution("Log-logistic", Logistic()),
    "gaussian": Distribution("Gaussian", Normal(), logged=False),
    "logistic": Distribution("Logistic", Logistic(), logged=False),
}
