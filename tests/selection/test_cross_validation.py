import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pysurvstat as ps

VETERAN = "Surv(time, status) ~ "


@pytest.mark.parametrize(
    ("family", "right", "options"),
    [
        (ps.CoxKP, "karno + celltype + strata(trt)", {"weights": "age"}),
        (ps.CoxPH, "ns(karno, 3) + scale(age)", {"l2": 5}),
        (ps.AFT, "karno + offset(age / 100)", {"subset": "age > 40"}),
        (ps.MTLR, "karno + celltype", {}),
        (ps.CoxNet, ".", {}),
        (ps.RandomSurvivalForest, ".", {"n_trees": 20}),
        (ps.KaplanMeier, "celltype", {}),
        (ps.PartialSIR, "karno + age + strata(trt)", {}),
        (ps.CoxPH, ".", {"steps": [ps.Standardize(), ps.SelectUnivariate(k=2)]}),
    ],
)
def test_scores_equal_a_loop_written_by_hand(veteran, family, right, options):
    model = family.from_formula(VETERAN + right, veteran, **options)
    cv, y = ps.cross_validate(model, folds=3), model.y
    fold = cv.folds[1].to_numpy()
    tau = veteran.time[fold > 0].quantile(0.9)
    for k in (1, 2, 3):
        train, test = (fold != k) & (fold > 0), fold == k
        res = family.from_formula(VETERAN + right, veteran[train], **options).fit()
        curves = res.predict_survival(veteran[test])
        expected = [
            ps.metrics.concordance(y[test], -curves.rmst(tau)),
            ps.metrics.mae_margin(y[test], curves, train=y[train]),
            ps.metrics.integrated_brier(y[test], curves, tau),
        ]
        assert_allclose(cv.scores.loc[k], [score.estimate for score in expected], rtol=1e-7)
        assert_allclose(cv.curves[test].at([30, 200]), curves.at([30, 200]), atol=1e-7)
        assert_allclose(cv.curves.median()[test], curves.median(), rtol=1e-6)
    assert_array_equal(cv.curves.missing, fold == 0)
    assert "±" in str(cv.summary())


def test_folds_are_stratified_and_repeated(lung):
    cv = ps.cross_validate(ps.CoxPH.from_formula("Surv(time, status) ~ age", lung), repeats=2)
    assert cv.scores.index.names == ["repeat", "fold"]
    assert (cv.folds[1] != cv.folds[2]).mean() > 0.6
    by_fold = lung.groupby(cv.folds[2])
    assert np.ptp(by_fold.size()) <= 1
    assert np.ptp(by_fold.status.apply(lambda status: (status == 2).sum())) <= 1
    assert np.ptp(by_fold.time.mean()) < 25


@pytest.fixture
def noise():
    rng = np.random.default_rng(11)
    data = pd.DataFrame(rng.normal(size=(100, 2000))).add_prefix("g")
    blocks = {"genes": list(data)}
    outcome = {"time": rng.exponential(size=100), "event": rng.uniform(size=100) < 0.7}
    return pd.concat([data, pd.DataFrame(outcome | {"arm": ["a", "b"] * 50})], axis=1), blocks


def leaky_looking(data, blocks, select):
    steps = [
        ps.Impute(),
        ps.Standardize(),
        select,
        ps.PartialSIR.spec(columns="genes", strata="arm"),
    ]
    return ps.CoxKP.from_formula("Surv(time, event) ~ arm + PSIR", data, blocks=blocks, steps=steps)


@pytest.mark.parametrize(
    "select", [ps.SelectUnivariate("genes", k=20), ps.SelectCoxNet("genes", penalty=0.15)]
)
def test_noise_scores_one_half(noise, select):
    model = leaky_looking(*noise, select)
    assert model.fit().concordance.estimate > 0.75
    # One sample of 70 events gives a C-index with a standard error of 0.04.
    assert abs(ps.cross_validate(model, repeats=3).scores.c_index.mean() - 0.5) < 0.08


