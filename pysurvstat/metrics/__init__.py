"""Measures of how well predictions fit outcomes. They work on any library's predictions."""

from pysurvstat.metrics.discrimination import Concordance, concordance
from pysurvstat.metrics.time_roc import auc, roc

__all__ = ["Concordance", "auc", "concordance", "roc"]
