"""Held-out accuracy beside randomForestSRC, which needs R: ``python -m validation.forests``."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import pysurvstat as ps
from pysurvstat.core.folds import make_folds
from validation.pages import markdown_table, write_section
from validation.studies import FORMULA, studies

REPEATS = 3
R_CODE = """
suppressMessages(library(randomForestSRC))
data <- read.csv("data.csv", stringsAsFactors = TRUE)
tests <- read.csv("tests.csv")
for (k in seq_along(tests)) {
  fit <- rfsrc(Surv(time, event) ~ ., data[tests[[k]] == 0, ], seed = -k, perf.type = "none")
  found <- predict(fit, data[tests[[k]] == 1, ], perf.type = "none")
  write.table(rbind(found$time.interest, found$survival), paste0(k, ".txt"),
              row.names = FALSE, col.names = FALSE)
}
"""


def scores(y: ps.Surv, curves: ps.SurvivalCurves, tau: float) -> list[float]:
    risk = -curves.rmst(tau).to_numpy()
    return [
        ps.metrics.concordance(y, risk).estimate,
        ps.metrics.integrated_brier(y, curves, tau).estimate,
    ]


def compare(data: pd.DataFrame) -> np.ndarray:
    """Folds by (ours, theirs) by (concordance, integrated Brier score), with both at defaults."""
    model, rng = ps.RandomSurvivalForest.from_formula(FORMULA, data), np.random.default_rng(0)
    tests = [
        fold == k
        for fold in [make_folds(model.y, 5, rng) for _ in range(REPEATS)]
        for k in range(5)
    ]
    tau, out = float(data.time.quantile(0.9)), []
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        pd.DataFrame(np.transpose(tests) * 1).to_csv(Path(folder, "tests.csv"), index=False)
        Path(folder, "forests.R").write_text(R_CODE)
        subprocess.run(["Rscript", "forests.R"], cwd=folder, check=True)
        for k, test in enumerate(tests, 1):
            table = np.loadtxt(Path(folder, f"{k}.txt"))
            ours = model.update(~test, seed=k).fit().predict_survival(data[test])
            theirs = ps.SurvivalCurves(table[0], table[1:])
            out.append([scores(model.y[test], curves, tau) for curves in (ours, theirs)])
    return np.array(out)


if __name__ == "__main__":
    means = {name: compare(data).mean(axis=0).T for name, data in studies()}
    gaps = -np.diff(list(means.values()))[..., 0]
    means["**Mean**"] = np.mean(list(means.values()), axis=0)
    rows = [[name, *(f"{value:.4f}" for value in found.ravel())] for name, found in means.items()]
    header = ["Data", "C, ours", "C, randomForestSRC", "IBS, ours", "IBS, randomForestSRC"]
    c, ibs = (f"{gap.mean():+.4f} (SE {gap.std(ddof=1) / len(gap) ** 0.5:.4f})" for gap in gaps.T)
    text = f"{markdown_table(header, rows)}\n\nOurs less theirs, over data sets: C {c}, IBS {ibs}."
    write_section("accuracy.md", "accuracy", text)
