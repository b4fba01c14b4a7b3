"""A Monte Carlo study in the form of Li's (2006) Table S2, on SIMULATED data.

The supplement does not define its designs or Model 4. These are our own, built to the pattern
that its figures suggest: a truth of group only, genes only, both added, and both interacting.
"""

import numpy as np
import pandas as pd

import pysurvstat as ps

YEARS, PATIENTS, GENES, REPLICATIONS = [1, 3, 6], 400, 10, 100
# The log hazard, given a group from 0 to 2 and one combination of the genes.
DESIGNS = {
    "Design 1": lambda group, score: group - 1,
    "Design 2": lambda group, score: 0.8 * score,
    "Design 3": lambda group, score: 0.8 * (group - 1) + 0.7 * score,
    "Design 4": lambda group, score: 0.5 * (group - 1) + 0.7 * group * score,
}
MODELS = {
    "Model 1": "factor(group)",
    "Model 2": "SIR",
    "Model 3": "factor(group) + PSIR",
    "Model 4": "factor(group) * PSIR",
}


def simulate(truth, rng):
    genes, group = rng.normal(size=(PATIENTS, GENES)), rng.integers(3, size=PATIENTS)
    death = rng.exponential(5 * np.exp(-truth(group, genes[:, :4].sum(axis=1) / 2)))
    censoring = rng.uniform(2, 15, PATIENTS)
    data = {"time": np.minimum(death, censoring), "event": death <= censoring, "group": group}
    return data, ps.Surv(data["time"], data["event"]), genes


def replicate(truth, rng):
    """The test AUC of each model at each year, from one training and one test sample."""
    (train, y, genes), (test, test_y, test_genes) = simulate(truth, rng), simulate(truth, rng)
    sir, psir = ps.SIR(y, genes).fit(), ps.PartialSIR(y, genes, strata=train["group"]).fit()
    for data, X in ((train, genes), (test, test_genes)):
        data["SIR"], data["PSIR"] = sir.transform(X)["SIR"], psir.transform(X)["PSIR"]
    train, test, areas = pd.DataFrame(train), pd.DataFrame(test), []
    for terms in MODELS.values():
        res = ps.CoxKP.from_formula(f"Surv(time, event) ~ {terms}", train).fit()
        areas.append(ps.metrics.auc(test_y, res.predict(test), YEARS, method="km")["estimate"])
    return areas


def main(seed=2006):
    """Print the table, and return the AUCs by design, replication, model and year."""
    rng = np.random.default_rng(seed)
    areas = np.array([[replicate(t, rng) for _ in range(REPLICATIONS)] for t in DESIGNS.values()])
    median = np.median(areas, axis=1)
    mad = np.median(np.abs(areas - median[:, None]), axis=1)
    cells = np.vectorize("{:.3f} ({:.3f})".format)(median, mad).transpose(0, 2, 1)
    index = pd.MultiIndex.from_product([DESIGNS, [f"Year {year}" for year in YEARS]])
    rows = [[*names, *own] for names, own in zip(index, cells.reshape(len(index), -1))]
    numbers = pd.DataFrame(median.transpose(0, 2, 1).reshape(len(index), -1), index, list(MODELS))
    title = f"Median test AUC (median absolute deviation), {REPLICATIONS} simulated replications"
    notes = [
        "; ".join(f"{name}: {terms}" for name, terms in MODELS.items()),
        "In Design 1 the paper's Model 3 beats Model 1. If only the group matters, it cannot.",
    ]
    print(ps.tables.Table(["Design", "Time", *MODELS], rows, numbers, 2, title, notes))
    return areas


if __name__ == "__main__":
    main()
