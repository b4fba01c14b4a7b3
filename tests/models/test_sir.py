from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

import pysurvstat as ps
from pysurvstat.core.folds import make_folds


@pytest.fixture
def study():
    data = ps.datasets.load("gse7390")
    return data, ps.Surv(data.time, data.event), data.filter(like="X")


def by_definition(X, data, h):
    """Li's algorithm, a loop at a time."""
    M, V = np.zeros((2, X.shape[1], X.shape[1]))
    for _, group in data.groupby("er", observed=True):
        share, own = len(group) / len(data), X[group.index]
        V += share * np.cov(own.T, ddof=0)
        for _, cell in group.groupby("event"):
            cuts = np.quantile(cell.time, np.arange(1, h) / h)
            for _, part in cell.groupby((cell.time.to_numpy()[:, None] > cuts).sum(axis=1)):
                gap = X[part.index].mean(axis=0) - own.mean(axis=0)
                M += share * len(part) / len(group) * np.outer(gap, gap)
    values, vectors = linalg.eigh(M, V)
    return values[::-1], vectors[:, -1] / np.linalg.norm(vectors[:, -1])


@pytest.mark.parametrize("rows", [198, 70], ids=["tall", "wide"])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("h", [1, 2, 3])
def test_partial_sir_with_pca_follows_the_definition(study, rows, scale, h):
    data, y, X = (part[:rows] for part in study)
    res = ps.PartialSIR(y, X, strata=data.er, pca=8, scale=scale, slices=h).fit()
    centred = ((X - X.mean()) / (X.std() if scale else 1)).to_numpy()
    components = centred @ np.linalg.svd(centred)[2][:8].T
    values, direction = by_definition(components, data, h)
    scores, expected = res.transform(X)["PSIR"], components @ direction
    assert_allclose(res.eigenvalues, values, atol=1e-11)
    assert_allclose(scores, expected * np.sign(scores @ expected), atol=1e-9)
    assert_allclose(scores, (X - X.mean()) @ res.loadings["PSIR"], atol=1e-11)
    assert_allclose(np.linalg.norm(res.directions, axis=0), 1)


@pytest.mark.parametrize("flip", [1, -1])
def test_a_higher_score_means_a_higher_risk(study, flip):
    data, y, X = study
    scores = ps.PartialSIR(y, flip * X, strata=data.er, pca=10).fit().transform()
    for name in scores:
        assert ps.CoxPH(y, scores[name], strata=data.er).fit().params.item() > 0


def test_one_group_is_plain_sir_and_a_formula_names_the_group(study):
    data, y, X = study
    plain = ps.SIR(y, X, pca=5).fit()
    assert_allclose(ps.PartialSIR(y, X, strata=np.ones(198), pca=5).fit().loadings, plain.loadings)
    formula = f"Surv(time, event) ~ {' + '.join(X)} + strata(er)"
    named = ps.PartialSIR.from_formula(formula, data, pca=5).fit()
    assert_allclose(
        named.transform(X), ps.PartialSIR(y, X, strata=data.er, pca=5).fit().transform()
    )
    assert "Partial sliced" in str(named.summary())


def test_a_step_equals_the_same_work_by_hand(study):
    data, y, X = study
    step = ps.PartialSIR.spec(columns="genes", strata="er", pca=10, name="score")
    options = {"blocks": {"genes": list(X)}, "steps": [step], "subset": data.index < 150}
    res = ps.CoxKP.from_formula(
        "Surv(time, event) ~ . - grade", data.fillna({"grade": "intermediate"}), **options
    ).fit()
    sir = ps.PartialSIR(y[:150], X[:150], strata=data.er[:150], pca=10).fit()
    scored = data.assign(score=sir.transform(X)["PSIR"])
    expected = ps.CoxKP.from_formula(
        "Surv(time, event) ~ age + er + size + score", scored[:150]
    ).fit()
    table = res.summary_frame()
    assert table.pop("pvalue_valid").tolist() == [True, True, True, False]
    pd.testing.assert_frame_equal(table, expected.summary_frame())
    new = data[150:].drop(columns=["time", "event"])
    assert_allclose(
        res.predict_survival(new).at(2000), expected.predict_survival(scored[150:]).at(2000)
    )
    assert res.fitted_terms == ["score"]
    assert "no valid test" in " ".join(str(res.summary()).split())


def test_a_lone_outlier_cannot_take_over_the_default_direction():
    rng = np.random.default_rng(3)
    X, group = rng.normal(size=(200, 5)), np.repeat([0, 1], 100)
    time, event = (
        rng.exponential(np.exp(-X[:, 0])),
        np.r_[rng.uniform(size=100) < 0.7, [True] * 100],
    )
    event[-1], X[-1, 4] = False, 40
    model = ps.PartialSIR(ps.Surv(time, event), X, strata=group)
    assert model.fit().directions["PSIR"].abs().idxmax() == "x1"
    assert model.update(slices=2).fit().directions["PSIR"].abs().idxmax() == "x5"


def test_aliased_columns_get_no_weight(study):
    _, y, X = study
    few = X.iloc[:, :4]
    res = ps.SIR(y, few.assign(copy=few.iloc[:, 0], one=1.0)).fit()
    assert_allclose(res.loadings, np.vstack([ps.SIR(y, few).fit().loadings, np.zeros((2, 3))]))


def test_what_cannot_be_fitted_is_explained(study):
    data, y, X = study
    with pytest.raises(ps.DataError, match="Set pca="):
        ps.SIR(y[:60], X[:60]).fit()
    with pytest.raises(ps.DataError, match="have 76 components"):
        ps.SIR(y, X, pca=90).fit()
    with pytest.raises(ps.OptionError, match="needs groups"):
        ps.PartialSIR(y, X).fit()
    with pytest.raises(ps.FormulaError, match="does not take strata"):
        ps.SIR.from_formula("Surv(time, event) ~ age + strata(er)", data).fit()
    with pytest.raises(ps.DataError, match="only one slice"):
        ps.SIR(ps.Surv(data.time), X, slices=1).fit()


def test_the_permutation_test_equals_refitting_by_hand():
    # With two groups of four rows, all 36 ways to fill the slices can be listed.
    rng = np.random.default_rng(2)
    X, group, y = (
        rng.normal(size=(8, 2)),
        np.repeat([0, 1], 4),
        ps.Surv(range(1, 9), [0, 0, 1, 1] * 2),
    )
    res = ps.PartialSIR(y, X, strata=group, slices=1).fit()
    splits = [[*pair, *(set(range(4)) - set(pair))] for pair in combinations(range(4), 2)]
    orders = [[*a, *np.add(b, 4)] for a in splits for b in splits]
    leading = [ps.PartialSIR(y, X[o], strata=group, slices=1).fit().eigenvalues[1] for o in orders]
    exact = np.mean(np.array(leading) >= res.eigenvalues[1] - 1e-12)
    found = res.permutation_test(20_000)
    assert found.statistic == pytest.approx(res.eigenvalues[1])
    assert abs(found.pvalue - exact) < 4 * np.sqrt(exact * (1 - exact) / 20_000)
    assert "Permutation test: p" in " ".join(str(res.summary()).split())


def test_cross_fitted_scores_never_see_their_own_outcome(study):
    data, y, X = study
    res = ps.PartialSIR(y, X, strata=data.er, pca=5).fit()
    test = make_folds(y, 5, np.random.default_rng(0)) == 2
    alone = res.model.update(~test).fit()
    expected = alone.transform(X[test])["PSIR"] / alone.transform()["PSIR"].std()
    assert_allclose(res.cross_fitted()[test], expected)
