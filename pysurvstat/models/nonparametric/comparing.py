"""Tests that groups have the same survival, or the same incidence of one cause."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks, limits
from pysurvstat.core.columns import Factor, label, read_numbers
from pysurvstat.core.errors import DataError, OptionError
from pysurvstat.core.frames import float_frame
from pysurvstat.core.inference import ADJUSTMENTS, ChiSquareTest, adjust_pvalues
from pysurvstat.core.newton import independent_columns, quadratic_form
from pysurvstat.core.types import Floats
from pysurvstat.formula.design import Design, Needs
from pysurvstat.models.base import Model
from pysurvstat.models.nonparametric.gray import gray_scores
from pysurvstat.models.nonparametric.grouped import group_index
from pysurvstat.models.nonparametric.log_rank import log_rank_sums
from pysurvstat.models.options import Controls, Options


@dataclass(frozen=True, repr=False)
class GroupTest(ChiSquareTest):
    """A test with a `table` of its groups, and the `variance` of their scores."""

    variance: Floats = field(compare=False)
    n_dropped: int
    _groups: tuple[Factor, list[str]] = field(compare=False)
    _columns: dict[str, Floats] = field(compare=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        columns = {"n": self._groups[0].counts(), **self._columns}
        return pd.DataFrame(columns, group_index(*self._groups))


@dataclass(frozen=True, kw_only=True, eq=False)
class _GroupOptions(Options):
    strata: Any = None


class _Groups(Model[_GroupOptions, Design]):
    Options = _GroupOptions
    needs = Needs(("right", "counting"), "The log-rank test", groups="apart")

    def fit_design(self, design: Design, controls: Controls) -> Design:
        groups = design.others.get("group")
        if groups is None or len(groups.levels) < 2:
            raise DataError("A test needs at least two groups on the right of the formula.")
        remedy = "A continuous variable belongs in a Cox model."
        cells = len(groups.levels) * len(design.y)
        limits.enforce(cells, limits.GROUP_CELLS, "rows times groups", remedy)
        limits.enforce(len(groups.levels), limits.GROUPS, "groups", remedy)
        return design


class _CauseGroups(_Groups):
    needs = Needs(("mstate",), "Gray's test", groups="apart")


def _test(design: Design, score: Floats, variance: Floats, columns: dict[str, Floats]) -> GroupTest:
    used = variance.diagonal() > 1e-12 * variance.diagonal().max(initial=0)
    size, kept = np.sqrt(variance.diagonal()[used]), variance[used][:, used]
    df = int(np.count_nonzero(independent_columns(kept / size / size[:, None])))
    groups, dropped = (design.others["group"], design.role_names["group"]), design.dropped.values()
    return GroupTest(quadratic_form(score[used], kept), df, variance, sum(dropped), groups, columns)


def _logrank(design: Design, rho: float) -> GroupTest:
    checks.number("rho", rho)
    groups = design.others["group"]
    sums = log_rank_sums(design.y, groups.codes, len(groups.levels), design.strata_codes, rho)
    observed, expected, variance = sums
    columns = {"observed": observed, "expected": expected}
    return _test(design, observed - expected, variance, columns)


def logrank(
    formula: Any, data: Any, *, rho: float = 0, trend: Any = False, **options: Any
) -> GroupTest:
    """The log-rank test that groups have the same hazard, equal to R's ``survdiff``.

    Parameters
    ----------
    formula : str or Surv
        The groups are on the right, and ``strata()`` stratifies. (start, stop] rows are allowed.
    data : table or array_like
        The formula's table; with a `Surv`, the groups.
    rho : float
        Weight each event by the pooled survival just before it, to this power. 1 is Peto's test.
    trend : bool or array_like
        Test for a trend across the groups, scored 1, 2, ... or as given, on one degree of freedom.
    strata, subset, context : optional
        As in `CoxPH`.

    References
    ----------
    Harrington and Fleming (1982), Biometrika 69:553.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> ps.logrank("Surv(time, status) ~ sex", ps.datasets.load("lung"))
    10.33 on 1 df, p = 0.001
    """
    found = _logrank(_Groups.from_either(formula, data, **options).fit(), rho)
    if trend is False:
        return found
    table = found.table
    scores = np.arange(1.0, len(table) + 1) if trend is True else read_numbers(trend, "trend")
    if len(scores) != len(table) or not np.ptp(scores) > 0:
        raise OptionError(f"trend needs {len(table)} scores, one for each group, that differ.")
    gap = scores @ (table["observed"] - table["expected"])
    return replace(found, statistic=float(gap**2 / (scores @ found.variance @ scores)), df=1)


def pairwise_logrank(
    formula: Any, data: Any, *, rho: float = 0, adjust: str = "holm", **options: Any
) -> pd.DataFrame:
    """`logrank` for each pair of groups alone: ``statistic``, ``pvalue`` and ``adjusted``.

    `adjust` is "holm", "bonferroni", "fdr" (Benjamini-Hochberg) or "none".
    """
    checks.choice("adjust", adjust, ADJUSTMENTS)
    design = _Groups.from_either(formula, data, **options).fit()
    groups, rows = design.others["group"], {}
    for a, b in combinations(range(len(groups.levels)), 2):
        pair = np.flatnonzero((groups.codes == a) | (groups.codes == b))
        found = _logrank(design.take(pair), rho)
        rows[label(groups.levels[a]), label(groups.levels[b])] = found.statistic, found.pvalue
    statistic, pvalue = np.array([*rows.values()]).T
    columns = {"statistic": statistic, "pvalue": pvalue, "adjusted": adjust_pvalues(pvalue, adjust)}
    return float_frame(columns, pd.MultiIndex.from_tuples(rows, names=["first", "second"]))


def gray_test(
    formula: Any, data: Any, *, cause: Any = None, rho: float = 0, **options: Any
) -> GroupTest:
    """Gray's test that groups share the cumulative incidence of a cause, as cmprsk's ``cuminc``.

    The response is ``Surv(time, status, type="mstate")``, and `cause` is the first by default.
    The other parameters are those of `logrank`.

    References
    ----------
    Gray (1988), Annals of Statistics 16:1141.
    """
    checks.number("rho", rho, -10)
    design = _CauseGroups.from_either(formula, data, **options).fit()
    design.y.require_no_entry("Gray's test")
    groups, own = design.others["group"], design.y.is_cause(cause, default_first=True)
    score, variance = gray_scores(design.y, own, groups.codes, design.strata_codes, rho)
    events = np.bincount(groups.codes, own)
    return _test(design, score, variance, {"events": events, "score": score})
