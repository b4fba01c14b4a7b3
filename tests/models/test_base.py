import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps
from pysurvstat.core.steps import FittedStep

FORMULA = "Surv(time, event) ~ x + z"


def same(a, b):
    assert_allclose(a.fit().summary_frame(), b.fit().summary_frame(), rtol=1e-9)


def test_every_way_to_build_a_model_agrees(simulated):
    d, y = simulated, ps.Surv(simulated.time, simulated.event)
    model = ps.CoxPH.from_formula(
        FORMULA + " + strata(g) + cluster(k) + offset(start)", d, weights="w"
    )
    names = {"strata": "g", "cluster": "k", "offset": "start", "weights": "w"}
    arrays = {role: d[name] for role, name in names.items()}
    same(model, ps.CoxPH.from_formula(FORMULA, d, **names))
    same(model, ps.CoxPH.from_formula(FORMULA, d, **arrays))
    same(model, ps.CoxPH(y, d.drop(columns=["time", "event"]), **names))
    same(model, ps.CoxPH(y, d[["x", "z"]].to_numpy(), **arrays))
    same(model, ps.CoxPH.spec(**arrays)(y, d[["x", "z"]]))
    same(
        model, ps.CoxPH.spec(ties="breslow", **names).update(ties="efron").from_formula(FORMULA, d)
    )


def test_array_strata_are_asked_for_at_prediction(simulated):
    X, y = simulated[["x", "z"]].to_numpy(), ps.Surv(simulated.time, simulated.event)
    res = ps.CoxPH(y, X, strata=simulated.g).fit()
    with pytest.raises(ps.DataError, match="pass strata="):
        res.predict_survival(X)
    expected = res.predict_survival().at(5)
    assert_allclose(res.predict_survival(X, strata=simulated.g).at(5), expected)
    assert_allclose(res.predict_survival(X[3], strata=simulated.g[3]).at(5), expected[3:4])
    with pytest.raises(ps.DataError, match="has 2 columns"):
        res.predict(X[:, :1], strata=simulated.g)


def test_new_columns_are_matched_by_name(simulated):
    res = ps.CoxPH(ps.Surv(simulated.time, simulated.event), simulated[["x", "z"]]).fit()
    assert_allclose(res.predict(simulated[["w", "z", "x"]]), res.predict())


def test_update_relearns_on_the_chosen_rows(simulated):
    formula, rows = "Surv(time, event) ~ ns(x, 3) + scale(z)", np.r_[0:40, 5, 5]
    model = ps.CoxPH.from_formula(formula, simulated, weights=simulated.k.to_numpy())
    same(model.update(rows), ps.CoxPH.from_formula(formula, simulated.iloc[rows], weights="k"))
    mask = simulated.g != "a"
    expected = ps.CoxPH.from_formula(formula, simulated[mask], ties="breslow")
    same(model.update(mask, weights=None, ties="breslow"), expected)
    same(model.update(simulated[mask], weights=None, ties="breslow"), expected)
    assert (len(model.y), model.options.ties) == (60, "efron")


def test_update_keeps_the_status_coding(lung):
    censored = ps.CoxPH.from_formula("Surv(time, status) ~ age", lung).update(lung.status == 1)
    with pytest.raises(ps.DataError, match="no events.*status = 2"):
        censored.fit()


def test_nothing_is_dropped_before_the_fit(lung):
    model = ps.CoxPH.from_formula("Surv(time, status) ~ meal.cal", lung)
    assert (len(model.y), model.fit().nobs, model.fit().n_dropped) == (228, 181, 47)


class Centre(FittedStep):
    """The least that a step needs."""

    def __init__(self, mean=None):
        self.mean = mean

    def learn(self, training):
        return Centre(training.table["x"].mean())

    def apply(self, table):
        return table.assign({"square": (table["x"] - self.mean) ** 2})


def test_a_step_learns_from_the_subset_and_is_replayed(simulated):
    formula, inside = "Surv(time, event) ~ square", simulated.k > 1
    res = ps.CoxPH.from_formula(formula, simulated, steps=[Centre()], subset=inside).fit()
    by_hand = simulated.assign(square=(simulated.x - simulated.x[inside].mean()) ** 2)
    expected = ps.CoxPH.from_formula(formula, by_hand[inside]).fit()
    pd.testing.assert_series_equal(res.predict(simulated), expected.predict(by_hand))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tie": "efron"}, "Did you mean 'ties'"),
        ({"ties": "efrom"}, "Did you mean 'efron'"),
        ({"maxiter": 3}, r"belongs in fit\(\)"),
        ({"l2": -1}, "at least 0"),
        ({"robust": "no"}, "True or False"),
        ({"steps": [ps.SIR]}, "list of steps"),
        ({"robust": False, "cluster": "k"}, "ignore the clusters"),
        ({"subset": "k"}, "true or false"),
        ({"weights": "x"}, "weights are negative"),
        ({"weights": "wt"}, "no column 'wt'"),
        ({"weights": np.ones(5)}, "60 rows but weights has 5"),
        ({"weights": pd.Series(1.0, index=range(1, 61))}, "indexes"),
        ({"blocks": {"b": ["x", "zz"]}}, "no column 'zz'"),
    ],
)
def test_bad_options_are_named(simulated, options, message):
    with pytest.raises(ps.SurvivalError, match=message):
        ps.CoxPH.from_formula(FORMULA, simulated, **options).fit()


def test_fit_takes_only_controls(simulated):
    with pytest.raises(ps.OptionError, match="option of the model"):
        ps.CoxPH.from_formula(FORMULA, simulated).fit(ties="breslow")
