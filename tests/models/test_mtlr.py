import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import pysurvstat as ps

FORMULA = "Surv(time, event) ~ x + z"


def by_definition(y, X, points, C1):
    """The curves at the points, from a general optimiser on the stated objective."""
    Z, m = (
        np.column_stack([np.ones(len(X)), (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)]),
        len(points),
    )
    own, k = np.searchsorted(points, y.time, "right")[:, None], np.arange(m + 1)
    possible, later = np.where(y.event[:, None], k == own, k >= own), np.tri(m, m + 1)

    def objective(flat):
        params = flat.reshape(-1, m)
        chance = special.softmax(Z @ params @ later, axis=1)
        seen = (chance * possible).sum(axis=1, keepdims=True)
        gradient = Z.T @ (chance - chance * possible / seen) @ later.T / len(Z)
        gradient[1:] += C1 * params[1:]
        return C1 * np.sum(params[1:] ** 2) / 2 - np.log(seen).mean(), gradient.ravel()

    best = optimize.minimize(
        objective, np.zeros(Z.shape[1] * m), jac=True, method="BFGS", tol=1e-10
    )
    chance = special.softmax(Z @ best.x.reshape(-1, m) @ later, axis=1)
    return 1 - np.cumsum(chance, axis=1)[:, :-1]


@pytest.mark.parametrize(
    ("p", "points"), [(2, [2, 4.2, 4.4, 9, 1000]), (80, [2, 5, 9])], ids=["empty intervals", "wide"]
)
def test_hard_fits_are_finite_and_right(simulated, p, points):
    X, y = np.random.default_rng(0).normal(size=(60, p)), ps.Surv(simulated.time, simulated.event)
    res = ps.MTLR(y, X, C1=0.05, time_points=points).fit()
    assert np.isfinite(res.bias).all()
    assert_allclose(res.predict_survival().at(points), by_definition(y, X, points, 0.05), atol=1e-6)


def test_without_covariates_or_censoring_it_is_the_empirical_curve(simulated):
    res = ps.MTLR(ps.Surv(simulated.time)).fit()
    expected = [(simulated.time >= point).mean() for point in res.time_points]
    assert_allclose(res.predict_survival().at(res.time_points).iloc[0], expected, atol=1e-7)


def test_whole_weights_equal_repeated_rows(simulated):
    weighted = ps.MTLR.from_formula(FORMULA, simulated, weights="k").fit()
    repeated = ps.MTLR.from_formula(
        FORMULA, simulated.loc[simulated.index.repeat(simulated.k)]
    ).fit()
    assert_allclose(weighted.time_points, repeated.time_points)
    assert_allclose(weighted.weights, repeated.weights, atol=1e-7)


def test_left_censoring_is_an_open_interval(simulated):
    d = simulated.assign(lower=simulated.time.where(simulated.event == 1))
    forms = ['time, event, type="left"', 'lower, time, type="interval2"']
    left, interval = (ps.MTLR.from_formula(f"Surv({form}) ~ x", d).fit() for form in forms)
    assert_allclose(left.weights, interval.weights)


def test_a_path_equals_separate_fits_in_fewer_steps(simulated):
    model, values = ps.MTLR.from_formula(FORMULA, simulated), [0.02, 1, 0.021]
    path, apart = model.fit_path("C1", values), [model.update(C1=value).fit() for value in values]
    for warm, cold in zip(path, apart):
        assert warm.model.options.C1 == cold.model.options.C1
        assert_allclose(
            warm.predict_survival().at([2, 6]), cold.predict_survival().at([2, 6]), atol=1e-6
        )
    assert path[0].iterations < apart[0].iterations


def test_trouble_is_reported(simulated):
    with pytest.warns(ps.ConvergenceWarning):
        assert "did not converge" in str(
            ps.MTLR.from_formula(FORMULA, simulated).fit(maxiter=1).summary()
        )
    with pytest.raises(ps.OptionError, match="increasing"):
        ps.MTLR.spec(time_points=[3, 2])
    with pytest.raises(ps.DataError, match=r"not \(start, stop\]"):
        ps.MTLR.from_formula("Surv(start, time, event) ~ x", simulated).fit()
