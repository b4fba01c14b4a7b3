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


def test_incidence_is_the_product_of_each_subjects_own_hazards():
    """With more rows in a stratum than step together."""
    rng, n, times = np.random.default_rng(1), 1300, np.arange(41.0)
    x, group = rng.normal(size=n), rng.integers(9, size=n) // 4
    ends = np.ceil(rng.exponential(9 * np.exp(-x))).clip(1, 40)
    y = ps.Surv(ends, rng.integers(3, size=n), type="mstate")
    res = ps.CauseSpecificCox(y, x, strata=group).fit()
    own, other = (
        np.diff(-np.log(fit.predict_survival().at(times)), prepend=0) for fit in res.fits.values()
    )
    free = np.cumprod(np.maximum(1 - own - other, 0), axis=1)
    gains = np.c_[np.ones(n), free[:, :-1]] * own / np.maximum(own + other, 1)
    expected = gains.cumsum(axis=1)
    found = res.predict_incidence(cause=1)
    assert_allclose(found.at([30, -1, 2.5, 30]), expected[:, [30, 0, 2, 30]], atol=1e-12)
    assert_allclose(found.time_lost(20), expected[:, :20].sum(axis=1), atol=1e-11)
    passed = expected > 0.3
    first = np.where(passed.any(axis=1), passed.argmax(axis=1), np.nan)
    assert_allclose(found.quantile(0.3), first)
    assert found.at([]).shape == (n, 0)
    at_end = free[np.arange(n), ends.astype(int)]
    assert_allclose(res.predict_event_free().at_each(ends), at_end, atol=1e-12)
