"""Predicted survival curves, and the evaluators behind them."""

from pysurvstat.core.curves.curves import SurvivalCurves
from pysurvstat.core.curves.evaluator import Evaluator
from pysurvstat.core.curves.incidence import IncidenceCurves

__all__ = ["Evaluator", "IncidenceCurves", "SurvivalCurves"]
