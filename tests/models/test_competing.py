import numpy as np

import pysurvstat as ps


def test_the_event_free_curve_without_covariates_is_kaplan_meier():
    """Breslow's increments are then d / n, whose product is the Kaplan-Meier curve."""
    pbc, times = ps.datasets.load("pbc"), [400, 1826, 3652]
    causes = 'Surv(time, status, type="mstate") ~ 1'
    res = ps.CauseSpecificCox.from_formula(causes, pbc, ties="breslow").fit()
    km = ps.KaplanMeier.from_formula("Surv(time, status > 0) ~ 1", pbc).fit()
    found = res.predict_event_free(pbc[:1]).at(times).iloc[0]
    np.testing.assert_allclose(found, km.summary_frame(times)["survival"], rtol=1e-10)
