"""The steps around a fit: preparing rows and resampling."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import survival
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sksurv.linear_model import CoxPHSurvivalAnalysis

import pysurvstat as ps
from validation.benchmarks.harness import Job, Peer, R
from validation.benchmarks.samples import Sample, Shapes


def _split(s: Sample) -> Job:
    data, cuts = s.part(), [100, 300, 900]

    def peer() -> Any:
        return survival.survSplit("Surv(time, event) ~ .", data, cut=cuts)["tstart"]

    r = R(f"survSplit({s.formula}, data, cut = c(100, 300, 900))$tstart")
    return Job(
        "Splitting follow-up at 3 times",
        s,
        lambda: ps.split_follow_up("Surv(time, event)", data, cuts)["start"],
        None,
        [Peer("survival", peer), Peer("R", r)],
    )


def _measurements(s: Sample) -> Job:
    s.frame["id"] = np.arange(s.n)
    people = s.frame[["id", "time", "event"]]
    visits = s.frame[["id", "start", "x1"]].rename(columns={"start": "time"})
    r = """base <- tmerge(data[c("id", "arm")], data, id, died = event(time, event))
        tmerge(base, data, id, x1 = tdc(start, x1))$tstart"""
    columns, merge = s.columns | {"id": np.arange(s.n)}, survival.r.tmerge

    def peer() -> Any:
        base = merge({"id": columns["id"]}, columns, "id", died=survival.r.event("time", "event"))
        return merge(base, columns, "id", x1=survival.r.tdc("start", "x1"))["tstart"]

    return Job(
        "Intervals from measurements",
        s,
        lambda: ps.build_intervals("Surv(time, event)", people, id="id", measurements=visits).start,
        None,
        [Peer("survival", peer), Peer("R", R(r))],
    )


def _checks(s: Sample) -> Job:
    """The answer is the number of faults."""
    rows = s.frame[["start", "time", "event"]].rename(columns={"time": "stop"})
    rows["id"] = np.arange(s.n)
    r = R("sum(survcheck(Surv(start, time, event) ~ 1, data, id = seq_along(time))$flag)")

    def peer() -> Any:
        formula = "Surv(start, time, event) ~ 1"
        flag = survival.r.survcheck(formula, s.columns, id=rows["id"].to_numpy()).flag
        return flag.overlap + flag.gap + flag.jump + flag.teleport

    return Job(
        "Checking intervals",
        s,
        lambda: len(ps.check_intervals(rows, id="id")),
        None,
        [Peer("survival", peer), Peer("R", r)],
    )


def _cross_validation(s: Sample) -> Job:
    """Ours also scores MAE-margin and the integrated Brier score."""
    folds, peer = np.arange(s.n) % 5, CoxPHSurvivalAnalysis(ties="efron")

    def by_sksurv() -> Any:
        return cross_val_score(peer, s.X, s.structured, cv=PredefinedSplit(folds))

    return Job(
        "Five-fold cross-validation of Cox",
        s,
        lambda: ps.cross_validate(ps.CoxPH.from_formula(s.formula, s.frame), folds).scores.c_index,
        lambda: ps.cross_validate(ps.CoxPH(s.y(), s.X), folds).scores.c_index,
        [Peer("scikit-survival", by_sksurv, 1e-4, bare=True)],
    )


def _adjusted(s: Sample) -> Job:
    formula = f"{s.formula} + arm"
    res = ps.CoxPH.from_formula(formula, s.frame).fit()
    r = R(
        """found <- ate(fit, data = data, treatment = "arm", times = 300, verbose = FALSE)
        1 - found$meanRisk$estimate""",
        f"""library(riskRegression); data$arm <- factor(data$arm)
        fit <- coxph({formula}, data, x = TRUE)""",
    )
    return Job(
        "Adjusted survival with SEs",
        s,
        lambda: res.adjusted_survival("arm", 300).curves["estimate"],
        None,
        [Peer("riskRegression", r)],
    )


def _unrivalled(s: Sample, large: Sample) -> Iterator[Job]:
    """Work that no peer offers. The answers serve only to compare our two interfaces."""
    for title, family, work in (
        ("Tuning a ridge Cox model", ps.CoxKP, lambda model: ps.tune(model).fit().params),
        ("Super learner", ps.SuperLearner, lambda model: model.fit().leaderboard["ibs"]),
        ("Optimism, 50 samples", ps.CoxPH, lambda model: ps.optimism(model, 300, n=50)),
    ):
        yield Job(
            title,
            s,
            lambda family=family, work=work: work(family.from_formula(s.formula, s.frame)),
            lambda family=family, work=work: work(family(s.y(), s.X)),
        )

    res, data = ps.CoxKP.from_formula(large.formula, large.frame).fit(), large.part()
    yield Job("Validation at 2 times", large, lambda: ps.validate(res, data, [100, 300]).nobs)
    gappy = data.assign(x1=data["x1"].where(large["arm"] == 1))
    for title, steps in {
        "imputing and standardising": [ps.Impute(), ps.Standardize()],
        "selecting by univariate tests": [ps.Impute(), ps.SelectUnivariate(k=3)],
        "selecting by the lasso": [ps.Impute(), ps.SelectCoxNet()],
    }.items():
        model = ps.CoxPH.from_formula(large.formula, gappy, steps=steps)
        yield Job(f"Cox after {title}", large, lambda model=model: model.fit().params)


def jobs(shape: Shapes) -> Iterator[Job]:
    small, medium, large = shape(200, 8, tied=True), shape(2000, 10), shape(100_000, 10, tied=True)
    yield from map(_split, (small, large))
    yield _measurements(shape(100_000, tied=True))
    yield _checks(large)
    yield from map(_cross_validation, (small, medium))
    yield _adjusted(medium)
    yield from _unrivalled(small, large)
