"""Lasso and elastic-net Cox regression."""

from pysurvstat.models.coxnet.model import CoxNet
from pysurvstat.models.coxnet.results import CoxNetResults

__all__ = ["CoxNet", "CoxNetResults"]
