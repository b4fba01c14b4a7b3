import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pysurvstat as ps
from pysurvstat.selection.sklearn import SurvivalEstimator, scorer, structured


@pytest.mark.parametrize("metric", ["c_index", "ibs", "mae_margin"])
def test_a_grid_search_equals_our_own_cross_validation(veteran, metric):
    X, y, fold = (
        veteran[["karno", "age"]],
        ps.Surv(veteran.time, veteran.status),
        np.arange(137) % 3,
    )
    pipeline = make_pipeline(StandardScaler(), SurvivalEstimator(ps.AFT.spec(dist="lognormal")))
    search = GridSearchCV(
        pipeline,
        {"survivalestimator__l2": [1, 500]},
        scoring=scorer(metric, tau=200),
        cv=PredefinedSplit(fold),
    ).fit(X, structured(y))
    runs = [
        ps.cross_validate(ps.AFT(y, X, dist="lognormal", l2=l2), fold, tau=200) for l2 in (1, 500)
    ]
    expected = [run.scores[metric].mean() * (1 if metric == "c_index" else -1) for run in runs]
    assert_allclose(search.cv_results_["mean_test_score"], expected)
    assert np.isfinite(scorer(metric)(search, X, y))


def test_scikit_survival_arrays_and_risk_direction(veteran):
    y = np.array(
        list(zip(veteran.status == 1, veteran.time)), dtype=[("Status", "?"), ("Days", "<f8")]
    )
    estimator = SurvivalEstimator(ps.CoxPH, ties="breslow").fit(veteran[["karno"]], y)
    low, high = estimator.predict({"karno": [90, 20]})
    assert low < high
    # R: concordance(Surv(time, status) ~ karno, veteran)
    assert estimator.score(veteran[["karno"]], y) == pytest.approx(0.7092799, abs=1e-7)
    with pytest.raises(ps.DataError, match="structured array"):
        estimator.fit(veteran[["karno"]], veteran.time)
