import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pysurvstat as ps
from pysurvstat.models.forest import growing as module
from pysurvstat.models.forest.trees import log_rank, node_hazard

FORMULA, TIMES = "Surv(time, event) ~ x + z + g + k", np.arange(0, 40)


def brute_log_rank(time, event, left):
    score = variance = 0.0
    for t in np.unique(time[event]):
        n, own, d = (time >= t).sum(), (left & (time >= t)).sum(), (event & (time == t)).sum()
        score += (left & event & (time == t)).sum() - d * own / n
        variance += d * (own / n) * (1 - own / n) * (n - d) / max(n - 1, 1)
    return score**2 / variance if variance else 0.0


@pytest.mark.parametrize("distinct", [3, 20, 10_000])
def test_the_split_statistic_equals_brute_force(distinct):
    rng = np.random.default_rng(distinct)
    for n in (2, 5, 40, 300):
        time, event, left = (
            np.sort(rng.integers(distinct, size=n)),
            *(rng.uniform(size=(2, n)) < 0.6),
        )
        spread, residual, exposure = np.empty((3, n))
        node_hazard((2 * time + event).astype(np.uint32), spread, residual, exposure)
        assert_allclose(
            log_rank(left, spread, residual), brute_log_rank(time, event, left), atol=1e-12
        )


def test_a_stump_takes_the_best_split_and_gives_kaplan_meier_curves(simulated):
    d = simulated.assign(a=simulated.x > 0, b=simulated.z > 0, c=simulated.k > 2)
    options = {"n_trees": 1, "mtry": 3, "node_size": 30, "sample_fraction": 1}
    res = ps.RandomSurvivalForest.from_formula("Surv(time, event) ~ a + b + c", d, **options).fit()
    best = max("abc", key=lambda name: brute_log_rank(d.time, d.event == 1, d[name]))
    expected = ps.KaplanMeier.from_formula(f"Surv(time, event) ~ {best}", d).fit()
    assert_allclose(
        res.predict_survival().at(TIMES), expected.predict_survival().at(TIMES), atol=1e-14
    )


def test_curves_are_means_of_the_in_bag_rows_that_share_a_leaf(simulated):
    d = simulated.assign(
        x=simulated.x.where(simulated.k != 2), g=simulated.g.where(simulated.k != 3)
    )
    res = ps.RandomSurvivalForest.from_formula(FORMULA, d, n_trees=12, node_size=5).fit()
    leaves, out = res.forest.leaves(res.design.X), res.forest.out_of_bag(np.arange(60))
    y, curves = ps.Surv(d.time, d.event), []
    for own, left_out in zip(leaves, out):
        by_leaf = ps.KaplanMeier(y[~left_out], own[~left_out]).fit()
        curves.append(by_leaf.predict_survival(own).at(TIMES))
    assert (res.nobs, (~out).sum(axis=1).tolist()) == (60, [38] * 12)
    assert_allclose(res.predict_survival(d).at(TIMES), np.mean(curves, axis=0), atol=1e-14)
    seen, oob = out.any(axis=0), res.oob_survival()
    expected = np.sum(curves * out[:, :, None], axis=0)[seen] / out.sum(axis=0)[seen, None]
    assert_allclose(oob.at(TIMES)[seen], expected, atol=1e-14)
    risk = -oob[seen].rmst(d.time.max())
    assert_allclose(res.oob_concordance.estimate, ps.metrics.concordance(y[seen], risk).estimate)
    assert_allclose(res.predict(d), d.time.max() - res.predict_survival(d).rmst(d.time.max()))


def test_the_seed_alone_fixes_the_forest(simulated, monkeypatch):
    model = ps.RandomSurvivalForest.from_formula(
        FORMULA, simulated, n_trees=40, node_size=3, seed=5
    )

    def curves(res):
        return res.predict_survival(simulated).at(TIMES)

    expected = curves(model.fit(n_jobs=1))
    monkeypatch.setattr(module, "_TASK", 100)
    assert_array_equal(curves(model.fit(n_jobs=3)), expected)
    assert_array_equal(curves(model.update(np.arange(60)[::-1]).fit()), expected)
    assert_array_equal(curves(model.fit_path("n_trees", [90, 40])[1]), expected)
    assert not np.allclose(curves(model.update(seed=6).fit()), expected)


def test_it_learns_from_levels_and_from_missingness():
    rng, n = np.random.default_rng(0), 1500
    level, gap = rng.integers(8, size=n), rng.uniform(size=n) < 0.3
    truth = 1.5 * (level % 2) + 1.5 * gap
    X = pd.DataFrame(
        {"level": pd.Categorical(level), "lab": np.where(gap, np.nan, rng.normal(size=n))}
    )
    X["noise"], y = rng.normal(size=n), ps.Surv(rng.exponential(np.exp(-truth)))
    res = ps.RandomSurvivalForest(y, X, n_trees=100, node_size=60).fit()
    assert res.oob_concordance.estimate > ps.metrics.concordance(y, truth).estimate - 0.015
    importance = res.importance()
    assert importance[["level", "lab"]].min() > 0.05
    assert abs(importance["noise"]) < 0.01
    assert_array_equal(res.importance(n_jobs=1), importance)


def test_more_distinct_values_than_ranks():
    x = np.random.default_rng(0).permutation(70_000) * 1.0
    res = ps.RandomSurvivalForest(ps.Surv(1 + (x > 50_000)), x, n_trees=3).fit()
    assert res.predict_survival(np.array([10, 49_900, 50_100, 1e9])).median().tolist() == [
        1,
        1,
        2,
        2,
    ]


def test_no_columns_and_no_out_of_bag_rows(simulated):
    y = ps.Surv(simulated.time, simulated.event)
    res = ps.RandomSurvivalForest(y, n_trees=2, sample_fraction=1).fit()
    assert_allclose(
        res.predict_survival().at(TIMES),
        ps.KaplanMeier(y).fit().predict_survival().at(TIMES),
        atol=1e-14,
    )
    assert np.isnan(res.oob_concordance.estimate)
    assert res.oob_survival().missing.all()
