"""AFT, MTLR, the forest and CoxNet."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import survival
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv as PeerSurv

import pysurvstat as ps
from pysurvstat.core.folds import make_folds
from validation import dlbcl
from validation.benchmarks.harness import Job, R, simulate
from validation.data import INPUTS


def _aft(n: int, p: int) -> Job:
    data, formula = simulate(n, p, tied=False, seed=n)
    columns = {name: data[name].to_numpy().copy() for name in data}

    def ours() -> Any:
        res = ps.AFT.from_formula(formula, data).fit()
        str(res.summary())
        return res.params[:-1]

    peers = {
        "survival": lambda: survival.coef(survival.survreg(formula, columns))[: p + 1],
        "R": R(f"coef(survreg({formula}, data))"),
    }
    size = 8 * n * p if n > 1000 else None
    return Job(f"Weibull AFT and summary, {n:,} × {p}", data, ours, peers, design_bytes=size)


def _mtlr() -> Iterator[Job]:
    """R's MTLR is not on conda-forge, so its times were recorded once, on these same inputs."""
    formula, recorded = "Surv(time, event) ~ .", "R's MTLR, recorded earlier,"
    tall, wide = (
        pd.read_csv(INPUTS / f"mtlr_timing_{s}.csv.gz") for s in ("n5000_p30", "n172_p110")
    )
    yield Job(
        "MTLR, 5,000 × 30",
        tall,
        lambda: ps.MTLR.from_formula(formula, tall).fit(),
        {recorded: 1.964},
    )

    def choose() -> Any:
        model, scores = ps.MTLR.from_formula(formula, wide), np.zeros(7)
        fold = make_folds(model.y, 5, np.random.default_rng(0))
        for test in (fold == k for k in range(5)):
            for j, res in enumerate(model.update(~test).fit_path("C1", 10.0 ** np.arange(-3, 4))):
                curves = res.predict_survival(wide[test])
                scores[j] += ps.metrics.integrated_brier(model.y[test], curves).estimate
        return model.update(C1=10.0 ** (scores.argmin() - 3)).fit()

    yield Job("MTLR, 5 folds × 7 penalties, 172 × 110", wide, choose, {recorded: 1.605})


def _forest(n: int, n_trees: int, *, peer: bool) -> Job:
    data, formula = simulate(n, 30, tied=False, seed=n)

    def ours() -> float:
        model = ps.RandomSurvivalForest.from_formula(formula, data, n_trees=n_trees)
        return model.fit().oob_concordance.estimate

    grow = f'fit <- rfsrc({formula}, data, ntree = {n_trees}, perf.type = "none")'
    score = "concordance(Surv(time, event) ~ fit$predicted.oob, data, reverse = TRUE)$concordance"
    peers = {
        "randomForestSRC": R(f"{grow}; {score}", "library(survival); library(randomForestSRC)")
    }
    title = f"Forest and out-of-bag C, {n_trees} trees, {n:,} × 30"
    return Job(title, data, ours, dict(peers) if peer else {}, tolerance=0.01)


def _coxnet(title: str, data: pd.DataFrame, count: int, tols: tuple[float, float] | None) -> Job:
    """`tols` are the loosest with which scikit-survival and glmnet come within the tolerance."""
    X = data.drop(columns=["time", "event"]).to_numpy()
    X = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0))
    model = ps.CoxNet(ps.Surv(data.time.to_numpy(), data.event.to_numpy()), X, ties="breslow")
    penalties, y = model.fit().penalties[:count], PeerSurv.from_arrays(data.event == 1, data.time)
    peers: dict[str, Any] = {}
    if tols:
        peer = CoxnetSurvivalAnalysis(l1_ratio=1.0, alphas=penalties, tol=tols[0], max_iter=10**7)
        peers["scikit-survival"] = lambda: peer.fit(X, y).coef_.T
        peers["glmnet"] = R(
            f"""as.matrix(glmnet(x, Surv(data$time, data$event), family = "cox",
            cox.ties = "breslow", lambda = c({str(penalties.tolist())[1:-1]}),
            control = list(thresh = {tols[1]}, maxit = 1e8))$beta)""",
            "library(survival); library(glmnet); x <- as.matrix(data[-(1:2)])",
        )
    table = pd.concat(
        [data[["time", "event"]], pd.DataFrame(X, data.index).add_prefix("x")], axis=1
    )
    title = f"Lasso path, {len(penalties)} penalties, {title}"
    return Job(title, table, lambda: model.update(penalty=penalties).fit().path, peers, 2e-5)


def jobs() -> Iterator[Job]:
    yield from (_aft(n, p) for n, p in ((200, 8), (100_000, 20), (1_000_000, 20)))
    yield from _mtlr()
    yield from (_forest(n, 100, peer=True) for n in (2000, 20_000))
    yield _forest(100_000, 500, peer=False)
    yield _coxnet("10,000 × 200", simulate(10_000, 200, tied=False)[0], 100, (1e-10, 1e-9))
    if dlbcl.FOLDER.is_dir():
        data = dlbcl.everyone()
        # glmnet refuses times of zero. Neither peer converges on the whole path within minutes.
        data["time"] += 0.05
        yield _coxnet("lymphoma, 240 × 7,399", data, 40, (1e-14, 1e-14))
        yield _coxnet("lymphoma, 240 × 7,399", data, 100, None)
