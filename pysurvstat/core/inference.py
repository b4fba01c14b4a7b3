"""Test results, estimates and confidence limits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from pysurvstat.core import checks
from pysurvstat.core.formatting import format_pvalue
from pysurvstat.core.types import Floats

CONF_TYPES = ("log", "log-log", "plain", "logit", "arcsin")
ADJUSTMENTS = ("holm", "bonferroni", "fdr", "none")


def critical_value(alpha: float) -> float:
    """The normal quantile of a two-sided interval with coverage ``1 - alpha``."""
    checks.number("alpha", alpha, 0, 1, strict=True)
    return float(-special.ndtri(alpha / 2))


def normal_pvalue(z: Any) -> Any:
    return 2 * special.ndtr(-np.abs(z))


def chi2_pvalue(statistic: Any, df: Any) -> Any:
    return np.where(np.greater(df, 0), special.chdtrc(df, np.maximum(statistic, 0)), np.nan)


def adjust_pvalues(pvalues: Floats, method: str) -> Floats:
    """For multiple tests, not counting any NaN.

    statsmodels' own version runs the garbage collector, which takes far longer than the tests.
    """
    order = np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))]
    out, ascending, rank = pvalues.copy(), pvalues[order], np.arange(1, len(order) + 1)
    if method == "holm":
        out[order] = np.maximum.accumulate(ascending * rank[::-1])
    elif method == "fdr":
        out[order[::-1]] = np.minimum.accumulate((ascending * len(order) / rank)[::-1])
    elif method == "bonferroni":
        out *= len(order)
    return np.minimum(out, 1)


def wald_columns(
    estimate: Floats, se: Floats, alpha: float, low: float = -np.inf, high: float = np.inf
) -> dict[str, Floats]:
    """Estimates with normal limits kept between `low` and `high`, and their tests of zero."""
    margin = critical_value(alpha) * se
    with np.errstate(divide="ignore", invalid="ignore"):
        pvalue = normal_pvalue(estimate / se)
    lower, upper = np.maximum(estimate - margin, low), np.minimum(estimate + margin, high)
    return {"estimate": estimate, "se": se, "lower": lower, "upper": upper, "pvalue": pvalue}


@dataclass(frozen=True)
class ChiSquareTest:
    """A test with `statistic`, `df` and `pvalue`."""

    statistic: float
    df: float

    @property
    def pvalue(self) -> float:
        return float(chi2_pvalue(self.statistic, self.df))

    def __repr__(self) -> str:
        pvalue = format_pvalue(self.pvalue, relation=True)
        return f"{max(self.statistic, 0):.2f} on {self.df:.4g} df, p {pvalue}"


@dataclass(frozen=True)
class Estimate:
    """A number with its standard error, which is NaN where none is defined."""

    estimate: float
    se: float = np.nan

    def conf_int(self, alpha: float = 0.05) -> tuple[float, float]:
        """Normal confidence limits."""
        margin = critical_value(alpha) * self.se
        return self.estimate - margin, self.estimate + margin

    def __float__(self) -> float:
        return self.estimate

    def __str__(self) -> str:
        return f"{self.estimate:.3f}" + (f" (SE {self.se:.3f})" if np.isfinite(self.se) else "")


@dataclass(frozen=True)
class Difference(Estimate):
    """A paired difference, with the `pvalue` of its being zero."""

    @property
    def pvalue(self) -> float:
        return float(normal_pvalue(self.estimate / self.se)) if self.se else np.nan


def survival_limits(
    survival: Floats, log_se: Floats, alpha: float, conf_type: str
) -> tuple[Floats, Floats]:
    """Limits for survival probabilities, given the standard error of their logarithm.

    The interval is symmetric on the scale that `conf_type` names. It is undefined at 0.
    """
    checks.choice("conf_type", conf_type, CONF_TYPES)
    z, s = critical_value(alpha), survival
    certain, undefined = log_se == 0, ~(s > 0)

    def limit(shift: Floats) -> Floats:
        if conf_type == "log":
            moved = s * np.exp(shift)
        elif conf_type == "log-log":
            moved = s ** np.exp(shift / np.log(s))
        elif conf_type == "plain":
            moved = s * (1 + shift)
        elif conf_type == "logit":
            moved = special.expit(special.logit(s) + shift / (1 - s))
        else:
            angle = np.arcsin(np.sqrt(s)) + shift / 2 * np.sqrt(s / (1 - s))
            moved = np.sin(np.clip(angle, 0, np.pi / 2)) ** 2
        moved.clip(0, 1, out=moved)
        moved[certain], moved[undefined] = s[certain], np.nan
        return moved

    with np.errstate(all="ignore"):
        return limit(-z * log_se), limit(z * log_se)
