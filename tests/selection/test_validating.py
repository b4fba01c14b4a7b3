from pathlib import Path

import numpy as np
import pytest

import pysurvstat as ps

ROOT = Path(__file__).parents[2]
CAUSES = 'Surv(time, status, type="mstate") ~ age + log(bili)'


def test_all_models_are_judged_on_the_rows_that_all_can_predict(lung):
    fits = {
        terms: ps.CoxPH.from_formula(f"Surv(time, status) ~ {terms}", lung[:120]).fit()
        for terms in ("age", "age + meal.cal")
    }
    found, complete = ps.validate(fits, lung[120:], 300), lung[120:].dropna(subset="meal.cal")
    assert (found.nobs, found.n_dropped) == (len(complete), 108 - len(complete))
    alone = ps.validate(fits["age"], complete, 300)
    np.testing.assert_allclose(found.scores.loc["age"], alone.scores.loc["model"])


def test_optimism_takes_noise_back_towards_chance():
    rng = np.random.default_rng(0)
    model = ps.CoxPH(ps.Surv(rng.exponential(size=100), np.ones(100)), rng.normal(size=(100, 20)))
    found = ps.optimism(model, 1, n=40).loc["c_index"].iloc[0]
    assert found["apparent"] > 0.58
    assert abs(found["corrected"] - 0.5) < (found["apparent"] - 0.5) * 0.7


@pytest.mark.parametrize("family", [ps.FineGray, ps.CauseSpecificCox])
def test_competing_risks_are_cross_validated_by_cause(family):
    model = family.from_formula(CAUSES, ps.datasets.load("pbc"), cause=2)
    found = ps.cross_validate(model, folds=3, cause=2, tau=1826)
    assert found.scores.filter(like="auc").to_numpy().min() > 0.75


def test_metrics_of_survival_curves_refuse_incidence():
    res = ps.FineGray.from_formula(CAUSES, ps.datasets.load("pbc"), cause=2).fit()
    with pytest.raises(ps.SurvivalError):
        ps.metrics.d_calibration(res.design.y, res.predict_incidence())


def test_the_study_is_no_longer_than_in_r():
    ours, theirs = ROOT / "docs/examples/breast_cancer.py", ROOT / "validation/r/breast_cancer.R"
    assert ours.read_text("utf-8").count("\n") <= theirs.read_text("utf-8").count("\n")
