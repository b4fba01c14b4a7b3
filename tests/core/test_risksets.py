import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pysurvstat as ps
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.sweep import Sweep


@pytest.mark.parametrize("delayed", [False, True])
def test_sums_equal_brute_force_even_when_risks_outrange_double_precision(delayed):
    rng = np.random.default_rng(1)
    n = 3000
    stop, strata = rng.integers(1, 900, n) * 1.0, rng.integers(0, 3, n)
    start = stop - rng.integers(1, 40, n) if delayed else np.full(n, -1.0)
    event = rng.uniform(size=n) < 0.6
    sets = RiskSets(ps.Surv(start, stop, event) if delayed else ps.Surv(stop, event), strata)
    start, stop, strata, event = (v[sets.order] for v in (start, stop, strata, event))
    values, X = np.exp(stop / 23), rng.uniform(1, 2, (5, n))
    time, same = sets.time[:, None], sets.stratum[:, None] == strata
    at_risk = same & (start < time) & (time <= stop)
    dying = same & event & (stop == time)

    assert_allclose(sets.totals(values), [(at_risk & ~dying) @ values, dying @ values], rtol=1e-11)
    increments = np.exp(-sets.time / 23)
    assert_allclose(sets.over_follow_up(increments), increments @ at_risk, rtol=1e-11)
    tied = Sweep.over_events(sets, sets.n_events > 1)
    for sweep, members, least in ((Sweep.over_risk_sets(sets), at_risk, 1), (tied, dying, 2)):
        assert_array_equal(sweep.slots[::-1], np.flatnonzero(dying.sum(axis=1) >= least))
        assert_allclose(sweep.sums(X, values), X @ (members[sweep.slots] * values).T, rtol=1e-11)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_only_rounding_error_makes_ties(unit):
    times = np.array([0.1 + 0.2, 0.3, 0.301, 5]) * unit
    assert len(RiskSets(ps.Surv(times))) == 3
