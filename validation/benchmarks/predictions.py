"""Predicted curves, and the metrics that judge them."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import survival
from lifelines.utils import concordance_index
from sksurv import metrics as sksurv

import pysurvstat as ps
from validation.benchmarks.diagnostics import Fitted
from validation.benchmarks.harness import Job, Peer, R
from validation.benchmarks.samples import Sample, Shapes

# Between the whole days of tied data, where the libraries weight ties differently.
TIMES = np.arange(1, 6) * 100.5


def _curves(s: Sample) -> Iterator[Job]:
    cox = Fitted(s, ps.CoxPH, "coxph")
    bare = survival.CoxPHEstimator().fit(s.X, np.column_stack([s["time"], s["event"]]))
    times = f"c({str(TIMES.tolist())[1:-1]})"
    yield cox.job(
        "Cox curves at 5 times",
        lambda res, new: res.predict_survival(new).at(TIMES),
        lambda _: bare.predict_survival_function(s.X, TIMES)[1],
        f"riskRegression::predictCox(fit, {times}, data, type = 'survival')$survival",
    )
    # Both peers build every subject's whole curve, so they get few rows.
    some = slice(2000)
    yield cox.job(
        "Cox medians of up to 2,000 subjects",
        lambda res, new: res.predict_survival(new[some]).median(),
        lambda _: bare.predict_median_survival_time(s.X[some]),
        """curves <- survfit(fit, head(data, 2000), se.fit = FALSE)
        suppressWarnings(quantile(curves, 0.5, conf.int = FALSE))""",
    )
    few = {name: s[name][some] for name in s.names}

    def limits(fit: Any) -> Any:
        curves = survival.survfit(fit, newdata=few)
        return np.transpose(survival.r.summary_survfit(curves, times=TIMES).lower)

    yield cox.job(
        "Limits of up to 2,000 Cox curves at 5 times",
        lambda res, new: res.predict_survival(new[some]).conf_int(TIMES)["lower"],
        limits,
        f"t(summary(survfit(fit, head(data, 2000)), {times})$lower)",
    )
    yield Fitted(s, ps.AFT, "survreg").job(
        "AFT medians",
        lambda res, new: res.predict_survival(new).median(),
        lambda fit: survival.predict(fit, s.columns, type="quantile", p=0.5),
        'predict(fit, data, type = "quantile", p = 0.5)',
    )


def _paths(s: Sample) -> Job:
    """Each subject takes on another's covariates at day 200."""
    res, n = ps.CoxPH.from_formula(s.formula.replace("(", "(start, ", 1), s.frame).fit(), 500
    rows = s.frame[: 2 * n].assign(
        id=np.arange(2 * n) // 2, start=[0, 200] * n, time=[200, 600] * n
    )
    r = R(
        "summary(survfit(fit, rows, id = id, se.fit = FALSE), 1:5 * 100.5)$surv",
        f"""fit <- coxph({res.model.formula}, data, model = TRUE)
        rows <- transform(head(data, {2 * n}), id = rep(1:{n}, each = 2), start = c(0, 200),
            time = c(200, 600))""",
    )
    fit = survival.coxph(res.model.formula, s.columns)
    columns = {name: rows[name].to_numpy() for name in rows}

    def peer() -> Any:
        curves = survival.survfit(fit, newdata=columns, id="id", se_fit=False)
        return survival.r.summary_survfit(curves, times=TIMES).surv

    return Job(
        f"Cox curves along {n} paths",
        s,
        lambda: res.predict_path(rows, "id").at(TIMES),
        None,
        [Peer("survival", peer), Peer("R", r)],
    )


