"""Cox's proportional-hazards regression."""

from pysurvstat.models.cox.model import CoxKP, CoxPH
from pysurvstat.models.cox.results import CoxResults

__all__ = ["CoxKP", "CoxPH", "CoxResults"]
