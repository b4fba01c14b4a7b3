"""The design of Kuan et al. (2023) on ALS: which features predict a patient's survival curve?

    python docs/examples/als.py [--quick] [--dlbcl FOLDER]

The study's patients are not public, so the cohort here is SIMULATED to resemble theirs. It shows
the procedure, and is no reproduction. With --dlbcl the same function also runs on a real cohort
with two blocks: the lymphoma study's clinical columns and genes (see docs/lymphoma.md).
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import pysurvstat as ps

QUICK = {
    "aft": {"l2": [30]},
    "cox": {"l2": [30]},
    "mtlr": {"C1": [1]},
    "forest": {"n_trees": [50]},
}


def simulate_cohort(n=172, seed=2023):
    """A simulated cohort with 45% censored and a median survival of 29 months, and its blocks."""
    rng = np.random.default_rng(seed)
    severity = rng.normal(size=n)

    def related(r):
        return r * severity + np.sqrt(1 - r * r) * rng.normal(size=n)

    def skewed(z, mean, sd):
        spread = np.sqrt(np.log1p((sd / mean) ** 2))
        return mean * np.exp(spread * z - spread**2 / 2)

    age, score, slope, duration = related(0), related(-0.5), related(0.7), related(-0.5)
    bulbar = rng.permutation(n) < 0.22 * n
    clinical = pd.DataFrame(
        {
            "age": 60 + 11 * age,
            "alsfrs": np.minimum(np.round(37 + 6.5 * score), 48),
            "alsfrs_slope": -skewed(slope, 0.70, 0.74),
            "symptom_duration": skewed(duration, 23, 19),
            "sex": np.where(rng.permutation(n) < 0.66 * n, "male", "female"),
            "onset": np.where(bulbar, "bulbar", "limb"),
        }
    )
    # Further measures, from informative to nearly useless, each with some values missing.
    for k, r in enumerate(np.linspace(0.5, 0, 24), 1):
        clinical[f"measure_{k}"] = np.where(rng.uniform(size=n) < 0.06, np.nan, related(r))
    thinning = related(0.1)
    regions = 0.7 * thinning[:, None] + np.sqrt(0.51) * rng.normal(size=(n, 68))
    image = pd.DataFrame(2.4 - 0.2 * regions).rename(columns=lambda k: f"thickness_{k + 1}")

    risk = 0.35 * age - 0.2 * score + 0.35 * slope - 0.2 * duration + 0.4 * bulbar + 0.4 * severity
    death = rng.weibull(1.6, n) * np.exp(-risk / 1.6)
    censoring = rng.uniform(0.05, 1, n)
    censoring *= np.quantile(death / censoring, 0.55)
    outcome = pd.DataFrame({"time": np.minimum(death, censoring), "event": death <= censoring})
    curve = ps.KaplanMeier.from_formula("Surv(time, event) ~ 1", outcome).fit()
    outcome["time"] *= 29 / curve.median()["estimate"].item()
    blocks = {"Image": list(image), "Clinical": list(clinical)}
    return pd.concat([outcome, clinical, image], axis=1), blocks


def read_lymphoma(folder):
    patients = pd.read_csv(folder / "patients.csv", index_col=0, na_values="missing")
    genes = pd.read_csv(folder / "genes.csv.gz", index_col=0)
    # The study's signature scores were themselves chosen with the outcomes, so they stay out.
    clinical = patients[["IPI Group", "Subgroup"]]
    event = patients["Status at follow-up"] == "Dead"
    outcome = pd.DataFrame({"time": patients["Follow-up (years)"], "event": event})
    blocks = {"Genes": list(genes), "Clinical": list(clinical)}
    return pd.concat([outcome, clinical, genes], axis=1), blocks


def compare_blocks(data, blocks, grids=None, n_jobs=-1):
    """The study's Supplementary Table 1, and each row's nested cross-validation.

    For each of two blocks and for both, the super learner picks among four learners, their
    options, and using all the columns or those that CoxNet selects.
    """
    notes, results = [], {}
    for chosen in [*([name] for name in blocks), list(blocks)]:
        model = ps.SuperLearner.from_formula(
            f"Surv(time, event) ~ {' + '.join(chosen)}",
            data,
            blocks=blocks,
            feature_sets={"all": [], "selected": [ps.SelectCoxNet()]},
            grids=grids,
            metric="mae_margin",
        )
        name, begin = " + ".join(chosen), time.perf_counter()
        results[name] = found = ps.cross_validate(model, folds=5, risk="median", n_jobs=n_jobs)
        learners, seconds = ", ".join(found.choices["learner"]), time.perf_counter() - begin
        notes.append(f"{name} chose {learners}, in {seconds:.0f} s.")
    return ps.tables.comparison(results, notes=notes), results


def plot_patients(curves, title):
    """Held-out curves of five patients, from a poor outlook to a good one."""
    order = np.argsort(curves.median(extrapolate=True).to_numpy())
    chosen = curves[order[(np.linspace(0.05, 0.95, 5) * len(order)).astype(int)]]
    ax = Figure(figsize=(5.5, 3.8), layout="constrained").subplots()
    ps.plots.survival_curves(chosen, ax=ax, medians=True, xlabel="Months")
    ax.get_legend().set_title("Patient")
    ax.figure.suptitle(title)
    return ax.figure


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="one setting for each learner")
    parser.add_argument("--dlbcl", type=Path, help="also run on the lymphoma study in this folder")
    parser.add_argument("--jobs", type=int, default=-1, help="worker processes")
    parser.add_argument("--output", type=Path, default=Path("output"), help="folder for the figure")
    args = parser.parse_args(argv)
    grids = QUICK if args.quick else None

    table, results = compare_blocks(*simulate_cohort(), grids, args.jobs)
    print("Simulated ALS cohort: mean ± SD over five outer folds (MAE-margin in months)")
    print(table)
    print("On its real patients the study reports 18.8 and 0.52, 14.4 and 0.71, 14.2 and 0.70.")
    args.output.mkdir(parents=True, exist_ok=True)
    figure = plot_patients(results["Image + Clinical"].curves, "Held-out curves (simulated cohort)")
    figure.savefig(args.output / "als_curves.png", dpi=150)
    print(f"Wrote {args.output / 'als_curves.png'}")

    if args.dlbcl:
        print("\nThe lymphoma study: mean ± SD over five outer folds (MAE-margin in years)")
        print(compare_blocks(*read_lymphoma(args.dlbcl), grids, args.jobs)[0])
    return results


if __name__ == "__main__":
    main()
