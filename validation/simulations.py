"""Simulations with a known truth, for the manual: ``python -m validation.simulations``."""

import numpy as np

import pysurvstat as ps
from validation.pages import markdown_table, write_section


def null_pvalues(runs: int, permutations: int, seed: int = 0) -> np.ndarray:
    """Runs by tests, where 20 columns depend on the group but not otherwise on the outcome."""
    rng, out = np.random.default_rng(seed), np.empty((runs, 3))
    for run in range(runs):
        group = rng.choice(3, 150, p=[0.4, 0.45, 0.15])
        death, censoring = rng.exponential(np.exp(-0.8 * group)), rng.exponential(0.7, 150)
        y = ps.Surv(np.minimum(death, censoring), death <= censoring)
        X = rng.standard_t(5, size=(150, 20)) + group[:, None]
        res = ps.PartialSIR(y, X, strata=group).fit()
        for k, score in enumerate((res.transform()["PSIR"], res.cross_fitted(seed=run))):
            out[run, k] = ps.CoxPH(y, score, strata=group).fit().pvalues.item()
        out[run, 2] = res.permutation_test(permutations, seed=run).pvalue
    return out


def shrinkage(n: int = 20_000, seed: int = 0) -> tuple[float, dict[float, list[float]]]:
    """The share censored, and by Cox coefficient (truly 1) MAE-margin and the IBS."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=2 * n)
    death, censoring = rng.exponential(np.exp(-x)), rng.uniform(0, 0.8, 2 * n)
    data = {"time": np.minimum(death, censoring), "event": death <= censoring, "x": x}
    found = {}
    for beta in (1.0, 0.5, 0.25):
        model = ps.CoxKP.from_formula(f"Surv(time, event) ~ offset({beta} * x)", data)
        curves, y = model.update(np.arange(n)).fit().predict_survival({"x": x[n:]}), model.y
        scores = [
            ps.metrics.mae_margin(y[n:], curves, y[:n]),
            ps.metrics.integrated_brier(y[n:], curves),
        ]
        found[beta] = [score.estimate for score in scores]
    return float(np.mean(death > censoring)), found


if __name__ == "__main__":
    runs = 4000
    tests = ["Cox, on the fitted score", "Cox, on the cross-fitted score", "`permutation_test`"]
    sizes = (null_pvalues(runs, 199) <= 0.05).mean(axis=0)
    rows = [[t, f"{s:.1%} (SE {np.sqrt(s * (1 - s) / runs):.1%})"] for t, s in zip(tests, sizes)]
    header = ["Test", f"Rejections at the 5% level, of {runs:,}"]
    write_section("accuracy.md", "size", markdown_table(header, rows))

    censored, found = shrinkage()
    rows = [[f"{beta:g}", *(f"{value:.3f}" for value in row)] for beta, row in found.items()]
    header = [f"Coefficient used (truly 1; {censored:.0%} censored)", "MAE-margin", "IBS"]
    write_section("accuracy.md", "shrinkage", markdown_table(header, rows))
