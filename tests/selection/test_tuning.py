import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import pysurvstat as ps
from pysurvstat.core.curves.combined import mixture

FORMULA = "Surv(time, status) ~ ."


@pytest.mark.parametrize("metric", ["ibs", "c_index", "mae_margin"])
@pytest.mark.parametrize(
    ("family", "grid"),
    [
        (ps.CoxKP, {"l2": [300, 1, 30]}),
        (ps.AFT, {"l2": [1, 30], "dist": ["weibull", "lognormal"]}),
        (ps.MTLR, {"C1": [0.1, 10]}),
        (ps.CoxNet, {"penalty": [0.01, 0.2]}),
        (ps.RandomSurvivalForest, {"n_trees": [5, 20], "node_size": [5, 30]}),
    ],
)
def test_the_leaderboard_equals_separate_cross_validations(veteran, family, grid, metric):
    model = family.from_formula(FORMULA, veteran)
    res = ps.tune(model, grid, metric, folds=3, seed=4).fit()
    board = res.leaderboard
    for _, row in board.iterrows():
        alone = ps.cross_validate(model.update(**row[list(grid)]), 3, 4).scores[metric]
        assert_allclose([row[metric], row["sd"]], [alone.mean(), alone.std()], rtol=1e-5)
    assert board[metric].iloc[0] == (
        board[metric].max() if metric == "c_index" else board[metric].min()
    )
    refit = model.update(**res.best_options).fit()
    assert_allclose(res.predict_survival(veteran).at(100), refit.predict_survival(veteran).at(100))


@pytest.mark.parametrize("family", [ps.CoxPH, ps.AFT, ps.MTLR, ps.CoxNet, ps.RandomSurvivalForest])
def test_default_grids_beat_guessing(veteran, family):
    res = ps.tune(family.from_formula(FORMULA, veteran), metric="c_index").fit()
    assert res.leaderboard.c_index.iloc[0] > 0.68
    assert (res.leaderboard.error == "").all()


def test_sir_is_tuned_alone_or_as_a_step():
    data = ps.datasets.load("gse7390")
    genes, y = data.filter(like="X"), ps.Surv(data.time, data.event)
    step = ps.PartialSIR.spec(columns=list(genes), strata="er", pca=8)
    inside = ps.CoxKP.from_formula("Surv(time, event) ~ PSIR + strata(er)", data, steps=[step])
    alone = ps.tune(ps.PartialSIR(y, genes, strata=data.er, pca=8)).fit()
    res = ps.tune(inside).fit()
    assert sorted(set(alone.leaderboard.pca)) == [2, 4, 8, 12, 16]
    assert_allclose(res.leaderboard.ibs, alone.leaderboard.ibs)
    assert res.best_options["steps.0.pca"] == alone.best_options["pca"]


def test_a_failing_candidate_is_reported(veteran):
    model = ps.RandomSurvivalForest.from_formula(FORMULA, veteran, n_trees=5)
    with pytest.warns(ps.SurvivalWarning, match="1 of 2 candidates failed"):
        res = ps.tune(model, {"mtry": [99, 2]}).fit()
    assert res.leaderboard.mtry.tolist() == [2, 99]
    assert "mtry=99 is more than" in " ".join(str(res.summary()).split())
    with pytest.raises(ps.OptionError, match="mtry=99"):
        ps.tune(model, {"mtry": [99]}).fit()
    with pytest.raises(ps.OptionError, match="Did you mean 'node_size'"):
        ps.tune(model, {"nodesize": [3]})


def test_candidates_are_compared_on_the_same_rows(lung):
    model = ps.CoxPH.from_formula("Surv(time, status) ~ age + meal.cal", lung)
    res = ps.tune(model, {"steps": [[], [ps.Impute()]]}).fit()
    assert res.nobs == lung["meal.cal"].count()
    assert_allclose(*res.leaderboard.ibs)
    assert "dropped: 47" in str(res.summary())


def test_the_default_super_learner_copes_with_an_ordinary_table():
    data = ps.datasets.load("pbc").assign(time=lambda d: d.time.where(d.id > 2, 0))
    res = ps.SuperLearner.from_formula("Surv(time, status == 2) ~ . - id", data).fit()
    board = res.leaderboard
    assert (res.nobs, len(board), set(board.error)) == (418, 64, {""})
    assert set(board.learner) == {"aft", "cox", "mtlr", "forest"}
    assert set(board.features) == {"all", "selected"}
    assert not res.predict_survival(data).missing.any()
    assert "2 times of zero" in " ".join(str(res.summary()).split())


def test_feature_sets_choose_among_blocks(veteran):
    blocks = {"useful": ["karno", "celltype"], "weak": ["age", "diagtime", "prior"]}
    options = {"learners": {"cox": ps.CoxKP.spec()}, "grids": {"cox": {}}, "blocks": blocks}
    res = ps.SuperLearner.from_formula(
        "Surv(time, status) ~ useful + weak", veteran, **options
    ).fit()
    scores = res.leaderboard.set_index("features").ibs
    alone = ps.CoxKP.from_formula("Surv(time, status) ~ age + diagtime + prior", veteran)
    assert_allclose(scores["weak"], ps.cross_validate(alone).scores.ibs.mean())
    assert len(scores) == 6
    assert "weak" not in res.best_options["features"]


def test_stacking_minimises_the_out_of_fold_score(veteran):
    learners = {
        "aft": ps.AFT.spec(dist="lognormal"),
        "cox": ps.CoxKP.spec(),
        "forest": ps.RandomSurvivalForest.spec(n_trees=50),
    }
    options = {"grids": {name: {} for name in learners}, "feature_sets": {"all": []}, "folds": 3}
    model = ps.SuperLearner.from_formula(
        FORMULA, veteran, learners=learners, method="stack", **options
    )
    res = model.fit()
    runs = [ps.cross_validate(spec.from_formula(FORMULA, veteran), 3) for spec in learners.values()]
    tests = [runs[0].folds[1] == k for k in (1, 2, 3)]

    def score(weights):
        mixed = mixture([run.curves for run in runs], weights, 999)
        return np.mean(
            [ps.metrics.integrated_brier(model.y[t], mixed[t], res.tau).estimate for t in tests]
        )

    total = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = minimize(score, np.full(3, 1 / 3), bounds=[(0, 1)] * 3, constraints=total, tol=1e-12)
    weights = res.leaderboard.set_index("learner").weight[list(learners)].to_numpy()
    assert_allclose(weights, best.x, atol=1e-3)
    parts = [weight * fit.predict_survival(veteran).at([20, 200]) for weight, fit in res.members]
    assert len(parts) > 1
    assert_allclose(res.predict_survival(veteran).at([20, 200]), sum(parts))


def test_clusters_reach_every_learner():
    data = ps.datasets.load("retinopathy")
    grids = {"aft": {}, "cox": {}, "mtlr": {}, "forest": {"n_trees": [9]}}
    model = ps.SuperLearner.from_formula(
        "Surv(futime, status) ~ trt + risk + cluster(id)", data, grids=grids
    )
    assert set(model.fit().leaderboard.error) == {""}
    assert (ps.cross_validate(model, 2).folds[1].groupby(data.id).nunique() == 1).all()
