import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

import pysurvstat as ps

# Six rows small enough to solve by hand (Therneau and Grambsch 2000, appendix E.1).
HAND = {"time": [1, 1, 6, 6, 8, 9], "event": [1, 0, 1, 1, 0, 1], "x": [1, 1, 1, 0, 0, 0]}


def fit(right, data, left="time, event", family=ps.CoxPH, **options):
    return family.from_formula(f"Surv({left}) ~ {right}", data, **options).fit()


def test_breslow_in_closed_form():
    res, r = fit("x", HAND, ties="breslow"), (3 + np.sqrt(33)) / 2
    assert_allclose(res.params, np.log(r), rtol=1e-12)
    assert_allclose(res.llf, 2 * np.log(r) - np.log(3 * r + 3) - 2 * np.log(r + 3), rtol=1e-12)
    assert_allclose(res.bse**-2, r / (r + 1) ** 2 + 6 * r / (r + 3) ** 2, rtol=1e-9)
    hazard = np.cumsum([1 / (3 * r + 3), 2 / (r + 3), 1])
    assert_allclose(res.predict_survival({"x": 0}).at([1, 6, 9]).iloc[0], np.exp(-hazard))


def test_efron_in_closed_form():
    # The score equation is r^3 - 23 r - 30 = 0.
    res, r = fit("x", HAND), np.roots([1, 0, -23, -30]).max()
    assert_allclose(res.params, np.log(r), rtol=1e-12)
    denominators = (3 * r + 3) * (r + 3) * (r / 2 + 5 / 2)
    assert_allclose(res.llf, 2 * np.log(r) - np.log(denominators), rtol=1e-12)


def loglik(data, beta, ties):
    """The partial likelihood by its definition."""
    total = 0.0
    for _, d in data.assign(eta=data[["x", "z"]].to_numpy() @ beta).groupby("g"):
        for t in d.time[d.event == 1].unique():
            risk, dead = d[(d.start < t) & (d.time >= t)], d[(d.time == t) & (d.event == 1)]
            total += dead.w @ dead.eta
            if ties == "exact":
                total -= np.log(sum(np.exp(sum(s)) for s in combinations(risk.eta, len(dead))))
                continue
            f = np.arange(len(dead)) / len(dead) * (ties == "efron")
            sums = risk.w @ np.exp(risk.eta) - f * (dead.w @ np.exp(dead.eta))
            total -= dead.w.mean() * np.log(sums).sum()
    return total


@pytest.mark.parametrize("ties", ["efron", "breslow", "exact"])
def test_the_fit_is_the_maximum_of_the_definition(simulated, ties):
    data = simulated.assign(w=1.0) if ties == "exact" else simulated
    weights = None if ties == "exact" else "w"
    res = fit("x + z + strata(g)", data, "start, time, event", ties=ties, weights=weights)
    beta, steps = res.params.to_numpy(), 1e-3 * np.array([[1, 0], [0, 1], [1, 1]])
    assert_allclose(res.llf, loglik(data, beta, ties), rtol=1e-12)
    for step in steps:
        up, down = (loglik(data, beta + s, ties) - res.llf for s in (step, -step))
        assert abs(up - down) < 1e-8
        assert_allclose(-up - down, step @ np.linalg.solve(res.naive_cov_params, step), rtol=1e-5)


def test_kalbfleisch_prentice_solves_its_equation_at_tied_times(simulated):
    res = fit("x", simulated, family=ps.CoxKP, weights="w")
    d = simulated.assign(r=np.exp(simulated.x * res.params["x"]))
    times, factors = np.unique(d.time[d.event == 1])[:8], []
    for t in times:
        dead, total = d[(d.time == t) & (d.event == 1)], (d.w * d.r)[d.time >= t].sum()

        def gap(a, dead=dead, total=total):
            return (dead.w * dead.r / (1 - a**dead.r)).sum() - total

        factors.append(brentq(gap, 1e-9, 1 - 1e-9, xtol=1e-15))
    assert_allclose(
        res.predict_survival({"x": 0}).at(times).iloc[0], np.cumprod(factors), rtol=1e-11
    )


def test_kp_without_covariates_is_kaplan_meier(simulated):
    cox = fit("strata(g)", simulated, "start, time, event", ps.CoxKP).predict_survival()
    km = fit("g", simulated, "start, time, event", ps.KaplanMeier).predict_survival()
    assert_allclose(cox.at(range(30)), km.at(range(30)), atol=1e-13)
    assert_allclose(cox.conf_int(range(30)), km.conf_int(range(30)), atol=1e-12)


def test_an_emptied_risk_set_gives_zero_where_r_gives_nan():
    data = {"a": [0, 2, 2, 2], "b": [1, 3, 4, 5], "e": [1, 1, 1, 0], "x": [0, 1, 0, 2]}
    curves = fit("x", data, "a, b, e", ps.CoxKP).predict_survival({"x": [1]})
    assert curves.at([0.5, 1, 4]).iloc[0].tolist() == [1, 0, 0]


def test_whole_weights_equal_repeated_rows(simulated):
    weighted = fit("x + z", simulated, weights="k", ties="breslow")
    repeated = fit("x + z", simulated.loc[simulated.index.repeat(simulated.k)], ties="breslow")
    assert_allclose(weighted.summary_frame(), repeated.summary_frame(), rtol=1e-9)


def test_the_robust_score_test_uses_the_offset(simulated):
    d = simulated
    res = fit("x + offset(z)", d, robust=True, ties="breslow")
    x, t, event = d.x.to_numpy(), d.time.to_numpy(), d.event.to_numpy() == 1
    shares = (t >= t[event, None]) * np.exp(d.z.to_numpy())
    shares /= shares.sum(axis=1, keepdims=True)
    gaps = x - (shares @ x)[:, None]
    scores = ((np.eye(60)[event] - shares) * gaps).sum(axis=0)
    assert_allclose(res.robust_score_test.statistic, scores.sum() ** 2 / (scores @ scores))


