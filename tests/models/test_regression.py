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


def test_statsmodels_pickling_of_the_rows_is_switched_off(res, tmp_path):
    with pytest.raises(ps.NotAvailableError):
        res.save(tmp_path / "model")
