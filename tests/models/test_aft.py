import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import pysurvstat as ps
from pysurvstat.models.aft.distributions import DISTRIBUTIONS
from pysurvstat.models.aft.likelihood import row_terms

SCIPY = {"weibull": stats.gumbel_l, "lognormal": stats.norm, "loglogistic": stats.logistic}


def fit(right, data, left="time, event", **options):
    return ps.AFT.from_formula(f"Surv({left}) ~ {right}", data, **options).fit()


def test_exponential_and_normal_in_closed_form(simulated):
    d = simulated
    res = fit("1", d, "start, time, event", dist="exponential")
    assert_allclose(np.exp(res.params), (d.time - d.start).sum() / d.event.sum())
    assert_allclose(res.bse, d.event.sum() ** -0.5)
    slope, intercept = np.polyfit(d.x, np.log(d.time), 1)
    scale = np.std(np.log(d.time) - intercept - slope * d.x)
    assert_allclose(fit("x", d, "time", dist="lognormal").params, [intercept, slope, np.log(scale)])


@pytest.mark.parametrize("dist", SCIPY)
@pytest.mark.parametrize("kind", range(4))
def test_row_terms_and_their_derivatives(dist, kind):
    lower, law = np.linspace(-4, 2, 7), SCIPY[dist]
    upper, entry = lower + 0.7, np.where(np.arange(7) % 2, lower - 1, -np.inf)

    def terms(location, log_scale):
        rows = lower, upper, entry, np.full(7, location), np.full(7, log_scale)
        return np.array(row_terms(DISTRIBUTIONS[dist].errors, kind, *rows))

    own, h = law(0.3, np.exp(0.2)), 1e-5
    chance = [own.pdf(lower), own.sf(lower), own.cdf(upper), own.sf(lower) - own.sf(upper)][kind]
    found = terms(0.3, 0.2)
    by_location = (terms(0.3 + h, 0.2) - terms(0.3 - h, 0.2)) / (2 * h)
    by_scale = (terms(0.3, 0.2 + h) - terms(0.3, 0.2 - h)) / (2 * h)
    numerical = [by_location[0], by_scale[0], -by_location[1], -by_location[2], -by_scale[2]]
    assert_allclose(found[0], np.log(chance / own.sf(entry)), rtol=1e-10)
    assert_allclose(found[1:], numerical, atol=1e-7)


@pytest.mark.parametrize("dist", SCIPY)
@pytest.mark.parametrize("kind", range(4))
def test_derivatives_stay_finite_far_in_the_tails(dist, kind):
    lower = np.array([-1e6, -800, -40, 40, 250])
    with np.errstate(over="ignore"):
        found = row_terms(
            DISTRIBUTIONS[dist].errors, kind, lower, lower + 1, None, *np.zeros((2, 5))
        )
    assert np.isfinite(found).all()
    # Each density is log-concave, so the information about location is never negative.
    assert (found[3] >= -1e-9).all()


def test_the_robust_variance_is_the_jackknife_under_interval_censoring(simulated):
    d = simulated.assign(upper=(simulated.time + 2).where(simulated.event == 1))
    formula = 'Surv(time - 1, upper, type="interval2") ~ x'
    model = ps.AFT.from_formula(formula, d, weights="w", cluster="k")
    moved = [
        [model.update(weights=d.w * (1 + h * (d.k == k))).fit().params for h in (1e-5, -1e-5)]
        for k in range(1, 6)
    ]
    assert_allclose(
        model.fit().bse, np.linalg.norm(np.diff(moved, axis=1)[:, 0] / 2e-5, axis=0), rtol=1e-6
    )


