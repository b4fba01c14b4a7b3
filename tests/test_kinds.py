"""Each kind of hard case or untidy data, in every family of model."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pysurvstat as ps

FAMILIES = {
    "cox": ps.CoxKP.spec(),
    "aft": ps.AFT.spec(),
    "fine_gray": ps.FineGray.spec(cause=1),
    "mtlr": ps.MTLR.spec(),
    "forest": ps.RandomSurvivalForest.spec(n_trees=5, node_size=5),
    "coxnet": ps.CoxNet.spec(penalty=0.01),
    "sir": ps.SIR.spec(),
}
pytestmark = pytest.mark.parametrize("family", FAMILIES)


@pytest.fixture
def data(simulated):
    return simulated[["time", "event", "x", "k", "g"]].assign(x=np.round(simulated.x * 8) / 8)


def fit(family, data, terms="x + k + g"):
    causes = ', type="mstate"' * (family == "fine_gray")
    return FAMILIES[family].from_formula(f"Surv(time, event{causes}) ~ {terms}", data).fit()


def curves(res, new):
    predict = getattr(res, "predict_incidence", None) or res.predict_survival
    return predict(new).at([2.5, 7.5]).to_numpy()


SAME = {
    "nullable": lambda d: d.convert_dtypes(),
    "arrow dtypes": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "small numbers": lambda d: d.astype({"x": "float32", "k": "uint8", "time": "int16"}),
    "objects": lambda d: d.astype(object),
    "categorical": lambda d: d.astype({"g": "category"}),
    "duplicate index": lambda d: d.set_axis([7] * len(d)),
    "multi-level index": lambda d: d.set_index(["k", "g"], drop=False),
    "empty rows": lambda d: d.reindex(range(-2, len(d) + 2)),
    "durations": lambda d: d.assign(time=pd.to_timedelta(d.time, "D")),
    "nearly tied times": lambda d: d.assign(time=d.time * (1 + 1e-15 * (d.k % 2))),
    "other columns": lambda d: d.iloc[:, ::-1].assign(größe=np.nan),
    "polars": lambda d: pl.DataFrame(d.to_dict("list")),
    "arrow": pa.Table.from_pandas,
}


@pytest.mark.parametrize("change", SAME)
def test_other_forms_of_the_data_give_the_same_answer(family, data, change):
    given = SAME[change](data)
    before = given.copy(deep=True) if isinstance(given, pd.DataFrame) else given
    found = curves(fit(family, given), data[["g", "k", "x"]])
    np.testing.assert_allclose(found, curves(fit(family, data), data), atol=1e-9)
    assert given.equals(before)


REFUSED = {
    "decimal commas": (lambda d: d.assign(x=d.x.astype(str).str.replace(".", ",")), "x.*text"),
    "a mark among numbers": (
        lambda d: d.assign(x=d.x.astype(object).mask(d.k == 1, "<0.1")),
        "<0.1",
    ),
    "letter case": (lambda d: d.assign(g=d.g.mask(d.k == 1, "A ")), "g.*differ"),
    "dates": (lambda d: d.assign(time=pd.to_datetime(d.time, unit="D")), "time.*date"),
    "infinite covariate": (lambda d: d.assign(x=d.x.mask(d.k == 1, np.inf)), "x.*infinite"),
    "infinite time": (lambda d: d.assign(time=d.time.mask(d.k == 1, np.inf)), "time.*infinite"),
    "negative time": (lambda d: d.assign(time=d.time - 2), "negative"),
    "status in words": (lambda d: d.assign(event=np.where(d.event, "Dead", "Alive")), "event"),
    "no events": (lambda d: d.assign(event=0), "no events"),
    "no rows": (lambda d: d[:0], "[Nn]o rows"),
    "misspelt column": (lambda d: d.rename(columns={"event": "events"}), "'events'"),
}


@pytest.mark.parametrize("change", REFUSED)
def test_doubtful_data_are_refused_with_the_cause(family, data, change):
    spoil, message = REFUSED[change]
    with pytest.raises(ps.SurvivalError, match=message):
        fit(family, spoil(data))


def test_an_identifier_is_not_swept_in(family, data):
    with pytest.raises(ps.DataError, match="patient_id"):
        fit(family, data.assign(patient_id=range(len(data))), ".")


def test_a_level_without_rows_changes_nothing_and_is_unseen_later(family, data):
    res = fit(family, data.assign(g=pd.Categorical(data.g, [*"abcd"])))
    if family != "forest":
        np.testing.assert_allclose(curves(res, data), curves(fit(family, data), data), atol=1e-7)
    with pytest.raises(ps.DataError, match="unseen"):
        curves(res, data.assign(g="d"))


def test_constant_and_collinear_columns_give_proper_curves(family, data):
    data = data.assign(one=0.1, double=2 * data.x + 1)
    found = curves(fit(family, data, "x + one + k + double"), data)
    assert ((found >= 0) & (found <= 1)).all()
    if family in ("cox", "aft", "fine_gray", "sir"):
        np.testing.assert_allclose(found, curves(fit(family, data, "x + k"), data), atol=1e-7)


def test_separation_is_reported_or_held_finite(family, data):
    data = data.assign(spared=(data.event == 0) & (data.k > 2))
    if family in ("cox", "aft", "fine_gray"):
        with pytest.warns(ps.ConvergenceWarning, match="spared"):
            res = fit(family, data, "x + spared")
        assert "spared" in res.problems()[0]
        assert "infinite" in str(res.summary())
    else:
        assert np.isfinite(curves(fit(family, data, "x + spared"), data)).all()
