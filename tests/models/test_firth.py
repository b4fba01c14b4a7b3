import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import pysurvstat as ps


@pytest.fixture
def separated(simulated):
    return simulated.assign(spared=(simulated.event == 0) & (simulated.k > 2))


def penalised(beta, data, ties, names=("spared", "x")):
    """The definition, summed one event at a time."""
    X = data[list(names)].to_numpy(float)
    risk, value, information = np.exp(X @ beta), 0, 0
    for t in np.unique(data.time[data.event == 1]):
        dying = ((data.time == t) & (data.event == 1)).to_numpy()
        at_risk = ((data.time >= t) & (data.start < t)).to_numpy()
        for k in range(dying.sum()):
            w = risk * (at_risk - dying * k / dying.sum() * (ties == "efron"))
            value -= np.log(w.sum())
            information += np.cov(X.T, aweights=w, ddof=0)
        value += (X[dying] @ beta).sum()
    return value + np.linalg.slogdet(information)[1] / 2


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_estimates_and_profiles_equal_direct_maximisation(separated, ties):
    formula = "Surv(start, time, event) ~ spared + x"
    res = ps.CoxPH.from_formula(formula, separated, ties=ties, firth=True).fit()
    best = optimize.minimize(
        lambda b: -penalised(b, separated, ties), [0, 0], jac="3-point", tol=1e-9
    )
    np.testing.assert_allclose(res.params, best.x, atol=1e-6)

    def deviance(value):
        rest = optimize.minimize_scalar(lambda b: -penalised(np.array([value, b]), separated, ties))
        return 2 * (rest.fun - best.fun)

    limits = res.conf_int().iloc[0]
    np.testing.assert_allclose([*map(deviance, limits)], stats.chi2.ppf(0.95, 1), rtol=1e-6)
    assert res.pvalues.iloc[0] == pytest.approx(stats.chi2.sf(deviance(0), 1), rel=1e-6)


def test_a_limit_follows_the_highest_of_several_peaks():
    """Simulated, with 7 events for 4 terms. A lower peak would put this limit at 3.00."""
    data = pd.DataFrame(
        {
            "a": [7.5, 3, 2.9, 2.6, 1.8, 2.1, 0.3, 0, 0, 0, 0.2, 0],
            "b": [0, 0, 0, 0, 0, 1, 1, 0, 1, 0, 1, 0],
            "c": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1],
            "d": [0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0],
            "event": [0, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1, 1],
        }
    ).assign(start=0, time=np.arange(1, 13))
    res = ps.CoxPH.from_formula("Surv(time, event) ~ a + b + c + d", data, firth=True).fit()
    upper = res.conf_int().loc["c", 1]

    def fall(others):
        value = penalised(np.insert(others, 2, upper), data, "efron", "abcd")
        return 2 * (penalised(res.params.to_numpy(), data, "efron", "abcd") - value)

    starts = np.random.default_rng(0).normal(size=(4, 3)) * 2
    least = min(optimize.minimize(fall, start).fun for start in starts)
    assert least == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-6)


def test_a_diverging_fit_points_to_the_penalty(separated):
    with pytest.warns(ps.SurvivalWarning, match="firth=True"):
        ps.CoxPH.from_formula("Surv(time, event) ~ spared + x", separated).fit()
