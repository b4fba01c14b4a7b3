"""A case, a feature, and how far our answers are from R's."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from validation.data import load

REFERENCE = Path(__file__).parent / "reference"


class Case:
    """A data set, a formula and options, written so that both R and pysurvstat can run them."""

    def __init__(self, dataset: str, formula: str, **options: Any) -> None:
        self.dataset, self.formula, self.options = dataset, formula, options
        self.key = " | ".join([dataset, formula, *(f"{k}={v}" for k, v in options.items())])

    @property
    def data(self) -> pd.DataFrame:
        return load(self.dataset)


@dataclass(frozen=True)
class Feature:
    """`compute(case, given)` gives what ``run(case)`` in ``r/<name>.R`` gives.

    `given` holds inputs that the R script chose, such as the times at which to compare curves.
    """

    name: str
    title: str
    against: str
    cases: list[Case]
    compute: Callable[[Case, dict[str, Any]], dict[str, Any]]
    tolerance: float = 1e-7

    @cached_property
    def reference(self) -> dict[str, Any]:
        return json.loads((REFERENCE / f"{self.name}.json").read_text("utf-8"))

    def errors(self, case: Case) -> dict[str, float]:
        """The worst error in each quantity that R reports."""
        if case.key not in self.reference["cases"]:
            raise LookupError(f"No answer from R yet: python -m validation.regenerate {self.name}")
        expected = dict(self.reference["cases"][case.key])
        found = self.compute(case, expected.pop("given", {}))
        return {name: error_in(name, found[name], expected) for name in expected}


def error_in(name: str, found: Any, expected: dict[str, Any]) -> float:
    ours, theirs = np.asarray(found, float).ravel(), np.array(expected[name], float).ravel()
    if ours.shape != theirs.shape or (np.isnan(ours) != np.isnan(theirs)).any():
        return np.inf
    if name == "coef" and "se" in expected:
        size = np.fmax(np.abs(theirs), np.array(expected["se"], float))
    elif name == "se" or name.endswith("_se"):
        size = np.maximum(theirs, 1e-300)
    elif name.startswith("loglik"):
        size = np.ones(len(theirs))
    else:
        size = np.maximum(np.abs(theirs), 1)
    return float(np.nanmax(np.abs(ours - theirs) / size, initial=0))
