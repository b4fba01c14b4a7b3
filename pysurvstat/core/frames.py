"""Labelled results. pandas' general constructors can cost more than a small fit does."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from pysurvstat.core.types import Floats


@lru_cache(maxsize=64)
def _known_index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def name_index(names: Iterable[str]) -> pd.Index:
    """An index of these names. It is a copy, so changing it leaves other results as they are."""
    return _known_index(tuple(names)).copy(deep=True)


def row_numbers(n: int) -> pd.Index:
    return pd.RangeIndex.from_range(range(n))


def float_frame(columns: Mapping[str, Floats], index: pd.Index | None) -> pd.DataFrame:
    """A table of new floating-point columns."""
    values = np.array([*columns.values()], dtype=np.float64)
    return pd.DataFrame(values.T, index, name_index(columns), copy=False)
