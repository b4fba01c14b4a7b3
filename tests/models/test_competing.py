import numpy as np
from numpy.testing import assert_allclose

import pysurvstat as ps


def test_the_event_free_curve_without_covariates_is_kaplan_meier():
    """Breslow's increments are then d / n, whose product is the Kaplan-Meier curve."""
    pbc, times = ps.datasets.load("pbc"), [400, 1826, 3652]
    causes = 'Surv(time, status, type="mstate") ~ 1'
    res = ps.CauseSpecificCox.from_formula(causes, pbc, ties="breslow").fit()
    km = ps.KaplanMeier.from_formula("Surv(time, status > 0) ~ 1", pbc).fit()
    found = res.predict_event_free(pbc[:1]).at(times).iloc[0]
    np.testing.assert_allclose(found, km.summary_frame(times)["survival"], rtol=1e-10)


def test_cause_specific_results_stack_those_of_each_cause():
    pbc = ps.datasets.load("pbc")
    res = ps.CauseSpecificCox.from_formula(
        'Surv(time, status, type="mstate") ~ age + sex', pbc
    ).fit()
    assert res.converged
    for cause in (1, 2):
        own = ps.CoxPH.from_formula(f"Surv(time, status == {cause}) ~ age + sex", pbc).fit()
        for name in ("params", "bse", "tvalues", "pvalues"):
            assert getattr(res, name)[cause].index.equals(own.params.index)
            assert_allclose(getattr(res, name)[cause], getattr(own, name))
        assert_allclose(res.conf_int().loc[cause], own.conf_int())
