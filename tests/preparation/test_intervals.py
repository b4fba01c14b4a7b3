import numpy as np
import pandas as pd
import pytest

import pysurvstat as ps

PEOPLE = pd.DataFrame({"id": ["a", "b"], "t": [10, 6], "died": [1, 0], "dose": [1, 2]})


def build(**options):
    return ps.build_intervals("Surv(t, died)", PEOPLE, id="id", **options)


def test_measurements_are_carried_forward_from_just_after_their_time():
    long = {"id": list("aaaab"), "time": [7, 3, 5, 10, 0], "dose": [5, 4, np.nan, 9, 3]}
    found = build(measurements=long)[["id", "start", "stop", "event", "dose"]]
    assert found.to_numpy().tolist() == [
        ["a", 0, 3, 0, 1],
        ["a", 3, 5, 0, 4],
        ["a", 5, 7, 0, 4],
        ["a", 7, 10, 1, 5],
        ["b", 0, 6, 0, 3],
    ]


def test_a_switch_at_the_end_makes_no_empty_interval_and_is_not_seen():
    found = build(switches={"on": [10 - 1e-12, 0]})
    assert found[["start", "stop", "on"]].to_numpy().tolist() == [[0, 10, 0], [0, 6, 1]]


def test_repeated_events_end_their_intervals():
    found = build(events={"fall": {"id": list("aab"), "time": [2, 10, 8]}})
    assert found[["stop", "fall"]].to_numpy().tolist() == [[2, 1], [10, 1], [6, 0]]


@pytest.mark.parametrize(
    ("long", "message"),
    [
        ({"id": ["c"], "time": [1], "x": [1]}, "not in the baseline"),
        ({"id": ["a", "a"], "time": [1, 1], "x": [1, 2]}, "two values"),
        ({"id": ["a"], "time": [np.nan], "x": [1]}, "time is missing"),
    ],
)
def test_ambiguous_measurements_are_refused(long, message):
    with pytest.raises(ps.DataError, match=message):
        build(measurements=long)


def test_the_check_names_each_problem():
    rows = {"id": [1, 1, 1, 2, 2, 3], "start": [0, 4, 9, 0, 2, 0], "stop": [5, 8, 12, 2, 2, None]}
    found = ps.check_intervals(rows, id="id")["problem"].to_dict()
    assert found == {1: "overlap", 2: "gap", 4: "not positive", 5: "missing"}


def test_splitting_changes_no_fit(lung):
    split = ps.split_follow_up("Surv(time, status)", lung, [11, 180, 365])
    whole = ps.CoxPH.from_formula("Surv(time, status) ~ age + sex", lung).fit()
    parts = ps.CoxPH.from_formula("Surv(start, stop, event) ~ age + sex", split).fit()
    np.testing.assert_allclose(parts.summary_frame(), whole.summary_frame(), rtol=1e-8)
