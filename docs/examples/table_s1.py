"""Do genes add to a clinical grouping? Three Cox models in the form of Li's (2006) Table S1.

The data are GEO series GSE7390 (Desmedt et al. 2007): time to distant metastasis of 198 breast
cancer patients, their oestrogen-receptor status `er`, and the expression of 76 genes.
"""

import numpy as np
import pandas as pd

import pysurvstat as ps

data = ps.datasets.load("gse7390")
held_out = np.arange(len(data)) % 3 == 2
train, test = data[~held_out], data[held_out]
blocks = {"genes": [name for name in data if name.startswith("X")]}

# A step is learned on the training rows, and replayed whenever the model predicts.
sir = ps.SIR.spec(columns="genes", scale=True, pca=10)
psir = ps.PartialSIR.spec(columns="genes", strata="er", scale=True, pca=10)
recipes = {"Model 1": ("er", []), "Model 2": ("SIR", [sir]), "Model 3": ("er + PSIR", [psir])}
models = {
    name: ps.CoxKP.from_formula(f"Surv(time, event) ~ {x}", train, blocks=blocks, steps=steps).fit()
    for name, (x, steps) in recipes.items()
}
title = "Cox models of distant metastasis (GSE7390, training rows)"
print(
    ps.tables.regression(models, labels={"er[T.positive]": "ER-positive"}, title=title), end="\n\n"
)

years = np.array([3, 5, 10])
y = ps.Surv(test["time"] / 365.25, test["event"])
areas = {name: ps.metrics.auc(y, res.predict(test), years) for name, res in models.items()}
rows = [
    [name, *(f"{row.estimate:.2f} ({row.lower:.2f}-{row.upper:.2f})" for row in frame.itertuples())]
    for name, frame in areas.items()
]
title = f"AUC (95% CI) on the {len(test)} held-out patients"
header = ["Model", *(f"{t} years" for t in years)]
print(ps.tables.Table(header, rows, pd.concat(areas), title=title))
