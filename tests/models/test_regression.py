import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.base.model import LikelihoodModelResults

import pysurvstat as ps


@pytest.fixture
def res(simulated):
    return ps.CoxPH.from_formula("Surv(time, event) ~ x + I(-x) + g", simulated).fit()


def test_results_are_statsmodels_results(res):
    assert isinstance(res, LikelihoodModelResults)
    assert_allclose(res.pvalues, 2 * stats.norm.sf(np.abs(res.params / res.bse)))
    assert_allclose(res.conf_int(0.1)[1], res.params + stats.norm.ppf(0.95) * res.bse)
    assert_allclose(np.diag(res.cov_params()), res.bse**2)


def test_hypotheses_work_beside_an_aliased_term(res):
    names = ["g[T.b]", "g[T.c]"]
    beta, cov = res.params[names].to_numpy(), res.cov_params().loc[names, names].to_numpy()
    difference = np.array([1, -1])
    z = difference @ beta / np.sqrt(difference @ cov @ difference)
    assert_allclose(res.t_test("g[T.b] = g[T.c]").tvalue, z)
    joint = beta @ np.linalg.solve(cov, beta)
    assert_allclose(res.wald_test("g[T.b] = 0, g[T.c] = 0").statistic, joint)
    assert_allclose(res.wald_test_terms().table.loc["g"], [joint, stats.chi2.sf(joint, 2), 2])
    with pytest.raises(ps.OptionError, match="aliased"):
        res.t_test([0, 1, 0, 0])


def test_a_method_that_needs_patsy_is_switched_off(res):
    with pytest.raises(ps.NotAvailableError):
        res.t_test_pairwise("x")


@pytest.mark.parametrize("family", [ps.CoxPH, ps.AFT])
def test_a_wide_ridge_fit_equals_one_that_is_made_tall(simulated, family):
    X = np.random.default_rng(0).normal(size=(60, 70)) * np.arange(1, 71)
    X[:, 5], y = 3.0, ps.Surv(simulated.time, simulated.event)
    options = {"ties": "breslow"} if family is ps.CoxPH else {}
    wide = family(y, X, l2=800, weights=np.full(60, 2), **options).fit_path("l2", [5000, 800])[1]
    # Each row twice is the same likelihood, and the deviations' divisor changes the penalty.
    twice = np.tile(np.arange(60), 2)
    tall = family(y[twice], X[twice], l2=800 * 119 / 118, **options).fit()
    assert_allclose(wide.summary_frame(), tall.summary_frame(), rtol=1e-6, atol=1e-10)
    assert_allclose([wide.llf, wide.llnull, wide.df_model], [tall.llf, tall.llnull, tall.df_model])
