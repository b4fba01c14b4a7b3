import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import pysurvstat as ps


@pytest.mark.parametrize(
    "status",
    [
        [0, 1, 1],
        [1, 2, 2],
        [False, True, True],
        pd.Categorical([1, 2, 2]),
        pd.array([0, 1, 1], "Int8"),
    ],
)
def test_status_codings(status):
    assert_array_equal(ps.Surv([1, 2, 3], status).event, [False, True, True])


def test_status_is_decoded_before_any_split():
    y = ps.Surv([1, 2, 3], [1, 1, 2])
    assert not y[:2].event.any()
    assert y.event_label == "time2 = 2"


def test_interval_forms_agree():
    y = ps.Surv([np.nan, 0, 2, 3, 4, np.nan], [5, 6, 2, np.inf, 7, np.nan], type="interval2")
    coded = ps.Surv(
        [5, 6, 2, 3, 4, 1], [0, 0, 0, 0, 7, 1], [2, 2, 1, 0, 3, np.nan], type="interval"
    )
    for found in (y, coded):
        assert_array_equal(found.time[:5], [-np.inf, -np.inf, 2, 3, 4])
        assert_array_equal(found.upper[:5], [5, 6, 2, np.inf, 7])
        assert_array_equal(found.missing, [0, 0, 0, 0, 0, 1])


def test_causes_are_never_read_by_the_one_two_rule():
    y = ps.Surv([1, 2, 3], [1, 2, 2], type="mstate")
    assert (y.causes, y.cause.tolist()) == ((1, 2), [1, 2, 2])
    y = ps.Surv([1, 2, 3], ["relapse", "none", "death"], type="mstate", censored="none")
    assert (y.causes, y.cause.tolist()) == (("death", "relapse"), [2, 0, 1])


@pytest.mark.parametrize(
    ("left", "shown"),
    [
        ("a", "Surv([1, 2])"),
        ("a, s == 'Dead'", "Surv([1, 2+])"),
        ("time = a, event = s != 'Alive'", "Surv([1, 2+])"),
        ("0, b / 2, a == 2", "Surv([(0, 1.5+], (0, 2]])"),
        ("a, a == 2, type = 'left'", "Surv([1-, 2])"),
        ("a, b, type = 'interval2'", "Surv([(1, 3], (2, 4]])"),
        ("a, s, type = 'mstate', censored = 'Alive'", "Surv([1:Dead, 2+])"),
    ],
)
def test_every_form_in_a_formula(left, shown):
    data = {"a": [1, 2], "b": [3, 4], "s": ["Dead", "Alive"]}
    assert repr(ps.CoxPH.from_formula(f"Surv({left}) ~ 1", data).y) == shown


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([1, 2, 3], [0, 1, 2]), "invalid status value in row 2"),
        (([1, 2], [0.5, 1]), "invalid status value in row 0"),
        (([1, 2], pd.Series(["Alive", "Dead"], name="status")), 'status == "Dead"'),
        (([1, np.inf], [1, 0]), "infinite in row 1"),
        ((["1,5", "2"], [1, 0]), "must be numeric.*'1,5'"),
        (([2, 1], [1, 2], [0, 1]), "before .* in row 0"),
        (([1, 1], [1, 2], [1, 1]), "length zero"),
        (([1, 2, 3], [1, 0]), "3 rows but"),
        ((pd.Series([1, 2]), pd.Series([1, 0], index=[1, 0])), "indexes"),
        ((pd.to_datetime(["2020-01-01"]), [1]), "dates"),
    ],
)
def test_impossible_values_are_refused(columns, message):
    with pytest.raises(ps.DataError, match=message):
        ps.Surv(*columns)


def test_negative_times_need_start_stop_form():
    with pytest.raises(ps.DataError, match="negative in row 0"):
        ps.KaplanMeier(ps.Surv([-1, 2], [1, 1])).fit()
    res = ps.KaplanMeier(ps.Surv([-3, -3], [-1, 2], [1, 1])).fit()
    assert res.summary_frame()["survival"].tolist() == [0.5, 0]


def test_a_model_names_the_kind_of_response_that_it_needs():
    with pytest.raises(ps.DataError, match="CoxPH needs right-censored .* not left-censored"):
        ps.CoxPH(ps.Surv([1, 2], [1, 0], type="left")).fit()
