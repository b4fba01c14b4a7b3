"""Competing risks."""

from pysurvstat.models.competing.aalen_johansen import AalenJohansen
from pysurvstat.models.competing.cause_specific import CauseSpecificCox
from pysurvstat.models.competing.fine_gray import FineGray

__all__ = ["AalenJohansen", "CauseSpecificCox", "FineGray"]
