"""Held-out AUC of group + PSIR under each way of slicing: ``python -m validation.slicing``."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import pysurvstat as ps
from validation import dlbcl
from validation.pages import markdown_table, write_section

SPLITS = 200
CHOICES = (1, 2, 3, 5, "auto")
# Data set, response, group and columns. A split trains on two thirds of the complete rows.
CLINICAL = [
    ("pbc", "time, status == 2", "edema", "age bili albumin copper ast protime platelet"),
    ("veteran", "time, status", "celltype", "karno diagtime age prior trt"),
    ("lung", "time, status", "sex", "age ph.ecog ph.karno pat.karno meal.cal wt.loss"),
    ("gbsg", "rfstime, status", "grade", "age meno size nodes pgr er hormon"),
    ("mgus2", "futime, death", "sex", "age hgb creat mspike"),
    ("rotterdam", "dtime, death", "size", "age meno grade nodes pgr er hormon chemo"),
]


def studies() -> Iterator[tuple[str, pd.DataFrame, str, str, dict[str, Any]]]:
    for name, response, group, names in CLINICAL:
        data, columns = ps.datasets.load(name), names.split()
        yield name, data.dropna(subset=columns), response, group, {"columns": columns}
    data = ps.datasets.load("gse7390")
    genes = [name for name in data if name.startswith("X")]
    for q in (10, 20):
        options = {"columns": genes, "pca": q, "scale": True}
        yield f"gse7390, {q} components", data, "time, event", "er", options
    if dlbcl.FOLDER.is_dir():
        data, genes = dlbcl.load()
        for q, scale in ((20, True), (40, True), (40, False)):
            title = f"lymphoma, {q} components{'' if scale else ', unscaled'}"
            yield title, data, "time, event", "IPI", {"columns": genes, "pca": q, "scale": scale}


def held_out(data: pd.DataFrame, response: str, group: str, options: dict[str, Any]) -> np.ndarray:
    """Splits by choices: the mean AUC at the quartiles of the event times."""
    model = ps.CoxPH.from_formula(f"Surv({response}) ~ factor({group}) + PSIR", data)
    times = np.quantile(model.y.time[model.y.event], [0.25, 0.5, 0.75])
    rng, out = np.random.default_rng(2006), np.empty((SPLITS, len(CHOICES)))
    for split in range(SPLITS):
        train, test = np.split(rng.permutation(len(data)), [2 * len(data) // 3])
        for k, slices in enumerate(CHOICES):
            step = ps.PartialSIR.spec(strata=group, slices=slices, **options)
            risk = model.update(train, steps=[step]).fit().predict(model.source.table.take(test))
            areas = ps.metrics.auc(model.y[test], risk.to_numpy(), times)
            out[split, k] = areas["estimate"].mean()
    return out


if __name__ == "__main__":
    warnings.simplefilter("ignore", ps.SurvivalWarning)
    means = pd.DataFrame({title: held_out(*study).mean(axis=0) for title, *study in studies()}).T
    means.loc["**Mean**"] = means.mean()
    rows = [[title, *(f"{value:.3f}" for value in row)] for title, *row in means.itertuples()]
    write_section("accuracy.md", "slicing", markdown_table(["Data", *map(str, CHOICES)], rows))
