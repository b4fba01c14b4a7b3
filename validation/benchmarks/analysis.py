"""The rest of an analysis: diagnostics, robust errors, tests and competing risks."""

from collections.abc import Iterator

import numpy as np

import pysurvstat as ps
from validation.benchmarks.harness import Job, R, simulate

N = 100_000


def _diagnostics(tied: bool) -> Iterator[Job]:
    data, formula = simulate(N, 10, tied=tied, seed=3)
    res, times = ps.CoxPH.from_formula(formula, data).fit(), "tied" if tied else "continuous"
    fitted = f"library(survival); fit <- coxph({formula}, data, x = TRUE)"
    for kind in ("dfbeta", "schoenfeld"):
        peer = R(f'sqrt(colSums(residuals(fit, "{kind}")^2))', fitted)

        def norms(kind: str = kind) -> np.ndarray:
            return np.linalg.norm(res.residuals(kind), axis=0)

        yield Job(f"Residuals ({kind}), {N:,} × 10, {times}", data, norms, {"R": peer}, 1e-5)
    peer = R("cox.zph(fit)$table[, 1]", fitted)
    yield Job(
        f"PH test, {N:,} × 10, {times}", data, lambda: res.test_ph()["statistic"], {"R": peer}, 1e-4
    )


def _structured() -> Iterator[Job]:
    data, formula = simulate(N, 10, tied=True, seed=4)
    data = data.assign(g=np.arange(N) % 10_000, start=np.floor(data.time * (np.arange(N) % 3) / 3))
    for title, own in {
        "10,000 clusters": f"{formula} + cluster(g)",
        "10,000 strata": f"{formula} + strata(g)",
        "(start, stop] rows": formula.replace("Surv(", "Surv(start, "),
    }.items():

        def errors(own: str = own) -> np.ndarray:
            return ps.CoxPH.from_formula(own, data).fit().bse

        peer = R(f"sqrt(diag(coxph({own}, data)$var))")
        yield Job(f"Cox with {title}, {N:,} × 10", data, errors, {"R": peer})


def _groups() -> Iterator[Job]:
    data, _ = simulate(N, 5, tied=False, seed=5)
    data = data.assign(
        time=data.time.round(2) + 0.01,
        g=np.arange(N) % 3,
        cause=data.event * (1 + np.arange(N) % 2),
    )
    formula, causes = "Surv(time, event) ~ g", 'Surv(time, cause, type="mstate") ~ '
    peer = R(f"survdiff({formula}, data)$chisq")
    yield Job(f"Log-rank, {N:,}", data, lambda: ps.logrank(formula, data).statistic, {"R": peer})
    peer = R("with(data, cuminc(time, cause, g))$Tests[1, 1]", "library(cmprsk)")
    yield Job(
        f"Gray's test, {N:,}",
        data,
        lambda: ps.gray_test(causes + "g", data).statistic,
        {"cmprsk": peer},
    )

    # crr's time grows with the square of the rows.
    some, terms = data[:2000], " + ".join(data.columns[:5])
    peer = R("sqrt(diag(crr(data$time, data$cause, as.matrix(data[1:5]))$var))", "library(cmprsk)")
    for rows, peers in ((some, {"cmprsk": peer}), (data, {})):
        model = ps.FineGray.from_formula(causes + terms, rows, cause=1)
        yield Job(
            f"Fine-Gray with SEs, {len(rows):,} × 5", rows, lambda m=model: m.fit().bse, peers
        )


def jobs() -> Iterator[Job]:
    yield from _diagnostics(True)
    yield from _diagnostics(False)
    yield from _structured()
    yield from _groups()