@pytest.mark.parametrize("kind", ["steps", "tuned", "stack"])
def test_a_test_folds_outcomes_do_not_reach_its_predictions(noise, kind):
    (data, blocks), fold = noise, np.arange(100) // 2 % 4
    held, changed = fold == 0, data.copy()
    changed.loc[held, "time"], changed.loc[held, "event"] = 9 - data.time[held], ~data.event[held]

    def curves(table):
        model = leaky_looking(table, blocks, ps.SelectUnivariate("genes", k=8))
        if kind == "tuned":
            model = ps.tune(model, {"k": [3, 8], "l2": [1, 50]}, folds=3)
        if kind == "stack":
            grids = {
                "aft": {"l2": [9, 90]},
                "cox": {"l2": [9]},
                "mtlr": {},
                "forest": {"n_trees": [9]},
            }
            formula = "Surv(time, event) ~ " + " + ".join(blocks["genes"][:40])
            model = ps.SuperLearner.from_formula(
                formula, table, grids=grids, method="stack", folds=3
            )
        return ps.cross_validate(model, folds=fold, tau=1).curves.at([0.3, 1])

    before, after = curves(data), curves(changed)
    assert_array_equal(before[held], after[held])
    assert not np.allclose(before[~held], after[~held])


def test_held_out_covariates_do_not_reach_knots_or_means(lung):
    fold, changed = np.arange(228) % 3, lung.copy()
    changed.loc[0, ["age", "meal.cal"]] = 200, 90_000
    formula, options = "Surv(time, status) ~ ns(age, 3) + meal.cal", {"steps": [ps.Impute()]}
    found = [
        ps.cross_validate(ps.CoxPH.from_formula(formula, data, **options), fold).curves.at(300)
        for data in (lung, changed)
    ]
    assert_array_equal(found[0][3::3], found[1][3::3])


@pytest.mark.filterwarnings("ignore::pysurvstat.ConvergenceWarning")
@pytest.mark.parametrize("learned", ["", " + scale(z)"])
@pytest.mark.parametrize(
    "right",
    ["rare", "factor(code)", "relevel(factor(code), '9')", "I(rare == 'once')", "x + strata(rare)"],
)
def test_a_rare_level_does_not_abort(simulated, right, learned):
    d = simulated.assign(rare=["once"] + ["usual"] * 59, code=[9] + [1, 2] * 29 + [1])
    for family in (ps.CoxKP, ps.AFT if "strata" not in right else ps.CoxNet):
        cv = ps.cross_validate(family.from_formula(f"Surv(time, event) ~ {right}{learned}", d), 3)
        assert cv.failures.empty
        assert not cv.curves.missing.any()


def test_labels_are_checked_on_the_whole_table(simulated):
    simulated.loc[0, "g"] = "A"
    with pytest.raises(ps.DataError, match="letter case"):
        ps.cross_validate(ps.CoxPH.from_formula("Surv(time, event) ~ g", simulated))


def test_subjects_stay_together():
    heart, formula = ps.datasets.load("heart"), "Surv(start, stop, event) ~ age + transplant"
    model = ps.CoxPH.from_formula(formula, heart)
    with pytest.raises(ps.OptionError, match="groups="):
        ps.cross_validate(model)
    tuned = ps.tune(model, {"l2": [1, 9]}, metric="c_index")
    for own, groups in ((model.update(cluster="id"), None), (model, "id"), (tuned, heart.id)):
        with pytest.warns(ps.MetricWarning, match="needs right-censored"):
            cv = ps.cross_validate(own, groups=groups)
        assert (cv.folds[1].groupby(heart.id).nunique() == 1).all()
        assert cv.scores.c_index.notna().all()
    with pytest.raises(ps.OptionError, match="split the rows"):
        ps.cross_validate(model, np.arange(172) % 2, groups="id")


def test_a_failed_fold_and_an_undefined_score_are_reported(simulated):
    fold = np.where(simulated.event == 1, 1, 2 + np.arange(60) % 2)
    model = ps.CoxPH.from_formula("Surv(time, event) ~ x", simulated)
    with pytest.warns(ps.SurvivalWarning) as caught:
        cv = ps.cross_validate(model, fold, tau=3)
    assert "no events" in cv.failures[1]
    assert cv.scores.c_index.isna().all()
    assert cv.scores.ibs.notna().tolist() == [False, True, True]
    assert {warning.filename for warning in caught} == {__file__}
    assert "In 2 of 3 folds: The concordance is NaN" in " ".join(str(cv.summary()).split())
