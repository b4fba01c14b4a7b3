"""Steps, cross-validation, tuning, the super learner and validation."""

from pysurvstat.selection.bootstrap import optimism
from pysurvstat.selection.cross_validation import CrossValidation, cross_validate
from pysurvstat.selection.preparing import Impute, Standardize
from pysurvstat.selection.results import SelectionResults
from pysurvstat.selection.selecting import SelectCoxNet, SelectUnivariate
from pysurvstat.selection.super_learner import SuperLearner
from pysurvstat.selection.tuning import tune
from pysurvstat.selection.validating import validate

__all__ = [
    "CrossValidation",
    "Impute",
    "SelectCoxNet",
    "SelectUnivariate",
    "SelectionResults",
    "Standardize",
    "SuperLearner",
    "cross_validate",
    "optimism",
    "tune",
    "validate",
]
