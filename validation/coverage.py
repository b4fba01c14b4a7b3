"""How often 95% intervals hold the simulated truth: ``python -m validation.coverage``."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import integrate

import pysurvstat as ps
from validation.pages import markdown_table, write_section

SHAPE, BETA, N, T = 1.5, 0.7, 200, 0.7


def survival(t: float, x: int) -> float:
    return np.exp(-(t**SHAPE) * np.exp(BETA * x))


def _limits(frame: Any, row: int = 0) -> Any:
    return frame[["lower", "upper"]].to_numpy()[row]


def intervals(rng: np.random.Generator) -> Iterator[tuple[str, float, Any]]:
    """Each interval's name, its true value and its limits, in one sample."""
    x, censoring = rng.integers(0, 2, N), rng.uniform(0, 2.5, N)
    death = (rng.exponential(size=N) * np.exp(-BETA * x)) ** (1 / SHAPE)
    y, X = ps.Surv(np.minimum(death, censoring), death <= censoring), {"x": x}
    cox, aft, km = (family(y, X).fit() for family in (ps.CoxPH, ps.AFT, ps.KaplanMeier))
    yield "Cox coefficient", BETA, _limits(cox.summary_frame())
    yield "Firth coefficient", BETA, _limits(cox.model.update(firth=True).fit().summary_frame())
    twice = np.repeat(np.arange(N), 2)
    clustered = ps.CoxPH(y[twice], x[twice], cluster=twice).fit()
    yield "Cox coefficient, clustered", BETA, _limits(clustered.summary_frame())
    yield "AFT coefficient", -BETA / SHAPE, _limits(aft.summary_frame(), 1)
    for name, res in (("Cox", cox), ("Cox-KP", ps.CoxKP(y, X).fit()), ("AFT", aft)):
        yield f"{name} curve", survival(T, 1), _limits(res.predict_survival({"x": [1]}).conf_int(T))
    gap = survival(T, 1) - survival(T, 0)
    yield "Adjusted difference", gap, _limits(cox.adjusted_survival("x", T).differences)
    yield "Kaplan-Meier curve", survival(T, 0), _limits(km.summary_frame(T))
    yield "Median", np.log(2) ** (1 / SHAPE), np.nan_to_num(_limits(km.median()), nan=np.inf)
    areas = [integrate.quad(survival, 0, 1, (arm,))[0] for arm in (0, 1)]
    yield "Difference of restricted means", areas[1] - areas[0], _limits(km.rmst_difference(1))

    # As Fine and Gray: the incidence of cause 1 is 1 - (1 - (1 - exp(-t)) / 2) ** exp(BETA x).
    level = 2 * (1 - rng.uniform(size=N) ** np.exp(-BETA * x))
    first = level < 1
    time = np.where(first, -np.log1p(-level * first), rng.exponential(size=N))
    status = np.where(time <= censoring, 2 - first, 0)
    y = ps.Surv(np.minimum(time, censoring), status, type="mstate")
    yield "Fine-Gray coefficient", BETA, _limits(ps.FineGray(y, X, cause=1).fit().summary_frame())
    incidence = ps.AalenJohansen(y, X).fit().summary_frame(T, cause=1)
    yield "Cumulative incidence", (1 - np.exp(-T)) / 2, _limits(incidence)


def coverage(runs: int, seed: int = 0) -> dict[str, float]:
    rng, hits = np.random.default_rng(seed), dict[str, float]()
    for _ in range(runs):
        for name, truth, (lower, upper) in intervals(rng):
            hits[name] = hits.get(name, 0) + (lower <= truth <= upper)
    return {name: count / runs for name, count in hits.items()}


if __name__ == "__main__":
    runs = 2000
    header = ["Interval", f"Coverage in {runs:,} samples (SE {np.sqrt(0.95 * 0.05 / runs):.1%})"]
    rows = [[name, f"{share:.1%}"] for name, share in coverage(runs).items()]
    write_section("validation.md", "coverage", markdown_table(header, rows))
