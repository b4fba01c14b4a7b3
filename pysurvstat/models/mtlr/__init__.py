"""Multi-task logistic regression."""

from pysurvstat.models.mtlr.model import MTLR
from pysurvstat.models.mtlr.results import MTLRResults

__all__ = ["MTLR", "MTLRResults"]
