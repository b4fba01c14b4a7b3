"""However a table is stored, it gives the answer of the plain one."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps

FORMULA = "Surv(time, event) ~ x + k + g + flag"
FORMS = {
    "nullable": lambda d: d.convert_dtypes(),
    "arrow dtypes": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda d: d.astype(object),
    "decimals": lambda d: d.assign(time=d.time.map(Decimal)),
    "small": lambda d: d.astype({"k": "uint8", "event": bool, "time": "float32"}),
    "categorical": lambda d: d.astype({"g": "category", "event": "category"}),
    "timedelta": lambda d: d.assign(time=pd.to_timedelta(d.time, "D")),
    "arrow duration": lambda d: d.assign(
        time=pd.to_timedelta(d.time, "D").astype("duration[s][pyarrow]")
    ),
    "blank text": lambda d: d.fillna({"g": " "}),
    "shuffled": lambda d: d.sample(frac=1, random_state=0),
    "multi-index": lambda d: d.set_index(["w", "z"]),
    "empty rows": lambda d: d.reindex(range(-3, 70)),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "dict": lambda d: d.to_dict("list"),
}


@pytest.fixture
def clean(simulated):
    simulated.loc[4, "x"], simulated.loc[6, "g"] = np.nan, None
    return simulated.assign(flag=simulated.z > 0)


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_table(clean, form):
    used = clean.dropna()
    X = np.column_stack([used.x, used.k, used.g == "b", used.g == "c", used.flag])
    expected = ps.CoxPH(ps.Surv(used.time.to_numpy(), used.event.to_numpy()), X).fit()
    data = FORMS[form](clean)
    res = ps.CoxPH.from_formula(FORMULA, data).fit()
    assert list(res.params.index) == ["x", "k", "g[T.b]", "g[T.c]", "flag[T.True]"]
    assert_allclose(res.params, expected.params, rtol=1e-10)
    for new in (data, clean):
        found = res.predict_survival(new).at(4).dropna()
        assert_allclose(np.sort(found, axis=0), np.sort(expected.predict_survival().at(4), axis=0))


def test_polars_columns_as_arrays(clean):
    frame = pl.from_pandas(clean)
    y = ps.Surv(frame["time"], frame["event"])
    res = ps.CoxPH(y, frame.select("x", "k"), strata=frame["g"]).fit()
    expected = ps.CoxPH.from_formula("Surv(time, event) ~ x + k + strata(g)", clean).fit()
    assert_allclose(res.params, expected.params)


def test_the_table_is_not_modified_and_later_changes_do_not_reach_the_fit(clean):
    before = clean.copy()
    res = ps.CoxKP.from_formula(FORMULA, clean, weights="w").fit()
    pd.testing.assert_frame_equal(clean, before)
    clean.loc[:, ["x", "time", "w"]] = 1.0
    again = ps.CoxKP.from_formula(FORMULA, before, weights="w").fit()
    assert str(res.summary()) == str(again.summary())


def test_a_repeated_column_name_is_refused_only_if_used(simulated):
    doubled = pd.concat([simulated, simulated[["z"]]], axis=1)
    assert ps.CoxPH.from_formula("Surv(time, event) ~ x", doubled).fit().nobs == 60
    with pytest.raises(ps.DataError, match="more than one column named 'z'"):
        ps.CoxPH.from_formula("Surv(time, event) ~ z", doubled).fit()


def test_a_path_is_not_a_table():
    with pytest.raises(ps.DataError, match="not str"):
        ps.CoxPH.from_formula(FORMULA, "patients.csv")


def test_the_error_points_at_digits_that_are_not_plain():
    with pytest.raises(ps.DataError, match="such as '７２'\\. "):
        ps.Surv(["1", "10", "７２"])