def _others(s: Sample, new: Sample) -> Iterator[Job]:
    """Curves that no installable peer predicts at this size."""
    causes = f'Surv(time, cause, type="mstate") ~ {s.terms}'
    fits = ps.MTLR.from_formula(s.formula, s.frame).fit(), ps.MTLR(s.y(), s.X).fit()
    yield Job(
        "MTLR curves at 5 times",
        new,
        lambda: fits[0].predict_survival(new.frame).at(TIMES),
        lambda: fits[1].predict_survival(new.X).at(TIMES),
    )
    both = ps.FineGray.from_formula(causes, s.frame, cause=1), ps.FineGray(s.causes(), s.X, cause=1)
    grays = [model.fit() for model in both]
    yield Job(
        "Fine-Gray incidence at 5 times",
        new,
        lambda: grays[0].predict_incidence(new.frame).at(TIMES),
        lambda: grays[1].predict_incidence(new.X).at(TIMES),
    )


def _heagerty(s: Sample, method: str) -> Job:
    span = 0.05 if method == "nne" else None
    r = R(
        f"""survivalROC(data$time, data$event, data$x1, predict.time = 300,
        method = "{method.upper()}", span = 0.05)$AUC""",
        "library(survivalROC)",
    )
    return Job(
        f'AUC by "{method}"',
        s,
        None,
        lambda: ps.metrics.auc(s.y(), s["x1"], 300, method, span=span)["estimate"],
        [Peer("survivalROC", r)] * (s.n < 2000),
    )


def _forest(s: Sample, new: Sample) -> Job:
    """Random forests agree only on average, so the answer is the mean curve."""
    options = {"n_trees": 100}
    fits = (
        ps.RandomSurvivalForest.from_formula(s.formula, s.frame, **options).fit(),
        ps.RandomSurvivalForest(s.y(), s.X, **options).fit(),
    )
    both = copy.copy(new)
    vars(both)["frame"] = pd.concat([s.part(), new.part()])
    r = R(
        """found <- predict(fit, new)
        colMeans(found$survival[, findInterval(1:5 * 100.5, found$time.interest)])""",
        f"""library(randomForestSRC); new <- data[-(1:{s.n}), 1:{s.p}]
        fit <- rfsrc({s.formula}, data[1:{s.n}, ], ntree = 100, perf.type = "none")""",
    )
    return Job(
        "Forest curves at 5 times, 100 trees",
        both,
        lambda: fits[0].predict_survival(new.frame).at(TIMES).mean(),
        lambda: fits[1].predict_survival(new.X).at(TIMES).mean(),
        [Peer("randomForestSRC", r, 0.02)],
    )


def _incidence(s: Sample) -> Job:
    formula = f'Surv(time, cause, type="mstate") ~ {s.terms}'
    fits = (
        ps.CauseSpecificCox.from_formula(formula, s.frame).fit(),
        ps.CauseSpecificCox(s.causes(), s.X).fit(),
    )
    r = R(
        "predictRisk(fit, data, times = 1:5 * 100.5, cause = 1)",
        f"""library(prodlim); library(riskRegression)
        fit <- CSC(Hist(time, cause) ~ {s.terms}, data)""",
    )
    return Job(
        "Cause-specific incidence at 5 times",
        s,
        lambda: fits[0].predict_incidence(s.frame, 1).at(TIMES),
        lambda: fits[1].predict_incidence(s.X, 1).at(TIMES),
        [Peer("riskRegression", r)],
    )


def _concordance(s: Sample) -> Job:
    def peer() -> Any:
        y = survival.Surv(s["time"], s["event"])
        return survival.r.concordancefit(y, s["x1"], reverse=True).concordance

    peers = [
        Peer("survival", peer),
        Peer("R", R("concordance(Surv(time, event) ~ x1, data, reverse = TRUE)$concordance")),
    ]
    if s.n < 200_000:
        peers += [Peer("lifelines", lambda: concordance_index(s["time"], -s["x1"], s["event"]))]
    return Job(
        "Harrell's C with SE",
        s,
        None,
        lambda: ps.metrics.concordance(s.y(), s["x1"]).estimate,
        peers,
    )


