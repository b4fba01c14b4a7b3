import numpy as np
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps


def test_by_hand():
    res = ps.KaplanMeier(ps.Surv([1, 2, 2, 3, 5], [1, 1, 0, 1, 0])).fit()
    table = res.summary_frame([0.5, 2, 4, 9])
    assert list(table) == ["time", "n_risk", "n_event", "survival", "se", "lower", "upper"]
    assert_allclose(
        table[["n_risk", "n_event", "survival"]].T, [[5, 4, 1, 0], [0, 2, 1, 0], [1, 0.6, 0.3, 0.3]]
    )
    assert_allclose(table.se[1], 0.6 * np.sqrt(1 / 20 + 1 / 12))
    assert_allclose(res.cumulative_hazard(3).estimate, 1 / 5 + 1 / 4 + 1 / 2)
    variance = 1.7**2 / 20 + 0.9**2 / 12 + 0.3**2 / 2
    assert_allclose(res.rmst(4)[["estimate", "se"]], [[2.7, np.sqrt(variance)]])


def test_at_risk_counts_respect_delayed_entry(simulated):
    d, times = simulated, [0.5, 1, 2.5, 7]
    res = ps.KaplanMeier.from_formula("Surv(start, time, event) ~ g", d, weights="w").fit()
    expected = [d.w[(d.g == g) & (d.start < t) & (d.time >= t)].sum() for g in "abc" for t in times]
    assert_allclose(res.summary_frame(times).n_risk, expected)


def test_robust_errors_equal_the_numerical_jackknife(simulated):
    model = ps.KaplanMeier.from_formula("Surv(start, time, event) ~ g", simulated, cluster="k")

    def estimates(weights):
        res = model.update(weights=weights).fit()
        tables = res.summary_frame([2, 6]), res.cumulative_hazard([2, 6]), res.rmst(9)
        values = [tables[0].survival, tables[1].estimate, tables[2].estimate]
        return np.concatenate(values), np.concatenate([table.se for table in tables])

    w, h = simulated.w, 1e-6
    nudges = [h * w * (simulated.k == k) for k in range(1, 6)]
    slopes = [(estimates(w + nudge)[0] - estimates(w - nudge)[0]) / (2 * h) for nudge in nudges]
    assert_allclose(estimates(w)[1], np.linalg.norm(slopes, axis=0), rtol=1e-6)


def test_groups_label_every_table(lung):
    res = ps.KaplanMeier.from_formula("Surv(time, status) ~ sex + I(age > 65)", lung).fit()
    assert list(res.median().index) == [(1, False), (1, True), (2, False), (2, True)]
    one = ps.KaplanMeier.from_formula("Surv(time, status) ~ 1", lung, subset="sex == 2 & age > 65")
    assert_allclose(res.rmst(500).loc[(2, True)], one.fit().rmst(500).loc["all"])
    curves = res.predict_survival({"sex": [2], "age": [70]})
    assert curves.median().item() == one.fit().median().estimate.item()


def test_no_events_give_a_flat_curve():
    res = ps.KaplanMeier(ps.Surv([1, 2], [0, 0])).fit()
    assert res.summary_frame(2).survival.item() == 1
    assert "NR: not reached" in str(res.summary())


def test_an_offset_is_refused(lung):
    with pytest.raises(ps.FormulaError, match=r"does not take offset\(\)"):
        ps.KaplanMeier.from_formula("Surv(time, status) ~ offset(age)", lung).fit()


def test_a_group_that_meets_no_other_leaves_the_log_rank_test_of_the_rest(simulated):
    # R's survdiff stops here, on a singular variance.
    data = simulated.assign(alone=simulated.g == "b")
    found = ps.logrank("Surv(time, event) ~ g + strata(alone)", data)
    rest = ps.logrank("Surv(time, event) ~ g", data, subset="!alone")
    assert (found.statistic, found.df) == (pytest.approx(rest.statistic), 1)