def test_hazard_ratios_follow_the_delta_method(simulated):
    res = fit("x + z", simulated)
    scale, table = res.scale, res.hazard_ratio_frame()
    slopes = np.column_stack([np.zeros(2), -np.eye(2) / scale, res.params[1:3] / scale])
    assert_allclose(table.se, np.sqrt(np.diag(slopes @ res.cov_params().to_numpy() @ slopes.T)))
    hazards = -np.log(res.predict_survival({"x": [0, 1], "z": [0, 0]}).at(5).to_numpy()[:, 0])
    assert_allclose(res.hazard_ratios["x"], hazards[1] / hazards[0])
    medians = res.predict_quantile({"x": [0, 1], "z": [0, 0]}).estimate
    assert_allclose(res.time_ratios["x"], medians[1] / medians[0])
    with pytest.raises(ps.NotAvailableError):
        fit("x", simulated, dist="lognormal").hazard_ratio_frame()


def test_curve_limits_agree_with_quantile_limits(simulated):
    res, new = fit("x + strata(g)", simulated), {"x": [0.5], "g": ["b"]}
    quantile, curves = res.predict_quantile(new, 0.3).iloc[0], res.predict_survival(new)
    scale, limits = res.scale["b"], curves.conf_int(quantile.estimate).to_numpy()[0]
    z = (
        np.log(-np.log(0.7))
        + np.log(quantile[["upper", "lower"]].to_numpy() / quantile.estimate) / scale
    )
    assert_allclose(limits, np.exp(-np.exp(z)))
    assert curves.conf_int(0).to_numpy().tolist() == [[1, 1]]


@pytest.mark.parametrize("dist", SCIPY)
@pytest.mark.parametrize("scale", [0.05, 0.5, 1, 1 + 1e-9, 2, 3.7])
def test_limited_means_equal_quadrature(dist, scale):
    for z in (-8, -0.5, 1, 6, 25):
        area = integrate.quad(
            lambda u: scale * np.exp(scale * u + SCIPY[dist].logsf(u)),
            -900,
            z,
            points=[-60, -20, min(z, 0) - 1, min(z, 4) - 0.1],
            epsabs=0,
        )
        found = DISTRIBUTIONS[dist].errors.limited_mean(
            np.array([z * 1.0]), np.array([scale * 1.0])
        )
        assert_allclose(found, area[0], rtol=1e-7)


def test_times_of_zero(simulated):
    d = simulated.assign(time=simulated.time - 1)
    with pytest.raises(ps.DataError, match="zero in rows .*half_min"):
        fit("x", d)
    res = fit("x", d, zero_times="half_min")
    assert_allclose(res.params, fit("x", d.assign(time=d.time.replace(0, 0.5))).params)
    assert "count as 0.5" in str(res.summary())
    assert fit("x", d.assign(time=d.time - 3), dist="gaussian").converged
    with pytest.raises(ps.DataError, match="negative"):
        fit("x", d.assign(time=d.time - 3))


@pytest.mark.parametrize("dist", DISTRIBUTIONS)
def test_units_do_not_matter(simulated, dist):
    base = fit("x + z", simulated, dist=dist)
    moved = fit("I(x * 1e-9) + I(z + 1e5)", simulated, "time * 1e9, event", dist=dist)
    assert_allclose(moved.tvalues[1:3], base.tvalues[1:3], rtol=1e-8)
    assert_allclose(moved.predict_survival().at(5e9), base.predict_survival().at(5), atol=1e-9)
    assert_allclose(moved.model.fit(start_params=moved.params, maxiter=1).params, moved.params)


def test_a_group_without_events_is_named(simulated):
    with pytest.warns(ps.ConvergenceWarning, match=r"infinite for 'I\(1 - event\)'"):
        fit("x + I(1 - event)", simulated)


def test_an_exact_fit_is_explained(simulated):
    X = np.random.default_rng(0).normal(size=(60, 70))
    with pytest.warns(ps.ConvergenceWarning, match="scale goes to zero"):
        ps.AFT(ps.Surv(simulated.time, simulated.event), X, l2=1).fit()


def test_levels_without_a_reference_are_not_called_ratios(simulated):
    res = fit("g + x - 1", simulated)
    assert "ratio" not in str(res.summary()).replace("Likelihood-ratio", "")
    assert_allclose(res.params["x"], fit("g + x", simulated).params["x"], rtol=1e-6)
    for name in ("time_ratios", "hazard_ratios"):
        with pytest.raises(ps.NotAvailableError, match="reference levels"):
            getattr(res, name)