def _scores(s: Sample) -> Iterator[Job]:
    """Of the peers, only R and riskRegression give the standard errors that ours include."""
    values = ps.CoxPH(s.y(), s.X).fit().predict_survival().at(TIMES).to_numpy()
    outcome, both = (s["time"], s["event"]), (s.structured, s.structured)
    risks, near = np.ascontiguousarray(1 - values.T), 1 / s.n**0.5 / 10
    scored = copy.copy(s)
    columns = {f"p{k}": risk for k, risk in enumerate(risks)}
    vars(scored)["frame"] = s.frame[["time", "event"]].assign(**columns)

    def score(metric: str) -> Peer:
        call = f"""Score(list(as.matrix(data[3:7])), Surv(time, event) ~ 1, data[1:2],
            times = 1:5 * 100.5, metrics = "{metric.lower()}",
            null.model = FALSE)${metric}$score${metric}"""
        return Peer("riskRegression", R(call, "library(riskRegression)"), 1e-5)

    yield Job(
        "Brier score with SEs, 5 times",
        scored,
        None,
        lambda: ps.metrics.brier(s.y(), ps.SurvivalCurves(TIMES, values), TIMES)["estimate"],
        [
            score("Brier"),
            Peer("survival", lambda: survival.validation.brier(*outcome, TIMES, risks).brier, near),
            Peer("scikit-survival", lambda: sksurv.brier_score(*both, values, TIMES)[1], near),
        ],
    )
    arguments = risks[0], TIMES
    yield Job(
        "AUC with SEs, 5 times",
        scored,
        None,
        lambda: ps.metrics.auc(s.y(), *arguments)["estimate"],
        [
            score("AUC"),
            Peer(
                "survival",
                lambda: survival.validation.cumulative_dynamic_auc(*outcome, *arguments).auc,
                near,
            ),
            Peer(
                "scikit-survival", lambda: sksurv.cumulative_dynamic_auc(*both, *arguments)[0], near
            ),
        ],
    )
    uno = 'concordance(Surv(time, event) ~ p0, data, reverse = TRUE, timewt = "n/G2")$concordance'
    yield Job(
        "Uno's C with SE",
        scored,
        None,
        lambda: ps.metrics.concordance(s.y(), risks[0], "uno").estimate,
        [
            Peer("R", R(uno)),
            Peer(
                "survival",
                lambda: survival.validation.uno_c_index(*outcome, risks[0]).c_index,
                near,
            ),
        ],
    )


def _unrivalled(s: Sample) -> Iterator[Job]:
    """Metrics that no peer defines as we do."""
    y, metrics = s.y(), ps.metrics
    curves = ps.CoxKP(y, s.X).fit().predict_survival()
    for title, work in {
        "Restricted means": lambda: curves.rmst(500),
        "Integrated Brier score": lambda: metrics.integrated_brier(y, curves).estimate,
        "MAE-margin": lambda: metrics.mae_margin(y, curves).estimate,
        "MAE-PO": lambda: metrics.mae_po(y, curves).estimate,
        "D-calibration": lambda: metrics.d_calibration(y, curves).statistic,
        "Calibration curve and test": lambda: metrics.one_calibration(y, curves, 300).statistic,
        "Calibration slope": lambda: metrics.calibration_slope(y, curves, 300).estimate,
        "ROC curve": lambda: metrics.roc(y, curves, 300),
    }.items():
        yield Job(title, s, None, work)


def jobs(shape: Shapes) -> Iterator[Job]:
    small, large = shape(200, 8, tied=True), shape(100_000, 10, tied=True)
    smooth = shape(100_000, 10)
    for s in (small, large):
        yield from _curves(s)
    training = Sample(2000, large.p, True, large.seed)
    yield _paths(shape(5000, 10, tied=True))
    yield _forest(training, large)
    yield from _others(training, large)
    yield from map(_incidence, (large, shape(10_000, 10)))
    yield from map(_concordance, (small, large, shape(1_000_000)))
    for s in (small, large, smooth):
        yield from _scores(s)
    for s in (shape(500), shape(20_000)):
        yield from (_heagerty(s, method) for method in ("km", "nne"))
    yield from _unrivalled(smooth)
