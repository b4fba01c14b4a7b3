"""Residuals of a Cox fit, and the test of proportional hazards."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.errors import DataError, NotAvailableError
from pysurvstat.core.frames import name_index
from pysurvstat.core.inference import chi2_pvalue
from pysurvstat.core.jit import kernel
from pysurvstat.core.linear import reciprocal
from pysurvstat.core.newton import quadratic_form
from pysurvstat.core.product_limit import ProductLimit
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.types import Bools, Floats, Ints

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
    if weighted is None:
        weighted = kind in ("dfbeta", "dfbetas")
    if kind in ("martingale", "deviance"):
        return _martingale(res, kind, weighted)
    _require_scores(res)
    return (_schoenfeld if "schoenfeld" in kind else _scores)(res, kind, weighted)


def _martingale(res: Any, kind: str, weighted: bool) -> pd.Series:
    sets, weights = res.problem.sets, res.problem.likelihood.weights
    expected = res.likelihood_state.expected / weights
    if kind == "deviance":
        values = np.empty(len(expected))
        with np.errstate(divide="ignore"):
            _deviances(expected, np.log(expected), sets.event, sets.order, values)
    else:
        values = sets.unsort(sets.event - expected)
    if weighted:
        values *= sets.unsort(weights)
    return pd.Series(values, res.design.index, name=kind, copy=False)


@kernel
def _deviances(expected: Floats, logs: Floats, event: Bools, order: Ints, out: Floats) -> None:
    for i in range(len(order)):
        # The floor keeps the log of a censored row, which does not count, from making a NaN.
        martingale, log = event[i] - expected[i], max(logs[i], -1e300) * event[i]
        out[np.uint64(order[i])] = np.copysign(np.sqrt(2 * abs(log + martingale)), martingale)


def _schoenfeld(res: Any, kind: str, weighted: bool) -> pd.DataFrame:
    problem, estimates = res.problem, res.estimates
    sets, likelihood = problem.sets, problem.likelihood
    rows = np.flatnonzero(sets.event)
    # Events whose times differ by rounding alone come in the order of the table too.
    rows = rows[np.argsort(sets.slot[rows] * res.nobs + sets.order[rows], kind="stable")]
    slots, values = sets.slot[rows], problem.Z.take(rows, axis=1)
    for column, means in zip(values, likelihood.slot_means(problem.Z, res.likelihood_state)):
        column -= means.mean[slots]
    values *= reciprocal(problem.factor)[:, None]
    if weighted:
        values *= likelihood.weights[rows]
    if kind == "scaled_schoenfeld":
        values = len(rows) * estimates.naive_covariance @ values + estimates.params[:, None]
    index = pd.Index(sets.time[slots], name="time")
    return pd.DataFrame(values.T, index, name_index(res.design.names), copy=False)


def _scores(res: Any, kind: str, weighted: bool) -> pd.DataFrame:
    problem, covariance = res.problem, res.estimates.naive_covariance
    scaling = np.diag(reciprocal(problem.factor))
    if kind != "score":
        scaling = scaling @ covariance
    if kind == "dfbetas":
        scaling *= reciprocal(np.sqrt(np.diag(covariance)))
    scores = problem.likelihood.scores(problem.Z, res.likelihood_state)
    if not weighted:
        scores /= problem.likelihood.weights[:, None]
    values = problem.sets.unsort(scores @ scaling)
    return pd.DataFrame(values, res.design.index, name_index(res.design.names), copy=False)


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
    Z, likelihoods = problem.Z[free], (problem.likelihood.reweighted(g**k) for k in range(3))
    plain, once, twice = (likelihood.derivatives(Z, eta) for likelihood in likelihoods)
    ridge = np.diag(problem.ridge(res.model.options.l2)[free])
    carried = np.linalg.solve(plain.information + ridge, once.information)
    score = once.gradient - carried.T @ plain.gradient
    variance, place = twice.information - once.information @ carried, np.cumsum(free) - 1
    spans = coding.slices
    if not terms:
        spans = {name: slice(j, j + 1) for j, name in enumerate(coding.names)}
    places = {name: place[at][free[at]] for name, at in {**spans, "GLOBAL": slice(None)}.items()}
    places = {name: at for name, at in places.items() if len(at)}
    df, statistic = np.array([*map(len, places.values())]), np.full(len(places), np.nan)
    if np.ptp(own):
        statistic[:] = [quadratic_form(score[at], variance[at][:, at]) for at in places.values()]
    columns = {"statistic": statistic, "df": df, "pvalue": chi2_pvalue(statistic, df)}
    return pd.DataFrame(columns, name_index(places))
