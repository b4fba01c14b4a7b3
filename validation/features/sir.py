"""Sliced inverse regression, on the slices that the reference used."""

from typing import Any

import numpy as np

import pysurvstat as ps
from validation.case import Case, Feature

CASES = [
    Case("pbc_logs", "Surv(time, event) ~ . - group"),
    Case("pbc_logs", "Surv(time, event) ~ . - group + strata(group)"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    family = ps.PartialSIR if "strata" in case.formula else ps.SIR
    res = family.from_formula(case.formula, case.data, slices=given["labels"]).fit()
    directions = res.directions.to_numpy().T[:4]
    largest = directions[np.arange(4), np.abs(directions).argmax(axis=1)]
    tests = res.dimension_tests.iloc[:4]
    return {
        "eigenvalues": res.eigenvalues,
        "directions": directions * np.sign(largest)[:, None],
        **{name: tests[name] for name in tests},
    }


FEATURE = Feature("sir", "SIR and partial SIR", "`dr`; Li's algorithm", CASES, compute)
