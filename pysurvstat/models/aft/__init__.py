"""Accelerated failure time regression."""

from pysurvstat.models.aft.model import AFT
from pysurvstat.models.aft.results import AFTResults

__all__ = ["AFT", "AFTResults"]
