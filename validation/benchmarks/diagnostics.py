"""What is asked of a fitted regression: residuals, tests and linear predictors."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import survival
from survival.r import residuals

import pysurvstat as ps
from validation.benchmarks.harness import Job, Peer, R
from validation.benchmarks.samples import Sample, Shapes


def _fresh(res: Any) -> Any:
    """A copy, so that no run finds what an earlier one has cached."""
    res = copy.copy(res)
    res.design = copy.copy(res.design)
    return res


class Fitted:
    """One model fitted through both interfaces and by the peers, ahead of the timing."""

    def __init__(self, s: Sample, family: Any, peer: str) -> None:
        self.sample, self.setup = s, f"fit <- {peer}({s.formula}, data, x = TRUE)"
        self.fits = family.from_formula(s.formula, s.frame).fit(), family(s.y(), s.X).fit()
        self.peer = getattr(survival, peer)(s.formula, s.columns)

    def job(self, title: str, ours: Any, peer: Any, r: str | None, tolerance: float = 1e-5) -> Job:
        """`ours` takes the results and new rows."""
        s = self.sample
        peers = [Peer("survival", lambda: peer(self.peer), tolerance)] if peer else []
        peers += [Peer("R", R(r, self.setup), tolerance)] if r else []
        return Job(
            title,
            s,
            lambda: ours(_fresh(self.fits[0]), s.frame),
            lambda: ours(_fresh(self.fits[1]), s.X),
            peers,
        )


def _residuals(fitted: Fitted, family: str, kind: str, *, in_r: bool = True) -> Job:
    def peer(fit: Any) -> Any:
        return getattr(found := residuals(fit, type=kind), "values", found)

    r = f'residuals(fit, "{kind}")' if in_r else None
    return fitted.job(f"{family} residuals, {kind}", lambda res, _: res.residuals(kind), peer, r)


def _cox(s: Sample) -> Iterator[Job]:
    fitted = Fitted(s, ps.CoxPH, "coxph")
    yield from (_residuals(fitted, "Cox", kind) for kind in ("deviance", "dfbeta"))
    # R's time is quadratic in the distinct event times.
    yield _residuals(fitted, "Cox", "schoenfeld", in_r=s.tied)
    yield fitted.job(
        "PH test",
        lambda res, _: res.test_ph()["statistic"],
        lambda fit: [row["chisq"] for row in survival.cox_zph(fit).table],
        "cox.zph(fit)$table[, 1]",
        1e-4,
    )
    if s.tied:
        yield fitted.job(
            "Cox anova",
            lambda res, _: res.anova()["llf"],
            lambda fit: [row.loglik for row in survival.anova(fit).rows],
            "anova(fit)$loglik",
        )
        yield fitted.job(
            "Cox drop1",
            lambda res, _: res.drop1()["statistic"].dropna(),
            None,
            'drop1(fit, test = "Chisq")$LRT[-1]',
        )
        yield fitted.job(
            "Cox contrast",
            lambda res, _: res.contrast({"x1": 1}, {"x1": 0}),
            None,
            None,
        )
        yield fitted.job(
            "Cox linear predictor with SEs",
            lambda res, new: res.predict(new, se=True)["se"],
            lambda fit: survival.predict(fit, s.columns, se_fit=True).se_fit,
            "predict(fit, data, se.fit = TRUE)$se.fit",
        )
        yield fitted.job(
            "Cox linear predictor",
            lambda res, new: res.predict(new),
            lambda fit: survival.predict(fit, s.columns),
            "predict(fit, data)",
        )
        yield fitted.job(
            "Cox baseline hazard",
            lambda res, _: res.baseline_hazard()["hazard"].iloc[-1],
            lambda fit: np.max(survival.basehaz(fit).hazard),
            "max(basehaz(fit)$hazard)",
        )


def jobs(shape: Shapes) -> Iterator[Job]:
    large = shape(100_000, 10, tied=True)
    for s in (shape(200, 8, tied=True), large, shape(100_000, 10)):
        yield from _cox(s)
    fitted = Fitted(large, ps.AFT, "survreg")
    yield from (_residuals(fitted, "AFT", kind) for kind in ("deviance", "dfbeta"))
