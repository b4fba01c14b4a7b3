"""Predicted survival curves, and the evaluators behind them."""

from pysurvstat.core.curves.curves import SurvivalCurves
from pysurvstat.core.curves.evaluator import Evaluator

__all__ = ["Evaluator", "SurvivalCurves"]
