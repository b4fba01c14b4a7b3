"""Small simulated inputs, modelled on bug reports against other libraries, with R's answers."""

import json
import re
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps

CASES = Path(__file__).parent / "cases"
# Where R drops impossible rows or returns an empty fit, we refuse.
REFUSED = {
    "cox-all-censored": "no events",
    "cox-start-equals-stop": "stop time must be greater than the start time",
    "cox-zero-weights": "weights are zero",
}
WARNED = {
    "cox-separation": (ps.ConvergenceWarning, "may be infinite for 'z'"),
    "km-truncation-early-zero": (ps.SurvivalWarning, "reaches zero before everyone has entered"),
    "concordance-no-pairs": (ps.MetricWarning, "no pair"),
}


def named(*prefixes):
    return sorted(path.name for path in CASES.iterdir() if path.name.startswith(prefixes))


def read(name):
    case = json.loads((CASES / name / "case.json").read_text())
    data = pd.read_csv(CASES / name / "data.csv", float_precision="round_trip")
    for column, levels in case["options"].get("levels", {}).items():
        data[column] = pd.Categorical(data[column], levels)
    return case["formula"], data, case["options"], case["expect"]


def warned(name):
    return pytest.warns(WARNED[name][0], match=WARNED[name][1]) if name in WARNED else nullcontext()


def close(found, expected):
    assert_allclose(np.asarray(found, float), np.array(expected, float), rtol=1e-7, atol=1e-14)


def r_names(series):
    return series.rename(lambda name: re.sub(r"\[T\.(.*)\]", r"\1", name))


def check_coefficients(res, expect):
    for key, found in (("coef", res.params), ("se", res.bse)):
        close(
            r_names(found)[
                [name.strip("`").replace("(Intercept)", "Intercept") for name in expect[key]]
            ],
            [*expect[key].values()],
        )
    close([res.nobs, res.llf], [expect["n"], expect["loglik"]])


@pytest.mark.parametrize("name", named("cox", "rbug"))
def test_cox(name):
    formula, data, options, expect = read(name)
    family = ps.CoxKP if options.get("stype") == 1 else ps.CoxPH

    def fit():
        return family.from_formula(formula, data, weights=options.get("weights")).fit()

    if name in REFUSED:
        with pytest.raises(ps.DataError, match=REFUSED[name]):
            fit()
        return
    with warned(name):
        res = fit()
    check_coefficients(res, expect)
    close([res.n_events, res.llnull], [expect["nevent"], expect.get("loglik_null", res.llnull)])
    if "naive_se" in expect:
        close(np.sqrt(np.diag(res.naive_cov_params)), [*expect["naive_se"].values()])
    if "curve" in expect:
        curve = res.predict_survival(options["newdata"]).at(options["times"])
        close(curve.iloc[0], expect["curve"]["surv"])


@pytest.mark.parametrize("name", named("km"))
def test_kaplan_meier(name):
    formula, data, options, expect = read(name)
    settings = {"conf_type": options["conf.type"], "weights": options.get("weights")}
    with warned(name):
        res = ps.KaplanMeier.from_formula(formula, data, **settings).fit()
    table = res.summary_frame().rename(columns={"survival": "surv"})
    assert res.nobs == expect["n"]
    for column, values in expect["curve"].items():
        close(table[column], values)
    if "median" in expect:
        assert res.median()["estimate"].item() == expect["median"]


@pytest.mark.parametrize("name", named("concordance"))
def test_concordance(name):
    _, data, _, expect = read(name)
    with warned(name):
        found = ps.metrics.concordance(ps.Surv(data.time, data.status), data.risk)
    close([found.estimate, found.se], [expect["concordance"], expect["se"]])
    close(found.counts, [*expect["count"].values()])


def test_aft():
    formula, data, options, expect = read("aft-control")
    check_coefficients(ps.AFT.from_formula(formula, data, **options).fit(), expect)
    formula, data, options, _ = read("aft-time-zero")
    with pytest.raises(ps.DataError, match='zero in row .*zero_times="half_min"'):
        ps.AFT.from_formula(formula, data, **options).fit()


def test_unknown_status_code_is_refused():
    formula, data, _, _ = read("logrank-invalid-status")
    with pytest.raises(ps.DataError, match=r"status .* invalid status value in rows .*found 9"):
        ps.logrank(formula, data)


def test_stratified_logrank():
    formula, data, _, expect = read("logrank-stratified")
    found = ps.logrank(formula, data)
    close([found.statistic, found.df, found.pvalue], [expect[k] for k in ("chisq", "df", "p")])
