"""Cox, AFT and competing-risk regressions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import lifelines
import numpy as np
import survival
from sksurv.linear_model import CoxPHSurvivalAnalysis

import pysurvstat as ps
from validation.benchmarks.harness import Job, Peer, R
from validation.benchmarks.samples import Sample, Shapes

# Past this many cells of X, lifelines and scikit-survival take minutes and are left out.
_SLOW = 100_000


def _summarised(res: Any) -> Any:
    str(res.summary())
    return res.params


def _peer_summary(fit: Any) -> Any:
    survival.r.print_summary_coxph(survival.model_summary(fit))
    return survival.coef(fit)


def _cox_summary(s: Sample) -> Job:
    peers = [
        Peer("survival", lambda: _peer_summary(survival.coxph(s.formula, s.columns))),
        Peer("R", R(f"coef(summary(coxph({s.formula}, data)))[, 1]")),
    ]
    if s.n * s.p <= _SLOW:
        data, fitter = s.part(), lifelines.CoxPHFitter
        peers += [Peer("lifelines", lambda: fitter().fit(data, "time", "event").params_, 1e-4)]
    return Job(
        "Cox, fit and summary",
        s,
        lambda: _summarised(ps.CoxPH.from_formula(s.formula, s.frame).fit()),
        lambda: _summarised(ps.CoxPH(s.y(), s.X).fit()),
        peers,
    )


def _cox(s: Sample) -> Job:
    def bare() -> Any:
        return survival.r.coxph_fit(s.X, survival.Surv(s["time"], s["event"])).coefficients

    peers = [
        # Their default stopping rule leaves more than 1e-6 on wide data.
        Peer("survival", lambda: survival.coef(survival.coxph(s.formula, s.columns)), 1e-5),
        Peer("its coxph_fit", bare, 1e-5, bare=True),
        Peer("R", R(f"coef(coxph({s.formula}, data))"), 1e-5),
    ]
    if s.n * s.p <= _SLOW:
        model = CoxPHSurvivalAnalysis(ties="efron")
        peers += [Peer("scikit-survival", lambda: model.fit(s.X, s.structured).coef_, bare=True)]
    return Job(
        "Cox",
        s,
        lambda: ps.CoxPH.from_formula(s.formula, s.frame).fit().params,
        lambda: ps.CoxPH(s.y(), s.X).fit().params,
        peers,
    )


def _cox_with(
    s: Sample, title: str, formula: str, arrays: Any, options: Any = None, in_r: str = ""
) -> Job:
    """The answer is the standard errors. PyPI's survival takes `options` as we do."""
    options = options or {}

    def peer() -> Any:
        return np.sqrt(np.diag(survival.vcov(survival.coxph(formula, s.columns, **options))))

    return Job(
        f"Cox with {title}",
        s,
        lambda: ps.CoxPH.from_formula(formula, s.frame, **options).fit().bse,
        lambda: arrays(**options).fit().bse,
        [Peer("survival", peer), Peer("R", R(f"sqrt(diag(coxph({formula}, data, {in_r})$var))"))],
    )


def _variants(s: Sample) -> Iterator[Job]:
    """Structures, options and terms that take paths of their own through the code."""
    count, units = f"{s['unit'].max() + 1:,}", s["unit"]
    stratified, clustered = (f"{s.formula} + {role}(unit)" for role in ("strata", "cluster"))

    def plain(**options: Any) -> Any:
        return ps.CoxPH(s.y(), s.X, **options)

    def late() -> Any:
        return ps.CoxPH(ps.Surv(s["start"], s["time"], s["event"]), s.X)

    by_unit, exact = partial(plain, strata=units), ({"ties": "exact"}, 'ties = "exact"')
    yield _cox_with(s, f"{count} strata", stratified, by_unit)
    yield _cox_with(s, f"{count} clusters", clustered, partial(plain, cluster=units))
    yield _cox_with(s, "(start, stop]", s.formula.replace("Surv(", "Surv(start, "), late)
    yield _cox_with(s, "exact ties in small strata", stratified, by_unit, *exact)
    weights = {"weights": 1 + s["arm"] / 2}, "weights = 1 + arm / 2"
    yield _cox_with(s, "case weights", s.formula, plain, *weights)

    # The peers' ridge is a term, and ours an option.
    ridge = f"Surv(time, event) ~ ridge({', '.join(s.names)}, theta = 5)"
    job = _cox_with(s, "a ridge penalty", ridge, partial(plain, l2=5))
    yield replace(job, formula=lambda: ps.CoxPH.from_formula(s.formula, s.frame, l2=5).fit().bse)
    # PyPI's survival has no ns().
    terms = "Surv(time, event) ~ ns(x1, 4) + poly(x2, 3) + factor(arm) * x3"
    yield Job(
        "Cox with splines and interactions",
        s,
        lambda: ps.CoxPH.from_formula(terms, s.frame).fit().bse,
        None,
        [Peer("R", R(f"sqrt(diag(coxph({terms}, data)$var))", "library(splines)"))],
    )


