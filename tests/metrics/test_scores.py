import numpy as np
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps


@pytest.fixture
def scored(simulated):
    res = ps.AFT.from_formula("Surv(time, event) ~ x", simulated).fit()
    return res.design.y, res.predict_survival()


def censoring_curve(y, t, before):
    """G by its definition."""
    times = np.unique(y.time[~y.event])
    lost = [((y.time == u) & ~y.event).sum() for u in times]
    factors = [1 - c / ((y.time > u).sum() + c) for u, c in zip(times, lost)]
    return np.prod(np.where(times < t if before else times <= t, factors, 1))


def test_training_weights_follow_the_definitions(scored):
    (y, curves), t = scored, 6
    train, y, curves = y[20:], y[:20], curves[:20]
    s, alive = curves.at(t).to_numpy()[:, 0], y.time > t
    weight = y.event / np.array([censoring_curve(train, min(u, t), True) for u in y.time]) * ~alive
    expected = np.mean(weight * s**2 + alive * (1 - s) ** 2 / censoring_curve(train, t, False))
    assert_allclose(ps.metrics.brier(y, curves, t, train=train).estimate, expected)
    right = s[:, None] < s
    pairs = np.outer(weight, alive)
    assert_allclose(
        ps.metrics.auc(y, curves, t, train=train).estimate, np.average(right, weights=pairs)
    )
    pairs = weight[:, None] ** 2 * (
        (y.time[:, None] < y.time) | (y.time[:, None] == y.time) & ~y.event
    )
    found = ps.metrics.concordance(y, -s, "uno", tau=t, train=train)
    assert_allclose(found.estimate, np.average(right, weights=pairs))


def test_the_integral_of_a_smooth_curve(scored):
    y, curves = scored
    fine = ps.metrics.brier(y, curves, np.arange(0.0025, 10, 0.005))
    assert_allclose(
        ps.metrics.integrated_brier(y, curves, 10).estimate, fine.estimate.mean(), rtol=1e-5
    )


def test_the_error_of_the_integral_matches_its_sampling_spread():
    rng, found = np.random.default_rng(0), []
    for _ in range(300):
        rate = np.exp(rng.normal(size=150))
        time, censor = rng.exponential(1 / rate), rng.exponential(1.5, 150)
        grid = np.linspace(0.1, 1, 10)
        good, flat = (ps.SurvivalCurves(grid, np.exp(-np.outer(r, grid))) for r in (rate, rate**0))
        y = ps.Surv(np.minimum(time, censor), time <= censor)
        both = (
            ps.metrics.integrated_brier(y, good, 1),
            ps.metrics.integrated_brier(y, good, 1, against=flat),
        )
        found.append([[score.estimate, score.se] for score in both])
    estimates, errors = np.transpose(found)
    # The deviation of 300 draws is itself known to 4%.
    assert_allclose(errors.mean(axis=1), estimates.std(axis=1), rtol=0.12)


def test_margin_by_hand():
    # K is 1, 2/3 from 2 on and 1/3 from 4 to 6; its tail reaches zero at 9.
    train = ps.Surv([2, 4, 6], [1, 1, 0])
    found = ps.metrics.mae_margin(ps.Surv([3, 7.5, 20, 1], [0, 0, 0, 1]), [0, 0, 0, np.inf], train)
    targets = [3 + (2 / 3 + 2 / 3 + 1 / 2) / (2 / 3), 8.25, 20, 9 - 1]
    assert_allclose(found.estimate, np.average(targets, weights=[1 / 3, 5 / 6, 1, 1]))
    assert found.n_capped == 1


def test_true_curves_are_calibrated_and_overconfident_ones_are_not():
    rng = np.random.default_rng(0)
    risk, grid = rng.normal(size=5000), np.geomspace(1e-4, 30, 300)
    time, censor = rng.exponential(np.exp(-risk)), rng.exponential(3, 5000)
    y = ps.Surv(np.minimum(time, censor), time <= censor)
    true, bold = (
        ps.SurvivalCurves(grid, np.exp(-np.outer(np.exp(k * risk), grid)), "linear") for k in (1, 2)
    )
    for test in (ps.metrics.d_calibration, lambda *both: ps.metrics.one_calibration(*both, 0.5)):
        assert test(y, true).pvalue > 0.01
        assert test(y, bold).pvalue < 1e-10
    low, high = ps.metrics.calibration_slope(y, true, 0.1).conf_int(0.01)
    assert low < 1 < high
    assert ps.metrics.calibration_slope(y, bold, 0.1).conf_int()[1] < 0.6
    curve = ps.metrics.calibration_curve(y, true, 0.5, alpha=0.001)
    assert curve.predicted.between(curve.lower, curve.upper).all()


def test_equal_predictions_share_a_group(simulated):
    res = ps.KaplanMeier.from_formula("Surv(time, event) ~ g", simulated).fit()
    curve = ps.metrics.calibration_curve(res.design.y, res.predict_survival(), 4)
    assert sorted(curve.n) == sorted(simulated.g.value_counts())
    assert_allclose(curve.observed, curve.predicted)


@pytest.mark.parametrize(
    "metric",
    [
        lambda y, c: ps.metrics.brier(y, c, 1000).estimate.item(),
        lambda y, c: ps.metrics.integrated_brier(y, c, 1000).estimate,
        lambda y, c: ps.metrics.one_calibration(y, c, 1000).statistic,
        lambda y, c: ps.metrics.calibration_slope(y, c, 1000).estimate,
        lambda y, c: ps.metrics.calibration_slope(y, c, 0.5).estimate,
        lambda y, c: ps.metrics.mae_margin(y, c, train=y[~y.event]).estimate,
        lambda y, c: ps.metrics.mae_uncensored(y[~y.event], c[~y.event]).estimate,
        lambda y, c: ps.metrics.concordance(y, c.mean(), "uno", train=ps.Surv([1], [0])).estimate,
    ],
)
def test_an_undefined_metric_is_nan_with_its_cause(scored, metric):
    with pytest.warns(ps.MetricWarning, match="is NaN: "):
        assert np.isnan(metric(*scored))


def test_the_wrong_kind_of_prediction_is_explained(scored):
    y, curves = scored
    with pytest.raises(ps.DataError, match="rmst"):
        ps.metrics.concordance(y, curves)
    with pytest.raises(ps.DataError, match=r"SurvivalCurves\(times, values\)"):
        ps.metrics.brier(y, curves.at(5), 5)
