import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.multitest import multipletests

import pysurvstat as ps


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_each_row_is_its_own_cox_fit(simulated, ties):
    d = simulated.assign(z=simulated.z.where(simulated.k > 1), wild=np.exp(3 * simulated.x))
    left, terms = "Surv(start, time, event) ~ strata(w > 1) + ", ["x", "z", "wild", "g", "ns(k, 2)"]
    table = ps.univariate_cox(left + " + ".join(terms), d, ties=ties)
    for term, row in table.iterrows():
        res = ps.CoxPH.from_formula(left + term, d, ties=ties).fit()
        assert_allclose(
            row[["pvalue", "df", "n"]], [res.global_wald_test.pvalue, res.df_model, res.nobs]
        )
        if res.df_model == 1:
            assert_allclose(row[["coef", "se"]], [res.params.item(), res.bse.item()])
    assert list(table.index) == terms
    assert_allclose(table.fdr, multipletests(table.pvalue, method="fdr_bh")[1])


def test_columns_that_cannot_be_tested(simulated):
    d = simulated
    X = np.column_stack([d.x, np.ones(60), 1 - d.event, np.full(60, np.nan)])
    table = ps.univariate_cox(ps.Surv(d.time, d.event), X)
    assert_allclose(table.coef[1:], [np.nan, -np.inf, np.nan])
    assert table.fdr.notna().tolist() == [True, False, False, False]
    assert table.fdr.iloc[0] == table.pvalue.iloc[0]
