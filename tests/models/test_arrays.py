"""A bare array moves as one block, and must behave as its columns would."""

import cProfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps

FAMILIES = [ps.CoxPH, ps.CoxKP, ps.AFT, ps.MTLR, ps.CoxNet, ps.RandomSurvivalForest, ps.SIR]


@pytest.fixture
def arrays(simulated):
    X = simulated[["x", "z", "k"]].to_numpy(copy=True)
    X[5, 1] = np.nan
    return ps.Surv(simulated.time.to_numpy(), simulated.event.to_numpy()), X


def framed(X):
    return pd.DataFrame(X, columns=["x1", "x2", "x3"])


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
@pytest.mark.parametrize("order", "CF")
def test_fits_and_predictions_are_those_of_a_table(arrays, family, order):
    y, X = arrays[0], arrays[1].copy(order)
    res, expected = family(y, X).fit(), family(y, framed(X)).fit()
    assert str(res.summary()) == str(expected.summary())
    wanted = expected.predict_survival(framed(X)).at([3, 8])
    for new in (X, X.tolist(), framed(X).astype({"x3": "category"})):
        assert_allclose(res.predict_survival(new).at([3, 8]), wanted, rtol=1e-12)
    assert_allclose(res.predict_survival(X[0]).at([3, 8]), wanted[:1], rtol=1e-12)
    np.testing.assert_array_equal(X, arrays[1])

    curves = res.predict_survival(X)
    X[:] = 0
    assert_allclose(curves.at([3, 8]), wanted, rtol=1e-12)


def test_analyses_are_those_of_a_table(arrays):
    y, X = arrays
    steps = [ps.Impute(), ps.Standardize(), ps.SelectUnivariate(k=2)]
    for ask in (
        lambda model: model.fit().anova(),
        lambda model: model.fit().drop1(),
        lambda model: model.fit().test_ph(),
        lambda model: model.fit().predict(kind="terms"),
        lambda model: model.fit().contrast({"x2": 1}, {"x2": 0}),
        lambda model: ps.tables.univariable(model.fit(), labels={"x2": "Z"}).to_frame(),
        lambda model: ps.cross_validate(model.update(steps=steps), 3).scores,
    ):
        pd.testing.assert_frame_equal(ask(ps.CoxPH(y, X)), ask(ps.CoxPH(y, framed(X))), rtol=1e-9)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_a_saved_fit_predicts_as_that_of_a_table(arrays, family, tmp_path):
    y, X = arrays
    family(y, X).fit().save(tmp_path / "model.zip")
    found = ps.load(tmp_path / "model.zip").predict_survival(X)
    expected = family(y, framed(X)).fit().predict_survival(framed(X))
    assert_allclose(found.at([3, 8]), expected.at([3, 8]), rtol=1e-12)


def test_errors_name_the_column(arrays):
    y, X = arrays
    X[7, 2] = np.inf
    with pytest.raises(ps.DataError, match="x3 is infinite in row 7"):
        ps.CoxPH(y, X).fit()
    X[:, 2] = np.nan
    with pytest.raises(ps.DataError, match=" x3 is missing in every row"):
        ps.CoxPH(y, X).fit()


def test_infinity_times_zero_is_refused(simulated):
    simulated.loc[4, ["x", "z"]] = np.inf, 0
    with pytest.raises(ps.DataError, match="x:z is infinite in row 4"):
        ps.CoxPH.from_formula("Surv(time, event) ~ x:z", simulated).fit()


def test_changing_a_result_leaves_the_next_alone(arrays):
    res = ps.CoxPH(*arrays).fit()
    first, expected = res.params, res.params.tolist()
    first.index.name, first[:] = "mine", 0
    # pandas 2 lets users rename in this way; pandas 3 refuses.
    with suppress(ValueError):
        first.index.values[0] = "renamed"
    assert (res.params.index.name, res.params.tolist()) == (None, expected)
    assert list(res.params.index) == ["x1", "x2", "x3"]


@pytest.mark.parametrize("kind", ["int", "str", "category"])
@pytest.mark.parametrize("role", ["strata", "cluster"])
def test_many_strata_or_clusters_cost_no_call_each(role, kind):
    rng = np.random.default_rng(0)
    y, X = ps.Surv(rng.exponential(size=30_000)), rng.normal(size=(30_000, 2))

    def calls(count):
        groups = pd.Series(np.arange(len(X)) % count)
        groups = groups if kind == "int" else groups.map("site {}".format).astype(kind)
        with cProfile.Profile(builtins=False) as profile:
            res = ps.CoxPH(y, X, **{role: groups}).fit()
            str(res.summary())
            res.predict_survival(X, **{role: groups} if role == "strata" else {}).median()
        return sum(entry.callcount for entry in profile.getstats())

    calls(10)
    assert calls(10_000) < calls(10) + 1000


@pytest.mark.parametrize("family", ["PartialSIR", "CauseSpecificCox"])
def test_other_families_loop_over_no_strata(family):
    rng, n = np.random.default_rng(0), 20_000
    time, status, X = rng.exponential(size=n), rng.integers(3, size=n), rng.normal(size=(n, 2))

    def calls(count):
        strata = np.arange(n) % count
        with cProfile.Profile(builtins=False) as profile:
            if family == "PartialSIR":
                ps.PartialSIR(ps.Surv(time, status > 0), X, strata=strata, slices=2).fit()
            else:
                y = ps.Surv(time, status, type="mstate")
                ps.CauseSpecificCox(y, X, strata=strata).fit().predict_incidence(cause=1).at(1)
        return sum(entry.callcount for entry in profile.getstats())

    calls(10)
    assert calls(4000) < calls(10) + 1000
