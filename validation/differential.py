"""Small random problems against a live R: ``python -m validation.differential [N] [SEED]``."""

import json
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pysurvstat as ps
from validation.case import error_in
from validation.pages import markdown_table, write_section

TOLERANCE = 1e-6
TITLES = {
    "cox": "Cox",
    "aft": "AFT",
    "km": "Kaplan-Meier",
    "logrank": "Log-rank",
    "concordance": "Concordance",
}
AGREE, DEGENERATE, DISAGREE = "Agree", "No finite answer in either", "Disagree"


def draw(rng: np.random.Generator) -> dict[str, Any]:
    """Heavy ties, weights, strata, delayed entry and wild scales, each at random."""
    n = int(rng.integers(8, 61))
    x, z, unit = rng.normal(size=n), rng.integers(0, 2, n), 10.0 ** rng.integers(-2, 5)
    time = rng.exponential(np.exp(-0.5 * x + 0.5 * z))
    steps = rng.choice([2, 8, 1000])
    time = np.ceil(time * steps)
    start = np.floor(time * rng.uniform(0, 0.8, n)) * (rng.uniform(size=n) < 0.5)
    weights = [np.ones(n), rng.integers(1, 4, n), rng.uniform(0.2, 3, n)][rng.integers(3)]
    x = np.round(x, rng.choice([0, 6])) + rng.choice([0, 1000])
    data = {
        "start": start * unit,
        "time": time * unit,
        "event": (rng.uniform(size=n) < rng.uniform(0.4, 1)) * 1,
        "x": x * 10.0 ** rng.integers(-6, 7),
        "z": z,
        "g": rng.permutation(n) % 3,
        "s": rng.permutation(n) % 2,
        "w": weights,
    }
    right, strata = "Surv(time, event) ~ ", " + strata(s)" * (rng.uniform() < 0.4)
    either = "Surv(start, time, event) ~ " if rng.uniform() < 0.4 else right
    return {
        "data": {name: values.tolist() for name, values in data.items()},
        "formulas": {
            "cox": f"{either}x + z{strata}",
            "aft": f"{right}x + z",
            "km": f"{either}z",
            "logrank": f"{right}g{strata}",
            "concordance": f"{either}x{strata}",
        },
        "ties": rng.choice(["efron", "breslow"]),
        "dist": rng.choice(["weibull", "lognormal", "loglogistic", "exponential"]),
        "rho": float(rng.choice([0, 1])),
    }


def _regression(res: Any) -> dict[str, Any]:
    own = slice(len(res.design.names))
    numbers = {"coef": res.params.iloc[own], "se": res.bse.iloc[own], "loglik": res.llf}
    return numbers | {"flagged": bool(res.problems() or res.aliased)}


def ours(kind: str, problem: dict[str, Any]) -> dict[str, Any]:
    data, formula = pd.DataFrame(problem["data"]), problem["formulas"][kind]
    if kind == "cox":
        return _regression(
            ps.CoxPH.from_formula(formula, data, weights="w", ties=problem["ties"]).fit()
        )
    if kind == "aft":
        return _regression(
            ps.AFT.from_formula(formula, data, weights="w", dist=problem["dist"]).fit()
        )
    if kind == "km":
        frame = ps.KaplanMeier.from_formula(formula, data, weights="w").fit().summary_frame()
        return {"survival": frame["survival"], "error": frame["se"].fillna(0)}
    if kind == "logrank":
        test = ps.logrank(formula, data, rho=problem["rho"])
        return {"statistic": test.statistic, "flagged": np.isnan(test.pvalue)}
    y, strata = ps.CoxPH.from_formula(formula, data).y, data.s if "strata" in formula else None
    found = ps.metrics.concordance(y, data.x, weights=data.w, strata=strata)
    return {"estimate": found.estimate, "error": found.se}


def verdict(kind: str, problem: dict[str, Any], theirs: dict[str, Any]) -> str:
    numbers = {name: own for name, own in theirs.items() if name not in ("warning", "failure")}
    values = np.array(np.hstack([0, *numbers.values()]), float)
    doubtful = (
        bool(theirs["warning"]) or "failure" in theirs or np.isnan(values).any() or len(values) == 1
    )
    try:
        found = ours(kind, problem)
    except ps.SurvivalError:
        return DEGENERATE if doubtful else DISAGREE
    if numbers and max(error_in(name, found[name], numbers) for name in numbers) < TOLERANCE:
        return AGREE
    return DEGENERATE if doubtful and found.get("flagged") else DISAGREE


def ask_r(problems: list[dict[str, Any]]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "problems.json"), Path(folder, "answers.json")
        asked.write_text(json.dumps(problems), "utf-8")
        script = Path(__file__).parent / "r" / "differential.R"
        subprocess.run(["Rscript", script, asked, answered], check=True)
        return json.loads(answered.read_text("utf-8"))


def main(n: int = 2000, seed: int = 1) -> None:
    rng, counts = np.random.default_rng(seed), dict[str, Counter[str]]()
    problems = [draw(rng) for _ in range(n)]
    warnings.simplefilter("ignore", ps.SurvivalWarning)
    for k, (problem, answers) in enumerate(zip(problems, ask_r(problems))):
        for kind, theirs in answers.items():
            found = verdict(kind, problem, theirs)
            counts.setdefault(kind, Counter())[found] += 1
            if found == DISAGREE:
                print(f"Problem {k} disagrees: {kind}")
    verdicts = [AGREE, DEGENERATE, DISAGREE]
    rows = [[TITLES[kind], *(f"{own[v]:,}" for v in verdicts)] for kind, own in counts.items()]
    header = [f"{n:,} problems, seed {seed}", *verdicts]
    write_section("validation.md", "differential", markdown_table(header, rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
