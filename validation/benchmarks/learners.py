"""The forest, CoxNet, MTLR and sliced inverse regression."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import survival
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis

import pysurvstat as ps
from validation import dlbcl
from validation.benchmarks.harness import Job, Peer, R
from validation.benchmarks.samples import Sample, Shapes
from validation.data import INPUTS

_DOT = "Surv(time, event) ~ ."


def _both(title: str, s: Sample, family: Any, ask: Any, peers: Any = (), **options: Any) -> Job:
    data = s.part()
    return Job(
        title,
        s,
        lambda: ask(family.from_formula(_DOT, data, **options).fit()),
        lambda: ask(family(s.y(), s.X, **options).fit()),
        list(peers),
    )


def _forest(s: Sample) -> Job:
    """Equal trees, mtry, node size and threads. Random forests agree only roughly."""
    grow = f'fit <- rfsrc({s.formula}, data, ntree = 100, perf.type = "none")'
    # Our risk is the time lost. R's own, the summed hazard, ranks subjects a little differently.
    score = """lost <- drop((1 - fit$survival.oob) %*% diff(c(fit$time.interest, max(data$time))))
    concordance(Surv(time, event) ~ lost, data, reverse = TRUE)$concordance"""
    tolerance = 0.5 / np.sqrt(s.n)
    peers = [Peer("randomForestSRC", R(f"{grow}; {score}", "library(randomForestSRC)"), tolerance)]
    if s.n < 500:
        first = survival.SurvivalForestEstimator(n_trees=100, seed=0)
        outcome = np.column_stack([s["time"], s["event"]])
        peers += [Peer("survival", lambda: 1 - first.fit(s.X, outcome).oob_error_, 0.1, bare=True)]
    if s.n < 5000:
        second = RandomSurvivalForest(
            100, min_samples_leaf=15, oob_score=True, n_jobs=-1, random_state=0
        )
        peers += [
            Peer("scikit-survival", lambda: second.fit(s.X, s.structured).oob_score_, 0.05, True)
        ]
    return _both(
        "Forest of 100 trees, with out-of-bag C",
        s,
        ps.RandomSurvivalForest,
        lambda res: res.oob_concordance.estimate,
        peers,
        n_trees=100,
    )


def _importance(s: Sample) -> Job:
    """The libraries scale importance differently, so the answer is the leading column."""
    fits = [
        model.fit()
        for model in (
            ps.RandomSurvivalForest.from_formula(s.formula, s.frame, n_trees=100),
            ps.RandomSurvivalForest(s.y(), s.X, n_trees=100),
        )
    ]
    r = R(
        'which.max(vimp(fit, importance = "permute")$importance) - 1',
        f"library(randomForestSRC); fit <- rfsrc({s.formula}, data, ntree = 100)",
    )
    return Job(
        "Permutation importance, 100 trees",
        s,
        lambda: s.names.index(fits[0].importance().index[0]),
        lambda: s.names.index(fits[1].importance().index[0]),
        [Peer("randomForestSRC", r)],
    )


def _chosen_lasso(s: Sample) -> Job:
    """The folds differ, so the chosen coefficients agree only roughly."""
    r = R(
        """as.numeric(coef(cv.glmnet(x, Surv(data$time, data$event), family = "cox",
        cox.ties = "breslow"), "lambda.min"))""",
        f"library(glmnet); x <- as.matrix(data[1:{s.p}])",
    )
    peers = [Peer("glmnet", r, 2 / np.sqrt(s.n))]
    title = "Lasso, cross-validated"
    return _both(title, s, ps.CoxNet, lambda res: res.params, peers, ties="breslow")


def _lasso(s: Sample, count: int, tols: tuple[float, float]) -> Job:
    """`tols` are the loosest at which scikit-survival and glmnet come within 2e-5."""
    deviation = s.X.std(axis=0)
    standard = np.asfortranarray((s.X - s.X.mean(axis=0)) / deviation)
    penalties = ps.CoxNet(s.y(), s.X, ties="breslow").fit().penalties[:count]
    peer = CoxnetSurvivalAnalysis(l1_ratio=1.0, alphas=penalties, tol=tols[0], max_iter=10**7)
    glmnet = R(
        f"""t(as.matrix(glmnet(x, Surv(data$time, data$event), family = "cox",
        cox.ties = "breslow", lambda = c({str(penalties.tolist())[1:-1]}),
        control = list(thresh = {tols[1]}, maxit = 1e8))$beta))""",
        f"library(glmnet); x <- as.matrix(data[1:{s.p}])",
    )
    peers = [
        Peer("scikit-survival", lambda: peer.fit(standard, s.structured).coef_.T / deviation, 2e-5),
        Peer("glmnet", glmnet, 2e-5),
    ]
    title = f"Lasso path, {len(penalties)} penalties"
    return _both(
        title, s, ps.CoxNet, lambda res: res.path, peers, penalty=penalties, ties="breslow"
    )


def _lymphoma() -> Job:
    """Neither peer converges on the rest of the path within minutes."""
    data, s = dlbcl.everyone(), Sample(240, 7399, True, 0)
    genes = data.drop(columns=["time", "event"]).to_numpy()
    # glmnet refuses times of zero.
    outcome = {"time": data["time"].to_numpy() + 0.05, "event": data["event"].to_numpy()}
    vars(s)["columns"] = dict(zip(s.names, (genes / genes.std(axis=0)).T)) | outcome
    job = _lasso(s, 40, (1e-14, 1e-14))
    return replace(job, title=f"{job.title}, lymphoma study")


def _screen(s: Sample) -> Job:
    def peer() -> Any:
        y = survival.Surv(s["time"], s["event"])
        return [survival.r.coxph_fit(s[name][:, None], y).coefficients for name in s.names]

    data = s.part()
    return Job(
        "A Cox model for each column",
        s,
        lambda: ps.univariate_cox(_DOT, data)["coef"],
        lambda: ps.univariate_cox(s.y(), s.X)["coef"],
        [Peer("survival's coxph_fit", peer, bare=True)],
    )


def _mtlr() -> Iterator[Job]:
    """R's MTLR is not on conda-forge, so its times were recorded once, on these same inputs."""
    tall, wide = (
        pd.read_csv(INPUTS / f"mtlr_timing_{size}.csv.gz") for size in ("n5000_p30", "n172_p110")
    )

    def fit() -> float:
        return ps.MTLR.from_formula(_DOT, tall).fit().objective

    def tune() -> float:
        grid = {"C1": 10.0 ** np.arange(-3, 4)}
        return ps.tune(ps.MTLR.from_formula(_DOT, wide), grid).fit().objective

    recorded = "R's MTLR, recorded earlier,"
    yield Job("MTLR", "5,000 × 30", fit, None, [Peer(recorded, 1.964)])
    yield Job("MTLR, 5 folds × 7 penalties", "172 × 110", tune, None, [Peer(recorded, 1.605)])


def jobs(shape: Shapes) -> Iterator[Job]:
    small, wide = shape(200, 8), shape(240, 7399)
    yield from map(_forest, (small, shape(2000, 30), shape(20_000, 30)))
    yield _importance(shape(2000, 10))
    yield _lasso(small, 100, (1e-12, 1e-11))
    yield _lasso(shape(10_000, 200), 100, (1e-10, 1e-9))
    yield _lasso(wide, 25, (1e-14, 1e-14))
    if dlbcl.FOLDER.is_dir():
        yield _lymphoma()
    yield from map(_chosen_lasso, (small, shape(5000, 50)))
    yield from map(_screen, (wide, shape(20_000, 50)))
    for s in (small, shape(20_000, 20)):
        yield _both("MTLR", s, ps.MTLR, lambda res: res.objective)
    yield from _mtlr()
    yield _both("SIR on 40 components", wide, ps.SIR, lambda res: res.eigenvalues, pca=40)
    yield _both("SIR", tall := shape(100_000, 20), ps.SIR, lambda res: res.eigenvalues)
    yield _both("Partial SIR", tall, ps.PartialSIR, lambda res: res.eigenvalues, strata=tall["arm"])
