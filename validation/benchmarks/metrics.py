"""Predicted curves, and the metrics that judge them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sksurv import metrics as peer
from sksurv.util import Surv as PeerSurv

import pysurvstat as ps
from validation.benchmarks.harness import Job, R, simulate

TIMES = np.array([100.0, 200, 300, 400, 500])


def _scores(n: int) -> Iterator[Job]:
    data, formula = simulate(n, 1, tied=True, seed=n)
    y, structured = ps.Surv(data.time, data.event), PeerSurv.from_arrays(data.event == 1, data.time)
    values = ps.CoxPH.from_formula(formula, data).fit().predict_survival().at(TIMES).to_numpy()
    data[[f"p{k}" for k in range(5)]] = 1 - values

    def score(metric: str) -> R:
        call = f"""Score(list(as.matrix(data[4:8])), Surv(time, event) ~ 1, data[2:3],
            times = 1:5 * 100, metrics = "{metric.lower()}",
            null.model = FALSE)${metric}$score${metric}"""
        return R(call, "library(survival); library(riskRegression)")

    def brier() -> Any:
        return ps.metrics.brier(y, ps.SurvivalCurves(TIMES, values), TIMES)["estimate"]

    def auc() -> Any:
        return ps.metrics.auc(y, data.p0, TIMES)["estimate"]

    # scikit-survival gives no standard errors, and weights ties a little differently.
    both, plain = (structured, structured), "scikit-survival, without SEs,"
    peers = {
        "riskRegression": score("Brier"),
        plain: lambda: peer.brier_score(*both, values, TIMES)[1],
    }
    yield Job(f"Brier score with SEs, 5 times, {n:,}", data, brier, peers, 2e-3)
    peers = {
        "riskRegression": score("AUC"),
        plain: lambda: peer.cumulative_dynamic_auc(*both, data.p0, TIMES)[0],
    }
    yield Job(f"AUC with SEs, 5 times, {n:,}", data, auc, peers, 2e-3)
    uno = R(
        'concordance(Surv(time, event) ~ p0, data, reverse = TRUE, timewt = "n/G2")$concordance'
    )
    yield Job(
        f"Uno's C with SE, {n:,}",
        data,
        lambda: ps.metrics.concordance(y, data.p0, "uno").estimate,
        {"R": uno},
    )


def _medians(family: Any, **options: Any) -> Job:
    data, formula = simulate(1_000_000, 10, tied=False)
    res = family.from_formula(formula, data[:2000], **options).fit()
    title = f"Medians of 1,000,000 subjects, {family.__name__}"
    return Job(title, data, lambda: res.predict_survival(data).median())


def jobs() -> Iterator[Job]:
    for n in (200, 100_000):
        yield from _scores(n)
    yield from (_medians(family) for family in (ps.CoxKP, ps.AFT, ps.MTLR))
    yield _medians(ps.RandomSurvivalForest, n_trees=100)
