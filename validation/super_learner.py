"""The default super learner beside two peers, on the same folds.

Run ``python -m validation.super_learner`` with the ``benchmark`` extra installed.
"""

import warnings

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv as PeerSurv

import pysurvstat as ps
from pysurvstat.selection.scoring import METRICS, Scorer, standard_metrics
from validation.pages import markdown_table, write_section
from validation.studies import FORMULA, studies

NAMES = ["select", "stack", "Cox", "forest"]


def _cox(train: pd.DataFrame, test: pd.DataFrame) -> ps.SurvivalCurves:
    # With no penalty at all, lifelines does not converge on the genes.
    fit = CoxPHFitter(penalizer=0.01).fit(train, "time", "event")
    found = fit.predict_survival_function(test)
    return ps.SurvivalCurves(found.index, found.to_numpy().T)


def _forest(train: pd.DataFrame, test: pd.DataFrame) -> ps.SurvivalCurves:
    X, new = (part.drop(columns=["time", "event"]) for part in (train, test))
    fit = RandomSurvivalForest(n_jobs=-1, random_state=0)
    fit.fit(X, PeerSurv.from_arrays(train.event == 1, train.time))
    return ps.SurvivalCurves(fit.unique_times_, fit.predict_survival_function(new, True))


def compare(data: pd.DataFrame) -> np.ndarray:
    """Contenders by metrics, as means over five folds."""
    model = ps.SuperLearner.from_formula(FORMULA, data)
    ours = [ps.cross_validate(model.update(method=method), n_jobs=-1) for method in NAMES[:2]]
    fold, scorer, y = ours[0].folds[1].to_numpy(), Scorer(ours[0].tau, "rmst"), model.y
    coded, found = pd.get_dummies(data, drop_first=True, dtype=float), []
    for peer in (_cox, _forest):
        scores = []
        for test in (fold == k for k in np.unique(fold)):
            curves = peer(coded[~test], coded[test])
            scores.append(
                [scorer(metric, y[test], curves, y[~test]) for metric in standard_metrics(y)]
            )
        found.append(np.nanmean(scores, axis=0))
    return np.array([*(own.scores.mean() for own in ours), *found])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    results, parts = {name: compare(data) for name, data in studies()}, []
    for k, (metric, (title, _)) in enumerate([*METRICS.items()][:3]):
        table = pd.DataFrame({name: found[:, k] for name, found in results.items()}).T
        if metric == "mae_margin":
            table, title = table.div(table[2], axis=0), f"{title}, as a ratio to Cox's"
        table.loc["**Mean**"] = table.mean()
        rows = [[name, *(f"{value:.3f}" for value in row)] for name, *row in table.itertuples()]
        parts.append(markdown_table([title, *NAMES], rows))
    write_section("accuracy.md", "comparison", "\n\n".join(parts))
