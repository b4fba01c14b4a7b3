"""Survival analysis in the style of statsmodels, with R's formulas and R's numbers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pysurvstat.core.collector import collector_paused
from pysurvstat.core.errors import (
    ConvergenceWarning,
    DataError,
    FileError,
    FormulaError,
    LimitError,
    MetricWarning,
    NotAvailableError,
    OptionError,
    SurvivalError,
    SurvivalWarning,
)

__version__ = "0.1.0"

# Each name is imported when it is first used, so that a script pays only for what it calls.
_MODULES = ("datasets", "metrics", "plots", "tables")
_HOMES = {
    "core.curves": "IncidenceCurves SurvivalCurves",
    "core.surv": "Surv",
    "models.aft": "AFT",
    "models.competing": "AalenJohansen CauseSpecificCox FineGray",
    "models.cox": "CoxKP CoxPH",
    "models.cox.screening": "univariate_cox",
    "models.coxnet": "CoxNet",
    "models.forest": "RandomSurvivalForest",
    "models.mtlr": "MTLR",
    "models.nonparametric": "KaplanMeier gray_test logrank pairwise_logrank",
    "models.reduction": "PartialSIR SIR",
    "preparation": "build_intervals check_intervals split_follow_up",
    "selection": "Impute SelectCoxNet SelectUnivariate Standardize SuperLearner "
    "cross_validate optimism tune validate",
    "storage": "load",
}
_HOME = {name: home for home, names in _HOMES.items() for name in names.split()}

if TYPE_CHECKING:
    from pysurvstat import datasets, metrics, plots, tables
    from pysurvstat.core.curves import IncidenceCurves, SurvivalCurves
    from pysurvstat.core.surv import Surv
    from pysurvstat.models.aft import AFT
    from pysurvstat.models.competing import AalenJohansen, CauseSpecificCox, FineGray
    from pysurvstat.models.cox import CoxKP, CoxPH
    from pysurvstat.models.cox.screening import univariate_cox
    from pysurvstat.models.coxnet import CoxNet
    from pysurvstat.models.forest import RandomSurvivalForest
    from pysurvstat.models.mtlr import MTLR
    from pysurvstat.models.nonparametric import KaplanMeier, gray_test, logrank, pairwise_logrank
    from pysurvstat.models.reduction import SIR, PartialSIR
    from pysurvstat.preparation import build_intervals, check_intervals, split_follow_up
    from pysurvstat.selection import (
        Impute,
        SelectCoxNet,
        SelectUnivariate,
        Standardize,
        SuperLearner,
        cross_validate,
        optimism,
        tune,
        validate,
    )
    from pysurvstat.storage import load

__all__ = [
    "AFT",
    "MTLR",
    "SIR",
    "AalenJohansen",
    "CauseSpecificCox",
    "ConvergenceWarning",
    "CoxKP",
    "CoxNet",
    "CoxPH",
    "DataError",
    "FileError",
    "FineGray",
    "FormulaError",
    "Impute",
    "IncidenceCurves",
    "KaplanMeier",
    "LimitError",
    "MetricWarning",
    "NotAvailableError",
    "OptionError",
    "PartialSIR",
    "RandomSurvivalForest",
    "SelectCoxNet",
    "SelectUnivariate",
    "Standardize",
    "SuperLearner",
    "Surv",
    "SurvivalCurves",
    "SurvivalError",
    "SurvivalWarning",
    "build_intervals",
    "check_intervals",
    "cross_validate",
    "datasets",
    "gray_test",
    "load",
    "logrank",
    "metrics",
    "optimism",
    "pairwise_logrank",
    "plots",
    "split_follow_up",
    "tables",
    "tune",
    "univariate_cox",
    "validate",
]


def __getattr__(name: str) -> Any:
    if name not in _HOME and name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with collector_paused():
        module = import_module(f"{__name__}.{_HOME.get(name, name)}")
    globals()[name] = module if name in _MODULES else getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
