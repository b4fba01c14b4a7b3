import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps


@pytest.mark.parametrize("distinct", [1, 16, 17, 257, 5000])
def test_concordance_equals_the_count_of_all_pairs(distinct):
    rng = np.random.default_rng(distinct)
    n = 900
    stop, event = rng.integers(1, 60, n), rng.uniform(size=n) < 0.6
    start, strata, w = stop - rng.integers(1, 50, n), rng.uniform(size=n) < 0.1, rng.uniform(size=n)
    risk = rng.permutation(n) % distinct
    t = stop[:, None]
    later = (start < t) & ((stop > t) | ((stop == t) & ~event))
    pairs = np.outer(w * event, w) * later * (strata[:, None] == strata)
    score = pairs * (np.sign(risk[:, None] - risk) + 1) / 2
    c = score.sum() / pairs.sum()
    gap = score - c * pairs
    se = np.linalg.norm(gap.sum(axis=0) + gap.sum(axis=1)) / pairs.sum()
    found = ps.metrics.concordance(ps.Surv(start, stop, event), risk, strata=strata, weights=w)
    assert_allclose([found.estimate, found.se], [c, se], atol=1e-13)


@pytest.mark.parametrize("method", ["ipcw", "km"])
def test_auc_without_censoring_is_the_mann_whitney_share(simulated, method):
    cases, controls = simulated.k[simulated.time <= 5], simulated.k[simulated.time > 5]
    share = np.mean((np.sign(np.subtract.outer(cases.to_numpy(), controls.to_numpy())) + 1) / 2)
    found = ps.metrics.auc(ps.Surv(simulated.time), simulated.k, 5, method)
    assert list(found) == ["estimate", "se", "lower", "upper"]
    assert_allclose(found.estimate, share)


@pytest.mark.parametrize("method", ["ipcw", "km", "nne"])
@pytest.mark.parametrize(("time", "cause"), [(0.5, "no event"), (1000, "follow-up has ended")])
def test_an_undefined_auc_is_nan_with_its_cause(simulated, method, time, cause):
    y = ps.Surv(simulated.time, simulated.event)
    with pytest.warns(ps.MetricWarning, match=cause):
        found = ps.metrics.auc(y, simulated.x, [5, time], method)
    assert found.estimate.isna().tolist() == [False, True]


def test_rows_are_matched_or_refused(simulated):
    y = ps.Surv(simulated.time, simulated.event)
    with pytest.raises(ps.DataError, match="indexes"):
        ps.metrics.concordance(y, simulated.x[::-1])
    with pytest.warns(ps.MetricWarning, match="leaves out 1 of 60"):
        found = ps.metrics.concordance(y, simulated.x.where(pd.RangeIndex(60) > 0))
    assert found == ps.metrics.concordance(y[1:], simulated.x[1:])
