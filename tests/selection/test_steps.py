import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps


def fit(right, data, *steps, **options):
    return ps.CoxPH.from_formula(f"Surv(time, event) ~ {right}", data, steps=steps, **options).fit()


def test_impute_uses_training_means_and_modes(simulated):
    d = simulated.assign(flag=(simulated.z > -0.5).astype("boolean"), junk=[[1]] * 60)
    d.loc[:4, ["x", "g", "k", "flag"]] = None
    right = "x + g + factor(k) + flag"
    filling = {"x": d.x.mean(), "g": d.g.mode()[0], "k": d.k.mode()[0], "flag": True}
    res, expected = fit(right, d, ps.Impute()), fit(right, d.fillna(filling))
    pd.testing.assert_frame_equal(res.summary_frame(), expected.summary_frame())
    blank = dict.fromkeys(filling, (None,))
    assert_allclose(res.predict(blank), expected.predict(filling))
    assert fit(right, d, ps.Impute("x")).nobs == 55


def test_standardize_leaves_columns_inside_functions_alone(simulated):
    right = "x + log(w) + factor(k)"
    plain, scaled = fit(right, simulated), fit(right, simulated, ps.Standardize())
    assert_allclose(scaled.params, plain.params * np.r_[simulated.x.std(), np.ones(5)])
    assert_allclose(scaled.predict(simulated[:3]), plain.predict(simulated[:3]), atol=1e-12)


def test_selection_drops_terms_and_marks_the_rest(simulated):
    best = ps.univariate_cox("Surv(time, event) ~ x + z + w", simulated).pvalue.idxmin()
    select = ps.SelectUnivariate(["x", "z", "w"], k=1)
    res = fit("g + ns(x, 2) + z + log(w) + x:z", simulated, select)
    assert best == "x"
    assert_allclose(res.params, fit("g + ns(x, 2)", simulated).params)
    assert res.summary_frame().pvalue_valid.tolist() == [True, True, False, False]
    assert str(res.summary()).count("not valid") == 2
    assert str(ps.tables.regression(res)).count("†") == 3
    assert len(res.predict(simulated[["g", "x"]])) == 60


def test_select_coxnet_keeps_what_coxnet_keeps():
    data = ps.datasets.load("gse7390")
    blocks = {"genes": [name for name in data if name.startswith("X")]}
    options = {"blocks": blocks, "penalty": 0.05, "unpenalized": "er"}
    net = ps.CoxNet.from_formula("Surv(time, event) ~ er + genes", data, **options).fit()
    step = ps.SelectCoxNet("genes", adjust="er", penalty=0.05)
    res = fit("er + genes", data, ps.Standardize("genes"), step, blocks=blocks)
    assert list(res.params.index) == net.selected()
    assert res.choices() == {"selected": net.selected()[1:]}
    first = fit("genes", data, ps.SelectCoxNet(penalty=9), blocks=blocks).params.index
    path = ps.CoxNet.from_formula("Surv(time, event) ~ genes", data, blocks=blocks).fit()
    assert set(path.selected(path.penalties[0] * 0.999)) <= set(first)
    assert len(first) < 4


@pytest.mark.parametrize("step", [ps.SelectCoxNet(), ps.SelectUnivariate(k=1)])
def test_which_rows_are_used_does_not_depend_on_what_is_selected(simulated, step):
    simulated.loc[:5, "z"] = np.nan
    assert fit("x + z", simulated, step).nobs == 54


def test_a_later_step_gets_its_columns_imputed(simulated):
    simulated.loc[:3, ["z", "k"]] = np.nan
    res = fit("PSIR", simulated, ps.Impute(), ps.PartialSIR.spec(columns=["x", "z"], strata="k"))
    assert res.nobs == 60
    assert res.design.recipe.steps[1].design.strata.labels == [*"12345"]
