"""Estimates and tests by group."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import lifelines
import numpy as np
import pandas as pd
import survival
from lifelines.statistics import multivariate_logrank_test, pairwise_logrank_test
from sksurv.compare import compare_survival
from sksurv.nonparametric import kaplan_meier_estimator

import pysurvstat as ps
from validation.benchmarks.harness import Job, Peer, R
from validation.benchmarks.samples import Sample, Shapes

_FORMULA, _CAUSES = "Surv(time, event) ~ arm", 'Surv(time, cause, type="mstate") ~ arm'


def _last(s: Sample, title: str, formula: str, model: Any, *, in_r: bool = True) -> Job:
    """The answer is the last group's last estimate."""
    peers = [Peer("survival", lambda: survival.survfit(formula, s.columns).surv[-1])]
    peers += [Peer("R", R(f"tail(survfit({formula}, data)$surv, 1)"))] * in_r
    return Job(
        f"Kaplan-Meier with {title}",
        s,
        lambda: ps.KaplanMeier.from_formula(formula, s.frame).fit().summary_frame().iat[-1, 3],
        lambda: model().fit().summary_frame().iat[-1, 3],
        peers,
    )


def _curves(s: Sample) -> Job:
    def each(estimate: Any) -> Any:
        return [estimate(s["time"][s["arm"] == k], s["event"][s["arm"] == k]) for k in (0, 1)][1]

    def by_lifelines(time: Any, event: Any) -> Any:
        return lifelines.KaplanMeierFitter().fit(time, event).survival_function_.iloc[-1]

    def by_sksurv(time: Any, event: Any) -> Any:
        return kaplan_meier_estimator(event == 1, time, conf_type="log-log")[1][-1]

    def bare() -> Any:
        y = survival.Surv(s["time"], s["event"])
        return survival.r.survfitKM(pd.Categorical(s["arm"]), y).surv[-1]

    job = _last(s, "limits, two groups", _FORMULA, lambda: ps.KaplanMeier(s.y(), s["arm"]))
    others = [
        Peer("its survfitKM", bare, bare=True),
        Peer("lifelines", lambda: each(by_lifelines), bare=True),
        Peer("scikit-survival", lambda: each(by_sksurv), bare=True),
    ]
    return replace(job, peers=job.peers + others)


def _medians_and_means(s: Sample) -> Job:
    def ours(model: Any) -> Any:
        res = model.fit()
        return res.median()["estimate"], res.rmst(500)["estimate"]

    def peer() -> Any:
        table = survival.r.summary_survfit(survival.survfit(_FORMULA, s.columns), rmean=500).table
        return np.array(table.values).T[[6, 4]]

    r = f'c(summary(survfit({_FORMULA}, data), rmean = 500)$table[, c("median", "rmean")])'
    return Job(
        "Kaplan-Meier medians and restricted means",
        s,
        lambda: ours(ps.KaplanMeier.from_formula(_FORMULA, s.frame)),
        lambda: ours(ps.KaplanMeier(s.y(), s["arm"])),
        [Peer("survival", peer), Peer("R", R(r))],
    )


def _logrank(s: Sample) -> Job:
    def bare() -> Any:
        return survival.survdiff(survival.Surv(s["time"], s["event"]), group=s["arm"]).chisq

    def by_lifelines() -> Any:
        return multivariate_logrank_test(s["time"], s["arm"], s["event"]).test_statistic

    peers = [
        Peer("survival", lambda: survival.survdiff(_FORMULA, s.columns).chisq, 1e-4),
        Peer("its array form", bare, 1e-4, bare=True),
        Peer("R", R(f"survdiff({_FORMULA}, data)$chisq"), 1e-4),
        Peer("lifelines", by_lifelines, 1e-3, bare=True),
        Peer("scikit-survival", lambda: compare_survival(s.structured, s["arm"])[0], 1e-3, True),
    ]
    return Job(
        "Log-rank",
        s,
        lambda: ps.logrank(_FORMULA, s.frame).statistic,
        lambda: ps.logrank(s.y(), s["arm"]).statistic,
        peers,
    )


def _structures(s: Sample) -> Iterator[Job]:
    count, entry = f"{s['unit'].max() + 1:,}", "Surv(start, time, event) ~ arm"
    stratified, by_unit = f"{_FORMULA} + strata(unit)", "Surv(time, event) ~ unit"
    yield Job(
        f"Log-rank with {count} strata",
        s,
        lambda: ps.logrank(stratified, s.frame).statistic,
        lambda: ps.logrank(s.y(), s["arm"], strata=s["unit"]).statistic,
        [
            Peer("survival", lambda: survival.survdiff(stratified, s.columns).chisq),
            Peer("R", R(f"survdiff({stratified}, data)$chisq")),
        ],
    )
    late = s["start"], s["time"], s["event"]
    # R takes over a minute for so many groups.
    yield _last(s, f"{count} groups", by_unit, lambda: ps.KaplanMeier(s.y(), s["unit"]), in_r=False)
    yield _last(s, "(start, stop]", entry, lambda: ps.KaplanMeier(ps.Surv(*late), s["arm"]))


def _pairwise(s: Sample) -> Job:
    group = s["unit"] % 4
    data = s.part().assign(group=group)

    def peer() -> Any:
        return pairwise_logrank_test(s["time"], group, s["event"]).test_statistic

    return Job(
        "Pairwise log-rank, four groups",
        s,
        lambda: ps.pairwise_logrank("Surv(time, event) ~ group", data)["statistic"],
        lambda: ps.pairwise_logrank(s.y(), group)["statistic"],
        [Peer("lifelines", peer, 1e-3, bare=True)],
    )


def _incidence(s: Sample) -> Job:
    """The answer is the second group's final incidence of the second cause."""
    formula = "Surv(time, factor(cause)) ~ arm"
    cuminc = R("tail(with(data, cuminc(time, cause, arm))[[4]]$est, 1)", "library(cmprsk)")
    peers = [Peer("cmprsk", cuminc)]
    # The jackknife of R's survfit, and of its port, is quadratic in the distinct times.
    if s.tied:
        peers += [
            Peer("survival", lambda: survival.survfit(formula, s.columns).pstate[-1][2]),
            Peer("R", R(f"tail(survfit({formula}, data)$pstate[, 3], 1)")),
        ]
    return Job(
        "Aalen-Johansen with SEs",
        s,
        lambda: ps.AalenJohansen.from_formula(_CAUSES, s.frame).fit().summary_frame().iat[-1, 4],
        lambda: ps.AalenJohansen(s.causes(), s["arm"]).fit().summary_frame().iat[-1, 4],
        peers,
    )


def _gray(s: Sample) -> Job:
    peer = R("with(data, cuminc(time, cause, arm))$Tests[1, 1]", "library(cmprsk)")
    return Job(
        "Gray's test",
        s,
        lambda: ps.gray_test(_CAUSES, s.frame).statistic,
        lambda: ps.gray_test(s.causes(), s["arm"]).statistic,
        [Peer("cmprsk", peer, 1e-3)],
    )


def jobs(shape: Shapes) -> Iterator[Job]:
    samples = shape(200, tied=True), shape(100_000, tied=True), shape(100_000)
    yield from map(_curves, (*samples, shape(1_000_000)))
    for job in (_medians_and_means, _logrank, _pairwise, _incidence, _gray):
        yield from map(job, samples)
    yield from _structures(samples[1])
