import numpy as np
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps


@pytest.fixture
def wide(simulated):
    X = np.random.default_rng(0).normal(size=(60, 400)) * np.arange(1, 401)
    X[:, 0], X[:, 1], X[:, 2] = simulated.x, simulated.x, 7
    return ps.Surv(simulated.time, simulated.event), X


@pytest.mark.parametrize("l1_ratio", [1, 0.4])
def test_the_whole_path_meets_the_optimality_conditions(wide, l1_ratio):
    y, X = wide
    res = ps.CoxNet(y, X, l1_ratio=l1_ratio, ties="breslow").fit()
    X, path = np.delete(X, 2, axis=1), res.path.drop(columns="x3")
    assert not res.path["x3"].any()
    assert path.iloc[0].abs().max() == 0 < path.iloc[1].abs().max()
    for penalty, beta in path.iterrows():
        at_risk = (y.time >= y.time[y.event, None]) * np.exp(X @ beta)
        gradient = (X[y.event] - at_risk @ X / at_risk.sum(axis=1, keepdims=True)).sum(axis=0)
        b = beta.to_numpy() * X.std(axis=0)
        pull = gradient / X.std(axis=0) / 60 - penalty * (1 - l1_ratio) * b
        assert_allclose(pull[b != 0], penalty * l1_ratio * np.sign(b[b != 0]), atol=1e-6)
        assert np.abs(pull).max() <= penalty * l1_ratio + 1e-6


def test_the_ends_of_the_path_are_cox_fits(simulated):
    left, options = "Surv(start, time, event) ~ strata(g) + offset(k / 9) + x", {"weights": "w"}
    res = ps.CoxNet.from_formula(left + " + z", simulated, unpenalized="x", **options).fit()
    for penalty, right in ((0, " + z"), (10, "")):
        cox = ps.CoxPH.from_formula(left + right, simulated, **options).fit()
        assert_allclose(res.coefficients(penalty)[cox.params.index], cox.params, atol=1e-6)
        found = res.predict_survival(simulated, penalty=penalty)
        assert_allclose(found.at([2, 9]), cox.predict_survival(simulated).at([2, 9]), atol=1e-6)


def test_the_default_penalty_maximises_the_cross_validated_likelihood():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(200, 50))
    res = ps.CoxNet(ps.Surv(rng.exponential(np.exp(-X[:, 0] - X[:, 1]))), X).fit()
    assert res.penalties[0] > res.penalty == res.cv_loglik.idxmax() > res.cv_loglik.index[-1]
    assert set(res.params.abs().nlargest(2).index) == {"x1", "x2"}
    assert len(res.selected()) < 25


def test_unpenalized_takes_terms_and_blocks(simulated):
    options = {"blocks": {"clinical": ["x", "k"]}, "unpenalized": ["clinical", "g"], "penalty": 5}
    model = ps.CoxNet.from_formula("Surv(time, event) ~ z + clinical + g", simulated, **options)
    assert model.fit().selected() == ["x", "k", "g[T.b]", "g[T.c]"]
    with pytest.raises(ps.OptionError, match="Did you mean 'clinical'"):
        model.update(unpenalized="clinic").fit()