def test_splitting_rows_changes_nothing(simulated):
    d = simulated.assign(id=range(60), start=0.0)
    parts = pd.concat([d.assign(time=d.time / 2, event=0), d.assign(start=d.time / 2)])
    whole, split = (
        fit("x + z", d, robust=True),
        fit("x + z + cluster(id)", parts, "start, time, event"),
    )
    assert_allclose(split.summary_frame(), whole.summary_frame(), rtol=1e-9)
    assert_allclose(split.concordance.se, whole.concordance.se)


def test_a_far_centre_and_scale_change_nothing(simulated):
    base, moved = fit("x + z", simulated), fit("I(x * 1e-8) + I(z + 1e6)", simulated)
    assert_allclose(moved.params, base.params * [1e8, 1], rtol=1e-8)
    assert_allclose(moved.predict_survival().conf_int(5), base.predict_survival().conf_int(5))
    assert_allclose(moved.wald_test(np.eye(2)).statistic, base.wald_test(np.eye(2)).statistic)


def test_step_halving_recovers_from_a_bad_start(simulated):
    model = ps.CoxPH.from_formula("Surv(time, event) ~ x + z", simulated)
    assert_allclose(
        model.fit(start_params={"x": -15, "z": 9}).params, model.fit().params, rtol=1e-9
    )


def test_ridge_copes_with_more_columns_than_rows(simulated):
    X = np.random.default_rng(0).normal(size=(60, 100)) * np.arange(1, 101)
    res = ps.CoxPH(ps.Surv(simulated.time, simulated.event), X, l2=20, ties="breslow").fit()
    r, t, e = np.exp(X @ res.params), simulated.time.to_numpy(), simulated.event.to_numpy() == 1
    at_risk = (t >= t[e, None]) * r
    gradient = (X[e] - at_risk @ X / at_risk.sum(axis=1, keepdims=True)).sum(axis=0)
    assert_allclose(gradient, 20 * X.var(axis=0, ddof=1) * res.params, rtol=1e-7)


def test_aliased_terms_are_nan_and_named(simulated):
    res = fit("x + I(2 * x) + z + one + g + strata(g)", simulated.assign(one=0.1))
    assert res.aliased == ["I(2 * x)", "one", "g[T.b]", "g[T.c]"]
    assert_allclose(
        res.summary_frame().dropna(), fit("x + z + strata(g)", simulated).summary_frame()
    )
    assert "aliased: 'I(2 * x)'" in str(res.summary())


@pytest.mark.parametrize("term", ["I(1 - event)", "I(-time)"])
def test_a_diverging_coefficient_is_named_at_the_users_line(simulated, term):
    data = simulated.assign(time=simulated.time + simulated.w)
    with pytest.warns(ps.ConvergenceWarning, match="infinite") as caught:
        res = fit(f"x + {term}", data)
    assert caught[0].filename == __file__
    assert term in str(caught[0].message)
    assert "infinite" in str(res.summary())
    assert "infinite" in str(ps.tables.regression(res))


def test_running_out_of_iterations_shows_in_the_summary(simulated):
    with pytest.warns(ps.ConvergenceWarning):
        res = ps.CoxPH.from_formula("Surv(time, event) ~ x", simulated).fit(maxiter=1)
    assert not res.converged
    assert "did not converge" in str(res.summary())


def test_exact_ties_refuse_what_they_cannot_do(simulated):
    with pytest.raises(ps.OptionError, match="no weights"):
        fit("x", simulated, ties="exact", weights="k")
    y = ps.Surv(np.arange(100_000) % 3 + 1)
    with pytest.raises(ps.LimitError, match="efron"):
        ps.CoxPH(y, np.arange(100_000.0), ties="exact").fit()


def test_summary_has_r_figures(lung):
    res = fit("age + sex + wt.loss", lung, "time, status")
    text = " ".join(str(res.summary()).split())
    # R: summary(coxph(Surv(time, status) ~ age + sex + wt.loss, lung))
    for part in (
        "Rows: 214 (dropped: 14 with missing covariates)",
        "Events: 152 (status = 2)",
        "sex -0.521 0.174 0.594 0.422 0.836 -2.99 0.003",
        "Concordance: 0.612 (SE 0.027)",
        "Likelihood-ratio test: 14.67 on 3 df, p = 0.002",
        "Wald test: 13.98 on 3 df",
        "Score test: 14.24 on 3 df",
    ):
        assert part in text
    assert "<td" in res.summary()._repr_html_()


def test_results_and_curves_can_be_pickled(simulated):
    res = fit("ns(x, 2) + g", simulated, family=ps.CoxKP)
    curves = res.predict_survival(simulated)
    for copy in (
        pickle.loads(pickle.dumps(res)).predict_survival(simulated),
        pickle.loads(pickle.dumps(curves)),
    ):
        assert_allclose(copy.conf_int(5), curves.conf_int(5))


def test_an_infinite_coefficient_is_found_under_a_robust_variance():
    """Every event has the highest x at risk, so the likelihood rises for ever."""
    data = {
        "start": [0, 0, 0, 0, 1, 6],
        "time": [2, 4, 13, 15, 18, 19],
        "event": [0, 1, 0, 1, 1, 0],
        "x": [1e9] * 5 + [9.99e8],
        "w": [1.1, 0.7, 2.0, 2.2, 2.4, 1.9],
    }
    with pytest.warns(ps.ConvergenceWarning, match="may be infinite for 'x'"):
        ps.CoxPH.from_formula("Surv(start, time, event) ~ x", data, weights="w").fit()