def _firth(s: Sample) -> Job:
    """R's coxphf is not on conda-forge."""
    return Job(
        "Firth's Cox fit, with profile limits",
        s,
        lambda: ps.CoxPH.from_formula(s.formula, s.frame, firth=True).fit().summary_frame(),
        lambda: ps.CoxPH(s.y(), s.X, firth=True).fit().summary_frame(),
    )


def _interval_censored(s: Sample) -> Job:
    s.frame["late"] = s.columns["late"] = np.where(s["event"], 1.2 * s["time"], np.nan)
    formula = f'Surv(time, late, type="interval2") ~ {s.terms}'

    def peer() -> Any:
        return survival.coef(survival.survreg(formula, s.columns))[: s.p + 1]

    return Job(
        "AFT, interval-censored",
        s,
        lambda: ps.AFT.from_formula(formula, s.frame).fit().params[:-1],
        lambda: ps.AFT(ps.Surv(s["time"], s["late"], type="interval2"), s.X).fit().params[:-1],
        [Peer("survival", peer), Peer("R", R(f"coef(survreg({formula}, data))"))],
    )


def _aft(s: Sample, dist: str) -> Job:
    def peer() -> Any:
        return survival.coef(survival.survreg(s.formula, s.columns, dist=dist))[: s.p + 1]

    def bare() -> Any:
        errors = {"weibull": "extreme", "lognormal": "gaussian", "loglogistic": "logistic"}[dist]
        X, y = np.c_[np.ones(s.n), s.X], np.c_[np.log(s["time"]), s["event"]]
        return survival.r.survreg_fit(X, y, dist=errors).coefficients[: s.p + 1]

    peers = [
        Peer("survival", peer),
        Peer("its survreg_fit", bare, bare=True),
        Peer("R", R(f'coef(survreg({s.formula}, data, dist="{dist}"))')),
    ]
    if dist == "weibull" and s.n * s.p <= _SLOW:

        def slow() -> Any:
            found = lifelines.WeibullAFTFitter().fit(s.part(), "time", "event").params_
            return found["lambda_"][["Intercept", *s.names]]

        peers += [Peer("lifelines", slow, 1e-3)]
    return Job(
        f"AFT, {dist}",
        s,
        lambda: ps.AFT.from_formula(s.formula, s.frame, dist=dist).fit().summary_frame().coef[:-1],
        lambda: ps.AFT(s.y(), s.X, dist=dist).fit().summary_frame().coef[:-1],
        peers,
    )


def _fine_gray(s: Sample) -> Job:
    """Ours and cmprsk's include the sandwich variance. The peers' time is quadratic in the rows."""
    formula = f'Surv(time, cause, type="mstate") ~ {s.terms}'
    crr = R(f"crr(data$time, data$cause, as.matrix(data[1:{s.p}]))$coef", "library(cmprsk)")

    def peer() -> Any:
        return survival.regression.finegray_regression(s["time"], s["cause"], s.X, 1).coefficients

    return Job(
        "Fine-Gray",
        s,
        lambda: ps.FineGray.from_formula(formula, s.frame, cause=1).fit().summary_frame().coef,
        lambda: ps.FineGray(s.causes(), s.X, cause=1).fit().summary_frame().coef,
        [Peer("cmprsk", crr, 1e-5), Peer("survival", peer, 1e-2, bare=True)] * (s.n < 10_000),
    )


def _cause_specific(s: Sample) -> Job:
    formula = f'Surv(time, cause, type="mstate") ~ {s.terms}'
    csc = R(
        f"unlist(coef(CSC(Hist(time, cause) ~ {s.terms}, data)))",
        "library(prodlim); library(riskRegression)",
    )

    def peer() -> Any:
        each = (f"Surv(time, cause == {k}) ~ {s.terms}" for k in (1, 2))
        return [survival.coef(survival.coxph(own, s.columns)) for own in each]

    return Job(
        "Cause-specific Cox",
        s,
        lambda: ps.CauseSpecificCox.from_formula(formula, s.frame).fit().params,
        lambda: ps.CauseSpecificCox(s.causes(), s.X).fit().params,
        [Peer("survival", peer), Peer("riskRegression", csc)],
    )


def jobs(shape: Shapes) -> Iterator[Job]:
    small, medium, large = shape(200, 8, tied=True), shape(5000, 10), shape(100_000, 10, tied=True)
    yield from map(_cox, (small, medium, shape(2000, 300), shape(100_000, 20)))
    yield from map(_cox_summary, (small, medium))
    for n in (100_000, 1_000_000):
        yield from (_cox_summary(shape(n, 20, tied=tied)) for tied in (True, False))
    yield from _variants(large)
    yield from map(_firth, (small, medium))
    yield from (_aft(s, "weibull") for s in (small, medium, shape(2000, 300), shape(1_000_000, 20)))
    yield from (_aft(large, dist) for dist in ("weibull", "lognormal", "loglogistic"))
    yield _interval_censored(shape(100_000, 10))
    yield from map(_fine_gray, (small, shape(2000, 5), large))
    yield from map(_cause_specific, (small, large))
