import numpy as np
import pytest

import pysurvstat as ps
from pysurvstat.tables.styles import STYLES


def cox(terms, data):
    return ps.CoxPH.from_formula(f"Surv(time, status) ~ {terms}", data).fit()


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("plain", "<0.001 0.004 0.034 0.049 0.510 >0.999"),
        ("nejm", "<0.001 0.004 0.03 0.049 0.51 >0.99"),
        ("jama", "<.001 .004 .03 .049 .51 >.99"),
        ("lancet", "<0·0001 0·0041 0·034 0·049 0·51 >0·99"),
    ],
)
def test_journal_styles(style, expected):
    form = STYLES[style]
    assert [form.pvalue(p) for p in (0, 0.0041, 0.034, 0.049, 0.51, 1)] == expected.split()
    assert not form.number(-0.0001).startswith("-")


def test_a_small_effect_keeps_its_figures(veteran):
    (row,) = ps.tables.regression(cox("I(1000 * karno)", veteran), layout="side").rows
    assert row[1] == "0.99997 (0.99996–0.99998)"  # R's 0.9671 (0.9576-0.9768) to the power 1/1000


def test_a_univariable_row_is_that_of_r(veteran):
    frame = ps.tables.univariable(cox("celltype + karno", veteran)).to_frame()
    found = frame.query("model == 'Univariable' and term == 'karno'")
    expected = [[0.96712866, 0.95755679, 0.9767962]]
    np.testing.assert_allclose(found[["estimate", "lower", "upper"]], expected, rtol=1e-7)


def test_each_model_names_its_own_effect():
    pbc = ps.datasets.load("pbc")
    causes = 'Surv(time, status, type="mstate") ~ sex'
    fits = [
        ps.FineGray.from_formula(causes, pbc, cause=1).fit(),
        ps.AFT.from_formula("Surv(time, status == 2) ~ sex", pbc).fit(),
    ]
    table = ps.tables.univariable(fits[0])
    assert "Subdistribution hazard ratio (95% CI)" in table.header
    assert table.to_frame().query("model == 'Univariable'")["events"].sum() == 25
    assert "Time ratio (95% CI)" in ps.tables.univariable(fits[1]).header


def test_an_infinite_estimate_is_not_shown(lung):
    with pytest.warns(ps.SurvivalWarning):
        res = cox("age + I(status == 1)", lung)
    table = ps.tables.regression(res, layout="side")
    assert table.rows[-1][-2:] == ["NA", "NA"]
    assert "may be infinite" in " ".join(table.notes)


def test_subgroups_equal_the_interaction_model_in_r(veteran):
    frame = ps.tables.subgroups(cox("karno + trt", veteran), "trt", "prior").to_frame()
    expected = np.exp([0.3650474966, 0.3650474966 - 0.6637095787])
    np.testing.assert_allclose(frame["estimate"][2:], expected, rtol=1e-7)
    assert frame["pvalue"][1] == pytest.approx(0.100031039)


def test_an_interaction_is_found_among_others(veteran):
    model = "karno * age + trt + factor(prior)"
    frame = ps.tables.subgroups(cox(model, veteran), "trt", "prior").to_frame()
    direct = cox(f"{model} + trt:factor(prior)", veteran).pvalues["trt:factor(prior)[T.10]"]
    assert frame["pvalue"][1] == pytest.approx(direct)


def test_baseline_tests_are_those_of_r():
    pbc = ps.datasets.load("pbc")
    options = {"mean": ["age"], "categorical": ["stage"], "tests": True}
    table = ps.tables.baseline(pbc, ["age", "bili", "stage", "chol"], by="trt", **options)
    found = table.to_frame().groupby("variable").first()
    expected = [0.0175317758, 0.8416846008, 0.2012962911]
    np.testing.assert_allclose(found["pvalue"][["age", "bili", "stage"]], expected, rtol=1e-8)
    ages = pbc.groupby("trt").age
    assert found["smd"]["age"] == pytest.approx(np.ptp(ages.mean()) / ages.var().mean() ** 0.5)
    assert table.rows[-1][:4] == ["Missing", "28", "18", "10"]
    assert "Left out: 106 with trt missing." in table.notes


def test_sparse_counts_get_fishers_test():
    trial = ps.datasets.load("pbc")[:312]
    trial = trial.assign(severe=trial.edema == 1)
    table = ps.tables.baseline(
        trial, ["severe", "edema"], by="sex", categorical=["edema"], tests=True
    )
    exact, simulated = table.to_frame().groupby("variable", sort=False)["pvalue"].first()
    assert exact == pytest.approx(0.7138771621)
    assert simulated == pytest.approx(0.6147157361, abs=0.015)  # three Monte Carlo errors


def test_the_standardised_difference_of_a_binary_column():
    data = {"arm": [0] * 4 + [1] * 4, "x": [1, 0, 0, 0, 1, 1, 0, 0], "z": [0] * 4 + [1] * 4}
    found = ps.tables.baseline(data, by="arm").to_frame().groupby("variable")["smd"].first()
    np.testing.assert_allclose(found, [0.25 / np.sqrt((3 / 16 + 1 / 4) / 2), np.inf])


def test_survival_is_that_of_r_and_unknown_past_follow_up(lung):
    km = ps.KaplanMeier.from_formula("Surv(time, status) ~ sex", lung).fit()
    men, women = ps.tables.survival(km, [365, 1000]).rows
    assert men[:4] == ["sex = 1", "112/138", "270.0 (212.0–310.0)", "33.6 (26.1–43.3)"]
    assert women[4] == "NA"


def test_a_comparison_says_when_folds_differ(lung):
    model = ps.CoxPH.from_formula("Surv(time, status) ~ age", lung)
    runs = {seed: ps.cross_validate(model, seed=seed) for seed in (0, 1)}
    table, own = ps.tables.comparison(runs), runs[0].scores["c_index"]
    assert table.rows[0][1] == f"{own.mean():.3f} ± {own.std():.3f}"
    assert "different rows, folds" in table.notes[-1]
