"""Each kind of untidy data, in every metric."""

import numpy as np
import pandas as pd
import pytest

import pysurvstat as ps
from pysurvstat import metrics

METRICS = {
    "harrell": lambda y, curves: metrics.concordance(y, -curves.rmst(9)).estimate,
    "uno": lambda y, curves: metrics.concordance(y, -curves.rmst(9), "uno").estimate,
    "auc": lambda y, curves: metrics.auc(y, curves, 5)["estimate"],
    "brier": lambda y, curves: metrics.brier(y, curves, 5)["estimate"],
    "ibs": lambda y, curves: metrics.integrated_brier(y, curves, 9).estimate,
    "mae_margin": lambda y, curves: metrics.mae_margin(y, curves).estimate,
    "mae_po": lambda y, curves: metrics.mae_po(y, curves).estimate,
    "d_calibration": lambda y, curves: metrics.d_calibration(y, curves).statistic,
    "calibration": lambda y, curves: metrics.calibration_curve(y, curves, 5, 3)["observed"],
    "slope": lambda y, curves: metrics.calibration_slope(y, curves, 5).estimate,
    "oe_ratio": lambda y, curves: metrics.observed_expected(y, curves, 5).estimate,
}
SAME = {
    "nullable": lambda d: d.convert_dtypes(),
    "shuffled": lambda d: d.sample(frac=1, random_state=1),
    "duplicate index": lambda d: d.set_axis([7] * len(d)),
    "empty rows": lambda d: d.reindex(range(-2, len(d) + 2)),
    "status of 1 and 2": lambda d: d.assign(event=d.event + 1),
    "durations": lambda d: d.assign(time=pd.to_timedelta(d.time, "D")),
    "times rounded up": lambda d: d.assign(time=d.time * (1 + 1e-15 * (d.k % 2))),
    "times rounded down": lambda d: d.assign(time=d.time * (1 - 1e-15 * (d.k % 2))),
    "all times rounded up": lambda d: d.assign(time=d.time * (1 + 1e-15)),
}
pytestmark = pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)


@pytest.fixture
def res(simulated):
    return ps.CoxPH.from_formula("Surv(time, event) ~ x", simulated).fit()


@pytest.mark.filterwarnings("ignore:.*missing")
@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_other_forms_of_the_data_give_the_same_score(metric, change, res, simulated):
    found, expected = (
        metric(ps.Surv(data.time, data.event), res.predict_survival(data))
        for data in (change(simulated), simulated)
    )
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_predictions_in_another_order_are_refused(metric, res, simulated):
    with pytest.raises(ps.DataError, match="index"):
        metric(ps.Surv(simulated.time, simulated.event), res.predict_survival(simulated[::-1]))
