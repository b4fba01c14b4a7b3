"""What must hold for any data."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pysurvstat as ps

quick = settings(max_examples=15, deadline=None, derandomize=True, database=None)
RIGHT, TIMES, NEW = "Surv(time, event) ~ ", [1, 3, 6], {"x": [-1.0, 0.5], "z": [0.0, 1.0]}


@st.composite
def samples(draw):
    """Simulated rows with tied times."""
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(50, 90))
    x, z = rng.normal(size=(2, n))
    time = np.ceil(
        rng.exponential(6 * np.exp(-0.5 * x)) * (steps := draw(st.sampled_from([1, 20])))
    )
    cause = rng.choice(3, n, p=[0.25, 0.5, 0.25])
    columns = {"time": time / steps, "event": cause > 0, "cause": cause, "x": x, "z": z}
    return pd.DataFrame(columns | {"k": rng.integers(1, 4, n)})


def predicted(family, data, new):
    if family in (ps.FineGray, ps.CauseSpecificCox):
        model = family.from_formula('Surv(time, cause, type="mstate") ~ x + z', data, cause=1)
        return model.fit().predict_incidence(new).at(TIMES)
    options = {ps.CoxNet: {"penalty": 0.02}, ps.RandomSurvivalForest: {"n_trees": 5}}.get(
        family, {}
    )
    return (
        family.from_formula(RIGHT + "x + z", data, **options).fit().predict_survival(new).at(TIMES)
    )


every_family = pytest.mark.parametrize(
    "family",
    [
        ps.CoxPH,
        ps.CoxKP,
        ps.AFT,
        ps.FineGray,
        ps.CauseSpecificCox,
        ps.MTLR,
        ps.CoxNet,
        ps.SIR,
        ps.RandomSurvivalForest,
    ],
)


@every_family
@quick
@given(samples())
def test_the_order_of_rows_does_not_matter(family, data):
    shuffled = data.sample(frac=1, random_state=0)
    np.testing.assert_allclose(
        predicted(family, shuffled, NEW), predicted(family, data, NEW), atol=1e-6
    )


@every_family
@quick
@given(samples(), st.integers(-9, 9), st.sampled_from([0, -3, 1e5]))
def test_the_origin_and_unit_of_a_covariate_do_not_matter(family, data, power, shift):
    def moved(table):
        return pd.DataFrame(table).assign(x=lambda own: (own.x + shift) * 10.0**power)

    found = predicted(family, moved(data), moved(NEW))
    np.testing.assert_allclose(found, predicted(family, data, NEW), atol=1e-6)


def cox(response, data, **options):
    return ps.CoxPH.from_formula(f"{response} ~ x + z", data, **options).fit().summary_frame()


@quick
@given(samples(), st.sampled_from(["sqrt(time)", "log1p(time)", "time^2 + 7"]))
def test_cox_depends_only_on_the_order_of_times(data, time):
    np.testing.assert_allclose(cox(f"Surv({time}, event)", data), cox("Surv(time, event)", data))


@quick
@given(samples(), st.lists(st.floats(0, 20), min_size=1, max_size=6))
def test_cox_is_unchanged_by_splitting_rows(data, cuts):
    split = ps.split_follow_up("Surv(time, event)", data, cuts)
    whole = cox("Surv(time, event)", data)
    np.testing.assert_allclose(cox("Surv(start, stop, event)", split), whole, rtol=1e-7)


@pytest.mark.parametrize("spec", [ps.CoxPH.spec(ties="breslow"), ps.AFT.spec(), ps.MTLR.spec()])
@quick
@given(samples())
def test_whole_weights_are_repeated_rows(spec, data):
    weighted = spec.update(weights="k").from_formula(RIGHT + "x + z", data).fit()
    repeated = spec.from_formula(RIGHT + "x + z", data.loc[data.index.repeat(data.k)]).fit()
    curves = [res.predict_survival(NEW).at(TIMES) for res in (weighted, repeated)]
    np.testing.assert_allclose(*curves, atol=1e-7)


@quick
@given(samples())
def test_cox_kp_without_covariates_is_kaplan_meier(data):
    fits = (family.from_formula(RIGHT + "1", data).fit() for family in (ps.CoxKP, ps.KaplanMeier))
    np.testing.assert_allclose(
        *(res.predict_survival(NEW).at(data.time) for res in fits), atol=1e-12
    )


@pytest.mark.parametrize(
    "spec",
    [
        *(ps.CoxPH.spec(ties=ties) for ties in ("efron", "breslow", "exact")),
        *(ps.AFT.spec(dist=dist) for dist in ("weibull", "lognormal", "loglogistic", "gaussian")),
    ],
    ids=repr,
)
@settings(quick, max_examples=4)
@given(samples())
def test_analytic_derivatives_equal_numerical_ones(spec, data):
    """At the estimate the likelihood is flat, and its curvature is the inverse covariance."""
    from statsmodels.tools.numdiff import approx_fprime, approx_hess3

    model = spec.from_formula(RIGHT + "x + z", data)
    res = model.fit()

    def loglik(steps):
        with warnings.catch_warnings(action="ignore"):
            return model.fit(start_params=res.params + steps * res.bse, maxiter=0).llf

    zero = np.zeros(len(res.params))
    np.testing.assert_allclose(approx_fprime(zero, loglik, 1e-4, centered=True), 0, atol=1e-6)
    correlation = res.cov_params() / np.outer(res.bse, res.bse)
    np.testing.assert_allclose(
        np.linalg.inv(-approx_hess3(zero, loglik, 1e-3)), correlation, atol=1e-5
    )


LUNG = ps.datasets.load("lung").head(40).assign(word=lambda d: np.where(d.sex == 1, "m", "f"))
WORDS = "age sex word wt.loss time . 0 1 2 -1 1e400 0.5 TRUE NA 'm' nope"
FUNCTIONS = """log sqrt I factor ns bs poly cut scale strata cluster offset relevel C ifelse pmin c
quantile mean as.numeric is.na round interaction ordered"""
OPERATORS = "+ - * / : ^ == > & | %in% %% , ~"


def _grown(parts):
    call = st.builds(
        "{}({})".format,
        st.sampled_from(FUNCTIONS.split()),
        st.lists(parts, max_size=3).map(", ".join),
    )
    pair = st.builds("{} {} {}".format, parts, st.sampled_from(OPERATORS.split()), parts)
    return call | pair | parts.map("({})".format)


@settings(quick, max_examples=600)
@given(
    st.recursive(st.sampled_from(WORDS.split()), _grown, max_leaves=6) | st.text(max_size=12),
    st.booleans(),
)
def test_any_formula_gives_a_result_or_one_of_our_errors(text, on_the_left):
    formula = f"Surv({text}) ~ age" if on_the_left else f"Surv(time, status) ~ {text}"
    try:
        with warnings.catch_warnings(action="ignore", category=ps.SurvivalWarning):
            res = ps.CoxPH.from_formula(formula, LUNG).fit()
    except ps.SurvivalError:
        return
    else:
        assert len(res.predict(LUNG.iloc[res.design.positions])) == res.nobs
        assert res.summary().as_text()
