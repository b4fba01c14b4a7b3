import numpy as np
import pytest

import pysurvstat as ps


@pytest.mark.parametrize(("ties", "rtol"), [("breslow", 1e-6), ("efron", 0.01)])
def test_adjusted_errors_equal_the_numerical_jackknife_under_ties(veteran, ties, rtol):
    def curves(weights):
        formula = "Surv(time, status) ~ celltype + karno"
        res = ps.CoxPH.from_formula(formula, veteran, weights=weights, ties=ties).fit()
        return res.adjusted_survival("celltype", 100).curves

    steps = 1e-3 * np.eye(len(veteran))
    slopes = [(curves(1 + h).estimate - curves(1 - h).estimate) / 2e-3 for h in steps]
    np.testing.assert_allclose(curves(None).se, np.linalg.norm(slopes, axis=0), rtol=rtol)


def test_the_error_of_expected_events_after_entry_is_that_of_a_difference(simulated):
    """With no covariates, it is the root of the sum of d / n² over the interval."""
    res = ps.CoxPH.from_formula("Surv(start, time, event) ~ 1", simulated, ties="breslow").fit()
    found = res.predict({"start": [2], "time": [6], "event": [0]}, "expected", se=True)
    times = np.arange(3, 7)[:, None]
    start, time, event = simulated[["start", "time", "event"]].to_numpy().T
    d, n = ((time == times) * event).sum(axis=1), ((start < times) & (time >= times)).sum(axis=1)
    np.testing.assert_allclose(found.iloc[0], [(d / n).sum(), np.sqrt((d / n**2).sum())])
