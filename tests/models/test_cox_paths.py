"""Curves of subjects whose covariates change."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps

FORMULA, TIMES = "Surv(start, time, event) ~ x + z + strata(g)", np.arange(-1, 30, 0.25)
# In no order. "late" enters at 2, leaves a gap from 5 to 7.5, and changes stratum.
PATHS = pd.DataFrame(
    [
        ("late", 7.5, 14, 1.2, 0.0, "b"),
        ("once", 0, 9, 0.5, 1.0, "c"),
        ("early", 3, 20, 1.5, -1.0, "a"),
        ("late", 2, 5, -0.5, 0.3, "a"),
        ("early", 0, 3, -1.0, 0.2, "a"),
    ],
    columns=["id", "start", "time", "x", "z", "g"],
).assign(event=0)


@pytest.fixture(params=[ps.CoxPH, ps.CoxKP])
def res(request, simulated):
    return request.param.from_formula(FORMULA, simulated).fit()


def test_a_path_multiplies_the_chances_of_surviving_each_row(res):
    fixed, found = res.predict_survival(PATHS), res.predict_path(PATHS, "id").at(TIMES)
    chances = [
        fixed[k].at(TIMES.clip(row.start, row.time)).iloc[0].to_numpy()
        / fixed[k].at(row.start).iat[0, 0]
        for k, row in enumerate(PATHS.itertuples())
    ]
    expected = pd.DataFrame(chances).groupby(PATHS.id).prod()
    assert list(found.index) == ["early", "late", "once"]
    assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("tau", [1, 4, 6, 12.5, 29])
def test_areas_are_sums_of_steps(res, tau):
    curves = res.predict_path(PATHS, "id")[[1, 0, 2, 1]]
    steps = curves.at(TIMES[(TIMES >= 0) & (tau > TIMES)])
    assert_allclose(curves.rmst(tau), steps.sum(axis=1) * 0.25, rtol=1e-12)


@pytest.mark.parametrize("q", [0.05, 0.3, 0.5, 0.8, 0.999])
def test_quantiles_are_where_the_curves_pass(res, q):
    curves = res.predict_path(PATHS, "id")
    passed = curves.at(TIMES).to_numpy() < 1 - q
    expected = np.where(passed.any(axis=1), TIMES[passed.argmax(axis=1)], np.nan)
    assert_allclose(curves.quantile(q), expected)


def test_a_path_without_change_is_the_plain_curve(res):
    same = pd.DataFrame({"start": [0, 2, 6], "time": [2, 6, 11], "event": 0})
    same = same.assign(x=0.4, z=-1, g="b")
    path, plain, times = res.predict_path(same), res.predict_survival(same[:1]), [1, 2, 5, 11]
    assert_allclose(path.conf_int(times), plain.conf_int(times), rtol=1e-12)


def test_many_subjects_need_no_array_of_rows_by_times():
    rng, n = np.random.default_rng(0), 20_000
    data = pd.DataFrame({"start": 0, "stop": rng.exponential(size=n), "x": rng.normal(size=n)})
    res = ps.CoxPH.from_formula("Surv(start, stop, x < 1) ~ x", data).fit()
    res.predict_path(data[:1]).conf_int(1)
    tracemalloc.start()
    found = res.predict_path(data.assign(stop=9), np.arange(n)).conf_int(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * n
    assert_allclose(found, res.predict_survival(data).conf_int(1), rtol=1e-10)


def test_overlapping_rows_are_refused(res):
    with pytest.raises(ps.DataError, match=r"Intervals overlap.*id="):
        res.predict_path(PATHS)
