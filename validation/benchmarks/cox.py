"""Cox regression from a formula to its summary, and the estimates beside it."""

from collections.abc import Iterator

import survival

import pysurvstat as ps
from validation.benchmarks.harness import Job, R, simulate


def _fit(n: int, p: int, tied: bool) -> Job:
    data, formula = simulate(n, p, tied=tied, seed=n)
    # The peer is quicker on plain arrays than on a DataFrame.
    columns = {name: data[name].to_numpy().copy() for name in data}

    def ours() -> object:
        res = ps.CoxPH.from_formula(formula, data).fit()
        str(res.summary())
        return res.params

    def peer() -> object:
        fit = survival.coxph(formula, columns)
        survival.model_summary(fit)
        return survival.coef(fit)

    title = f"Cox fit and summary, {n:,} × {p}, {'tied' if tied else 'continuous'} times"
    peers = {"survival": peer, "R": R(f"coef(summary(coxph({formula}, data)))[, 1]")}
    return Job(title, data, ours, peers, design_bytes=8 * n * p if n > 1000 else None)


def _kaplan_meier(n: int) -> Job:
    data, _ = simulate(n, 1, tied=False)
    data["arm"] = (data.pop("x1") > 0) * 1
    formula, columns = "Surv(time, event) ~ arm", {name: data[name].to_numpy() for name in data}

    def ours() -> object:
        return ps.KaplanMeier.from_formula(formula, data).fit().summary_frame()["survival"].iloc[-1]

    peers = {
        "survival": lambda: survival.survfit(formula, columns).surv[-1],
        "R": R(f"tail(survfit({formula}, data)$surv, 1)"),
    }
    return Job(f"Kaplan-Meier with limits, two groups, {n:,}", data, ours, peers)


def _concordance(n: int) -> Job:
    data, formula = simulate(n, 1, tied=False)
    columns = {name: data[name].to_numpy() for name in data}

    def ours() -> object:
        return ps.metrics.concordance(ps.Surv(data["time"], data["event"]), data["x1"]).estimate

    peers = {
        "survival": lambda: survival.concordance(formula, data=columns, reverse=True).concordance,
        "R": R(f"concordance({formula}, data, reverse = TRUE)$concordance"),
    }
    return Job(f"Concordance with SE, {n:,}", data, ours, peers)


def jobs() -> Iterator[Job]:
    yield _fit(200, 8, tied=True)
    for n in (100_000, 1_000_000):
        yield _fit(n, 20, tied=True)
        yield _fit(n, 20, tied=False)
    for n in (200, 1_000_000):
        yield _kaplan_meier(n)
        yield _concordance(n)
