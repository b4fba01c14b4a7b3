"""Every figure that docs/examples/breast_cancer.py prints."""

import runpy
from typing import Any

from validation.case import Case, Feature
from validation.pages import DOCS


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    return runpy.run_path(str(DOCS / "examples" / "breast_cancer.py"))["out"]


CASES = [Case("rotterdam", "the whole study")]
FEATURE = Feature("breast_cancer", "The breast cancer study", "`breast_cancer.R`", CASES, compute)
