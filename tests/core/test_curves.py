import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad

import pysurvstat as ps
from pysurvstat.core.curves.combined import mixture

TIMES, VALUES = [1, 2, 4, 8], [[0.8, 0.5, 0.25, 0.0], [0.9, 0.9, 0.8, 0.6], [1, 1, 1, 1]]


def test_steps_by_hand():
    curves = ps.SurvivalCurves(TIMES, pd.DataFrame(VALUES, index=[*"abc"]))
    assert curves.at([0.5, 1, 3.9, 4, 99]).loc["b"].tolist() == [1, 0.9, 0.9, 0.8, 0.6]
    assert_allclose(curves.median(), [3, np.nan, np.nan])
    assert_allclose(curves.median(extrapolate=True), [3, 10, np.inf])
    assert_allclose(curves.quantile(0.3), [2, 8, np.nan])
    assert_allclose(curves.rmst(10), [3.8, 6.9 + 1.2, 10])
    assert_allclose(curves.rmst(10, extrapolate=True), [3.8, 6.9 + 1.1, 10])
    assert_allclose(curves.mean(), [3.8, 6.9 + 0.6 * 12 / 2, np.inf])
    assert_allclose(curves.at([10, 30], extrapolate=True), [[0, 0], [0.5, 0], [1, 1]])
    assert_allclose(curves.at_each([1, 4, 9]), [0.8, 0.8, 1])


def test_lines_by_hand():
    curves = ps.SurvivalCurves(TIMES, VALUES, "linear")
    assert_allclose(curves.at([0.5, 3, 9]), [[0.9, 0.375, 0], [0.95, 0.85, 0.6], [1, 1, 1]])
    assert_allclose(curves.quantile(0.3), [4 / 3, 6, np.nan])
    assert_allclose(curves.rmst(3)[0], 0.9 + 0.65 + 0.4375)


def test_a_spline_reproduces_a_falling_cubic():
    cubic = np.polynomial.Polynomial([1, -0.05, -0.01, 0.0007])
    times, between = np.array([0, 1, 2.5, 4, 7, 9]), np.linspace(0, 9, 20)
    curves = ps.SurvivalCurves(times, [cubic(times)], "spline")
    assert_allclose(curves.at(between).iloc[0], cubic(between), rtol=1e-12)
    assert_allclose(cubic(curves.median()), 0.5, rtol=1e-12)
    assert_allclose(curves.rmst(6), cubic.integ()(6), rtol=1e-12)


@pytest.mark.parametrize("interpolation", ["step", "linear", "spline"])
def test_conditional_curves(interpolation):
    curves = ps.SurvivalCurves(TIMES, VALUES[:2], interpolation)
    given, grid = curves.conditional([1.5, 3]), np.linspace(0, 9, 19)
    reached = curves.at_each([1.5, 3]).to_numpy()[:, None]
    assert_allclose(given.at(grid), np.minimum(curves.at(grid) / reached, 1))
    area = quad(lambda t: given.at(t).iloc[1, 0], 0, 7, points=[1, 2, 3, 4])[0]
    assert_allclose(given.rmst(7)[1], area)
    assert_allclose(given.median()[0], curves.quantile(1 - reached[0, 0] / 2)[0])
    assert curves.conditional(8).missing.tolist() == [True, False]


@pytest.mark.parametrize(
    ("times", "values", "message"),
    [
        ([1, 2], [[0.5, 0.6]], "rises"),
        ([1, 2], [[90, 50]], "outside"),
        ([1, 2], [[0.5, np.nan]], "missing"),
        ([2, 1], [[0.6, 0.5]], "increasing"),
        ([1, 2, 3], [[0.6, 0.5]], "shape"),
    ],
)
def test_impossible_curves_are_refused(times, values, message):
    with pytest.raises(ps.DataError, match=message):
        ps.SurvivalCurves(times, values)


def test_wrapped_curves_have_no_intervals():
    with pytest.raises(ps.NotAvailableError):
        ps.SurvivalCurves(TIMES, VALUES).conf_int(2)


def test_many_restricted_means_equal_the_sum_of_steps(lung):
    res = ps.CoxKP.from_formula("Surv(time, status) ~ age + strata(sex)", lung).fit()
    new = pd.DataFrame({"age": np.linspace(-40, 160, 4000), "sex": [1, 2] * 2000})
    curves, days = res.predict_survival(new), np.arange(900)
    assert_allclose(curves.rmst(900), curves.at(days).sum(axis=1), rtol=1e-11)


def test_a_dense_block_past_the_limit_is_refused(lung):
    curves = ps.CoxPH.from_formula("Surv(time, status) ~ age", lung).fit().predict_survival()
    with pytest.raises(ps.LimitError, match="fewer times"):
        curves.at(np.arange(3_000_000))


def test_a_mixtures_quantiles_in_closed_form():
    steps = ps.SurvivalCurves([1, 2, 5], [[0.5, 0.25, 0.0], [1.0, 0.9, 0.8], [0.8, 0.0, 0.0]])
    later = ps.SurvivalCurves([3, 4], [[0.75, 0.25], [1.0, 0.9], [0.9, 0.9]])
    line = ps.SurvivalCurves([10], [[0.0], [0.0], [0.0]], "linear")
    halves = np.array([0.5, 0.5])
    # The first rests on one half from 3 to 4, the third from 2 to 3; the second stays above.
    assert_allclose(mixture([steps, later], halves, 8).median(), [3.5, np.nan, 2.5])
    # Solve (step + 1 - t / 10) / 2 = 1 - q; the third passes one half at its jump.
    assert_allclose(mixture([steps, line], halves, 10).median(), [2.5, 8, 2])
    assert_allclose(mixture([steps, line], halves, 7).median(), [2.5, np.nan, 2])
    assert_allclose(mixture([steps, line], halves, 10).quantile(0.01), 0.2)
    assert_allclose(mixture([line, line], halves, 10).quantile(0.3), 3)


@pytest.mark.parametrize("last", [0, 1e-300, 1e-20, 1e-16])
def test_a_tail_too_short_to_measure_adds_no_area(last):
    curves = ps.SurvivalCurves([1, 2], [[0.5, last]])
    found = curves.mean(), curves.rmst(1.5, extrapolate=True), curves.rmst(9, extrapolate=True)
    assert_allclose(np.ravel(found), [1.5, 1.25, 1.5], rtol=1e-14)


def test_a_remainder_lost_in_rounding_gives_no_wrong_number():
    values = np.outer([1e-3, 1e-18], [1, 0.4, 0.2])
    given = ps.SurvivalCurves([100, 101, 103], values).conditional(100)
    assert_allclose(given.at(102), 0.4)
    assert_allclose(given.rmst(103), [101.8, np.nan])
    assert_allclose(given.median(extrapolate=True), [101, np.nan])
