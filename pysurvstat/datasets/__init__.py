"""Small public data sets, each with its credit."""

import tomllib
from functools import cache
from importlib import resources
from typing import Any

import pandas as pd

from pysurvstat.core import checks

__all__ = ["describe", "load", "names"]


@cache
def _catalog() -> dict[str, Any]:
    return tomllib.loads((resources.files(__name__) / "catalog.toml").read_text("utf-8"))


def _entry(name: str) -> dict[str, Any]:
    checks.choice("name", name, _catalog())
    return _catalog()[name]


def names() -> list[str]:
    """The data sets that `load` knows."""
    return list(_catalog())


def describe(name: str) -> str:
    """What a data set holds, and whom to credit."""
    entry = _entry(name)
    return f"{entry['about']}\nStudy: {entry['study']}\nCopy: {entry['copy']}"


def load(name: str) -> pd.DataFrame:
    """A data set as a new DataFrame. R's factors are Categoricals, with R's order of levels.

    Examples
    --------
    >>> load("lung").shape
    (228, 10)
    """
    levels = _entry(name).get("levels", {})
    dtypes = {column: pd.CategoricalDtype(own) for column, own in levels.items()}
    with (resources.files(__name__) / "data" / f"{name}.csv.gz").open("rb") as file:
        return pd.read_csv(file, compression="gzip", dtype=dtypes)
