import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from pysurvstat.core.columns import to_factor
from pysurvstat.core.sorting import number_runs, order_within, search, search_within, sort_order

NUMBERS = st.lists(st.floats(allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0, -1.0]))


@given(NUMBERS)
def test_the_order_is_numpys_stable_one(values):
    values = np.array(values)
    order, ascending = sort_order(values)
    assert_array_equal(order, np.argsort(values, kind="stable"))
    assert_array_equal(ascending, np.sort(values))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("spread", [3000, 300_000, 30_000_000])
def test_numbers_that_differ_in_their_last_bits_alone_are_sorted(sign, spread):
    rng = np.random.default_rng(0)
    values = sign * (1 + rng.choice(rng.integers(spread, size=5000), 5000) * 2.0**-52)
    order, ascending = sort_order(values)
    assert_array_equal(order, np.argsort(values, kind="stable"))
    assert_array_equal(ascending, np.sort(values))


@given(st.lists(st.sampled_from([np.nan, -np.inf, -1.5, -0.0, 0.0, 2.0, 7.0, np.inf])))
def test_numbers_become_the_levels_that_pandas_gives(values):
    factor, expected = to_factor(np.array(values)), pd.Categorical(values)
    assert_array_equal(factor.codes, expected.codes)
    assert list(factor.levels) == list(expected.categories)
    part, expected = factor[::2].without_unused(), expected[::2].remove_unused_categories()
    assert_array_equal(part.codes, expected.codes)
    assert list(part.levels) == list(expected.categories)


@given(NUMBERS.filter(len), NUMBERS)
def test_search_is_numpys(values, targets):
    ascending = np.sort(values)
    found = search(ascending, np.array(targets))
    assert_array_equal(found, np.searchsorted(ascending, targets, side="right"))


def test_searches_and_orders_within_groups():
    rng = np.random.default_rng(1)
    parts = [np.sort(rng.integers(50, size=size) * 1.0) for size in (1, 300, 7, 64)]
    bounds, groups = np.cumsum([0, *map(len, parts)]), rng.integers(4, size=1000)
    targets = rng.integers(-1, 52, size=1000) * 1.0
    expected = [bounds[g] + (parts[g] <= t).sum() for g, t in zip(groups, targets)]
    assert_array_equal(search_within(np.concatenate(parts), bounds, groups, targets), expected)
    assert_array_equal(order_within(sort_order(targets)[0], groups), np.lexsort((targets, groups)))


def test_runs_end_at_gaps_above_the_tolerance():
    run, bounds = number_runs(np.array([1, 1, 1.4, 2, np.inf, np.inf]), 0.5)
    assert (run.tolist(), bounds.tolist()) == ([0, 0, 0, 1, 2, 2], [0, 3, 4, 6])
