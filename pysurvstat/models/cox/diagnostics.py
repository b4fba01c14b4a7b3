"""Residuals of a Cox fit, and the test of proportional hazards."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pysurvstat.core import checks
from pysurvstat.core.errors import DataError, NotAvailableError
from pysurvstat.core.inference import chi2_pvalue
from pysurvstat.core.linear import reciprocal
from pysurvstat.core.newton import quadratic_form
from pysurvstat.core.product_limit import ProductLimit
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.types import Floats

RESIDUALS = (
    "martingale",
    "deviance",
    "score",
    "schoenfeld",
    "scaled_schoenfeld",
    "dfbeta",
    "dfbetas",
)
TRANSFORMS = ("km", "rank", "identity", "log")


def _require_scores(res: Any) -> None:
    if res.problem.exact:
        raise NotAvailableError('This needs score residuals, which ties="exact" does not have.')


def residuals(res: Any, kind: str, weighted: bool | None) -> Any:
    checks.choice("kind", kind, RESIDUALS)
    checks.flag("weighted", weighted, optional=True)
    problem, estimates, design = res.problem, res.estimates, res.design
    sets, likelihood, eta = problem.sets, problem.likelihood, problem.eta(estimates.solution.params)
    state, weights = likelihood.hazards(eta), likelihood.weights
    if weighted is None:
        weighted = kind in ("dfbeta", "dfbetas")
    factor = weights if weighted else np.ones(len(weights))
    if kind in ("martingale", "deviance"):
        expected = state.expected / weights
        values = sets.event - expected
        if kind == "deviance":
            values = np.sign(values) * np.sqrt(
                np.abs(-2 * (values + special.xlogy(sets.event, expected)))
            )
        return pd.Series(sets.unsort(values * factor), design.index, name=kind)
    _require_scores(res)
    deviation = reciprocal(problem.factor)
    if "schoenfeld" in kind:
        rows = np.flatnonzero(sets.event)
        rows = rows[np.lexsort((sets.order[rows], sets.slot[rows]))]
        means = likelihood.slot_means(problem.Z, state)[0][:, sets.slot[rows]]
        values = (problem.Z[:, rows] - means).T * deviation * factor[rows, None]
        if kind == "scaled_schoenfeld":
            values = len(rows) * values @ estimates.naive_covariance + estimates.params
        return pd.DataFrame(values, pd.Index(sets.time[sets.slot[rows]], name="time"), design.names)
    scaling = np.diag(deviation)
    if kind != "score":
        scaling = scaling @ estimates.naive_covariance
    if kind == "dfbetas":
        scaling *= reciprocal(np.sqrt(np.diag(estimates.naive_covariance)))
    values = problem.scores(estimates.solution.params) @ scaling
    values *= (factor / weights)[:, None]
    return pd.DataFrame(sets.unsort(values), design.index, design.names, copy=False)


def transformed_times(res: Any, transform: str, times: Floats) -> Floats:
    """R's time scales. "km" and "rank" pool the strata and ignore the weights."""
    checks.choice("transform", transform, TRANSFORMS)
    if transform == "identity":
        return times
    if transform == "log":
        if (times <= 0).any():
            raise DataError('transform="log" needs positive event times. Use "km" or "rank".')
        return np.log(times)
    pooled = RiskSets(res.design.y)
    slot = np.searchsorted(pooled.time, times)
    if transform == "rank":
        return (pooled.bounds[slot] + pooled.bounds[slot + 1] + 1) / 2
    return 1 - np.append(1, ProductLimit.of(pooled, np.ones(res.nobs)).survival)[slot]


def proportional_hazards(res: Any, transform: str, terms: bool) -> pd.DataFrame:
    """The score test of adding each column times g(time), from three weighted informations."""
    _require_scores(res)
    problem, solution, coding = res.problem, res.estimates.solution, res.design.recipe.coding
    sets, free, eta = problem.sets, solution.free, problem.eta(solution.params)
    g = np.zeros(len(sets))
    own = transformed_times(res, transform, sets.time[sets.n_events > 0])
    # The test does not change if g is shifted or scaled.
    g[sets.n_events > 0] = (own - own.min()) / (np.ptp(own) or 1)
    plain, once, twice = (
        problem.likelihood.reweighted(g**k).derivatives(problem.Z[free], eta) for k in range(3)
    )
    ridge = np.diag(problem.ridge(res.model.options.l2)[free])
    carried = np.linalg.solve(plain.information + ridge, once.information)
    score = once.gradient - carried.T @ plain.gradient
    variance, place = twice.information - once.information @ carried, np.cumsum(free) - 1
    spans = (
        coding.slices if terms else {name: slice(j, j + 1) for j, name in enumerate(coding.names)}
    )
    rows = {}
    for name, span in {**spans, "GLOBAL": slice(None)}.items():
        if len(at := place[span][free[span]]):
            statistic = (
                quadratic_form(score[at], variance[np.ix_(at, at)]) if np.ptp(own) else np.nan
            )
            rows[name] = statistic, len(at), float(chi2_pvalue(statistic, len(at)))
    return pd.DataFrame.from_dict(rows, orient="index", columns=["statistic", "df", "pvalue"])
