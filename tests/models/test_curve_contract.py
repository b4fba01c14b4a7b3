"""What every model's curves promise."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pysurvstat as ps
from pysurvstat.core.curves import curves as module

RIGHT = "karno + age + celltype"
MODELS = {
    "KaplanMeier": (ps.KaplanMeier, "celltype", {}),
    "CoxPH": (ps.CoxPH, RIGHT, {}),
    "CoxKP": (ps.CoxKP, RIGHT + " + strata(trt)", {}),
    "CoxNet": (ps.CoxNet, RIGHT + " + strata(trt)", {}),
    **{dist: (ps.AFT, RIGHT, {"dist": dist}) for dist in ("weibull", "exponential", "lognormal")},
    "loglogistic": (ps.AFT, RIGHT + " + strata(trt)", {"dist": "loglogistic"}),
    **{dist: (ps.AFT, RIGHT, {"dist": dist}) for dist in ("gaussian", "logistic")},
    "MTLR": (ps.MTLR, RIGHT, {"C1": 0.01}),
    "forest": (ps.RandomSurvivalForest, RIGHT, {"n_trees": 30}),
    "PartialSIR": (ps.PartialSIR, "karno + age + strata(celltype)", {}),
    "stack": (ps.SuperLearner, RIGHT, {"method": "stack", "feature_sets": {"all": []}}),
    "one tree": (ps.RandomSurvivalForest, RIGHT, {"n_trees": 1, "node_size": 4}),
}
DATA = ps.datasets.load("veteran").query("time < 400 or status == 0")
NEW, TIMES = DATA[::3].rename(index="p{}".format), np.arange(0, 420, 0.5)


@pytest.fixture(scope="module", params=MODELS)
def res(request):
    family, right, options = MODELS[request.param]
    return family.from_formula(f"Surv(time, status) ~ {right}", DATA, **options).fit()


def answers(curves):
    parts = curves.at([10, 100]), curves.median(), curves.mean(), curves.rmst(200)
    return np.column_stack([*parts, curves.conditional(20).quantile(0.3)])


def test_curves_start_at_one_and_never_rise(res):
    curves = res.predict_survival(NEW)
    values = curves.at(TIMES)
    assert isinstance(curves, ps.SurvivalCurves)
    assert values.index.equals(NEW.index)
    # A Gaussian or logistic time can be negative, so its curve starts further back.
    on_time_itself = getattr(res.model.options, "dist", "") in ("gaussian", "logistic")
    assert_array_equal(curves.at([-1e6] if on_time_itself else [-1, 0]), 1)
    assert values.min().min() >= 0
    assert np.diff(values).max() <= 1e-15
    assert np.diff(curves.at(TIMES * 5, extrapolate=True)).max() <= 1e-15


def test_curves_are_continuous_from_the_right(res):
    curves = res.predict_survival(NEW)
    assert_allclose(curves.at(TIMES[1:] + 1e-9), curves.at(TIMES[1:]), atol=1e-8)


def test_the_median_is_where_the_curve_passes_one_half(res):
    curves = res.predict_survival(NEW)
    median = curves.median()
    reached = median.notna().to_numpy()
    assert reached.any()
    assert (curves[reached].at_each(median[reached] - 1e-6) >= 0.5 - 1e-12).all()
    assert (curves[reached].at_each(median[reached] + 1e-6) <= 0.5 + 1e-12).all()
    assert (curves[~reached].at(1e9) > 0.5).all().all()


def test_step_quantiles_follow_the_midpoint_rule(res):
    curves = res.predict_survival(NEW)
    if not curves.evaluator.stepped:
        assert_allclose(curves[:3].at_each(curves[:3].quantile(0.2)), 0.8)
        return
    for i in range(0, len(NEW), 5):
        values = curves[i].at(TIMES).to_numpy()[0]
        for level in np.unique(values[(values > max(values[-1], 1e-4)) & (values < 1)])[::3]:
            stretch = TIMES[np.abs(values - level) < 1e-9]
            assert curves[i].quantile(1 - level).item() == (stretch[0] + stretch[-1] + 0.5) / 2


def test_areas_equal_the_integral(res):
    curves, fine = res.predict_survival(NEW[:6]), np.arange(0.005, 450, 0.01)
    for extrapolate in (False, True):
        expected = curves.at(fine, extrapolate=extrapolate).sum(axis=1) * 0.01
        assert_allclose(curves.rmst(450, extrapolate=extrapolate), expected, rtol=1e-6)
    assert_allclose(curves.mean(), curves.rmst(1e30, extrapolate=True), rtol=1e-7)


def test_order_and_block_size_do_not_matter(res, monkeypatch):
    expected, order = (
        answers(res.predict_survival(NEW)),
        np.random.default_rng(0).permutation(len(NEW)),
    )
    assert_array_equal(answers(res.predict_survival(NEW.iloc[order])), expected[order])
    monkeypatch.setattr(module, "BLOCK_CELLS", 1)
    assert_allclose(answers(res.predict_survival(NEW)), expected, rtol=1e-14)


def test_no_rows_one_row_and_a_missing_row(res):
    assert res.predict_survival(NEW[:0]).at([1, 2]).shape == (0, 2)
    assert_allclose(
        answers(res.predict_survival(NEW.iloc[4])), answers(res.predict_survival(NEW))[4:5]
    )
    gappy = res.predict_survival(NEW.assign(celltype=NEW.celltype.where(NEW.index != NEW.index[3])))
    assert gappy.missing.sum() == (
        not isinstance(res.model, ps.RandomSurvivalForest | ps.SuperLearner)
    )


def test_results_summarise_and_pickle(res):
    copy = pickle.loads(pickle.dumps(res))
    assert f"{len(DATA)}" in str(res.summary())
    assert copy.summary().as_html() == res.summary().as_html()
    assert_array_equal(answers(copy.predict_survival(NEW)), answers(res.predict_survival(NEW)))
