"""Each way in which plain formulaic differs from R. validation/ compares with R's own matrices."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pysurvstat as ps


def design(right, data, left="time, event", **options):
    return ps.CoxPH.from_formula(f"Surv({left}) ~ {right}", data, **options).design()


def test_r_functions_and_constants_are_defined(simulated):
    d = simulated
    found = design("sqrt(k) + ifelse(x > 0, z, 0) + cut(k, c(0, 2, 5), right = TRUE)", d)
    assert_allclose(found.X.T, [np.sqrt(d.k), np.where(d.x > 0, d.z, 0), d.k > 2])
    found = design('relevel(factor(g), "b")', d)
    assert_array_equal(found.X.T, [d.g == "a", d.g == "c"])


def test_specials_are_not_covariates(simulated):
    found = design("x + strata(g) + cluster(k) + offset(2 * z)", simulated)
    assert found.names == ["x"]
    assert found.strata.labels == ["a", "b", "c"]
    assert_array_equal(found.cluster, simulated.k - 1)
    assert_array_equal(found.offset, 2 * simulated.z)


def test_caret_is_a_power_with_r_precedence(simulated):
    k = simulated.k
    assert_array_equal(
        design("I(k^2) + I(1 + 2 * k^2) + I(-k^2)", simulated).X.T, [k**2, 1 + 2 * k**2, -(k**2)]
    )


def test_logical_operators(simulated):
    d = simulated
    found = design("I(x > 0 & k < 3 | !z > 0) + I(k %in% c(1, 4)) + (x > 1) + as.factor(k > 2)", d)
    expected = [(d.x > 0) & (d.k < 3) | ~(d.z > 0), d.k.isin([1, 4]), d.x > 1, d.k > 2]
    assert_array_equal(found.X.T, expected)


def test_comparisons_keep_missing_values(simulated):
    d = simulated.astype({"event": float})
    d.loc[3, "x"], d.loc[5, "event"], d.loc[8, "g"] = np.nan, np.nan, None
    found = design('I(x > 0) + I(g == "a")', d, "time, event == 1")
    assert set(d.index) - set(found.index) == {3, 5, 8}
    assert found.dropped == {"a missing response": 1, "missing covariates": 2}


def test_scale_skips_missing_values_and_log_takes_a_base(simulated):
    d = simulated.assign(x=simulated.x.where(simulated.index != 0), b=simulated.k + 1.0)
    before = d.copy()
    found = design("scale(x) + log(w, b)", d)
    expected = [(d.x - d.x.mean()) / d.x.std(), np.log(d.w) / np.log(d.b)]
    assert_allclose(found.X, np.transpose(expected)[1:])
    pd.testing.assert_frame_equal(d, before)


def test_ns_spans_the_natural_splines_with_r_knots(simulated):
    x = simulated.x.to_numpy()
    knots = np.quantile(x, [0, 1 / 3, 2 / 3, 1])
    cubes = [
        (np.maximum(x - k, 0) ** 3 - np.maximum(x - knots[-1], 0) ** 3) / (knots[-1] - k)
        for k in knots[:-1]
    ]
    truncated = np.column_stack([np.ones(60), x, cubes[0] - cubes[2], cubes[1] - cubes[2]])
    basis = design("ns(x, df = 3)", simulated).X
    assert np.linalg.matrix_rank(basis) == 3
    assert_allclose(truncated @ np.linalg.lstsq(truncated, basis)[0], basis, atol=1e-12)


def test_interaction_without_main_effects_has_every_cell(simulated):
    found = design("g:I(x > 0)", simulated)
    assert found.names == [f"g[{g}]:I(x > 0)[{b}]" for b in (False, True) for g in "abc"]
    assert_array_equal(found.X.sum(axis=1), 1)


def test_dtypes_are_normalised(simulated):
    d = simulated.assign(
        flag=simulated.x > 0,
        text=simulated.g.astype("string"),
        boxed=simulated.z.astype(object),
        small=(simulated.k * 20).astype("int8"),
    )
    found = design("flag + text + boxed + I(small * small)", d)
    assert found.names == ["flag[T.True]", "text[T.b]", "text[T.c]", "boxed", "I(small * small)"]
    assert_array_equal(found.X.T[3:], [simulated.z, 400 * simulated.k**2])


def test_text_sorts_without_regard_to_case(simulated):
    d = simulated.assign(g=simulated.g.map({"a": "Zebra", "b": "apple", "c": "Mango"}))
    assert design("g", d).names == ["g[T.Mango]", "g[T.Zebra]"]


@pytest.mark.parametrize("level", ["d", 1])
def test_an_unseen_level_or_a_number_for_a_factor_is_refused(simulated, level):
    with pytest.raises(ps.DataError, match=f"g has a level unseen in training.*'{level}'"):
        design("g", simulated).rows(pd.DataFrame({"g": [level]}))


def test_missing_rows_keep_their_place_in_predictions(simulated):
    res = ps.CoxPH.from_formula("Surv(time, event) ~ x + g", simulated).fit()
    new = pd.DataFrame({"x": [0, np.nan, 1, 2], "g": ["a", "b", None, "c"]}, index=[*"pqrs"])
    for found in (res.predict(new), res.predict_survival(new).at(5).iloc[:, 0]):
        assert found.isna().to_dict() == {"p": False, "q": True, "r": True, "s": False}


def test_bs_continues_its_outer_polynomial(simulated):
    found = design("bs(x, df = 4)", simulated)
    inside = np.linspace(simulated.x.max() - 0.2, simulated.x.max(), 4)
    cubics = np.polyfit(inside, found.rows({"x": inside}).X, 3)
    assert_allclose(found.rows({"x": [5.0]}).X[0], np.polyval(cubics, 5.0), rtol=1e-7, atol=1e-7)


def test_awkward_names(simulated):
    d = simulated.rename(columns={"k": "ph.ecog", "x": "C", "z": "scale", "time": "os time"})
    found = design("log(ph.ecog + 1) + C(g) + C + scale(scale)", d, "`os time`, event")
    assert_allclose(found.X.T[[0, 3]], [np.log(simulated.k + 1), simulated.x])
    assert design(".", d[["os time", "event", "C"]], "`os time`, event").names == ["C"]


def test_a_duplicate_index_with_missing_values(simulated):
    d = simulated.set_axis([1, 2] * 30)
    d.iloc[4, d.columns.get_loc("x")] = np.nan
    assert_array_equal(design("x", d).X[:, 0], simulated.x.drop(4))


@pytest.mark.parametrize(
    "term",
    [
        "__import__('os').getcwd()",
        "I(__import__('math'))",
        "secret",
        "I(x * secret)",
        "np.load('x')",
        "x.__class__",
        "eval('1')",
        "I(lambda: 1)",
        "{open('f', 'w')}",
    ],
)
def test_formulas_run_no_code_and_see_no_variables(simulated, term):
    secret = simulated.x  # noqa: F841
    with pytest.raises(ps.FormulaError):
        design(term, simulated)
