"""Tables for a terminal, a notebook or a manuscript."""

from pysurvstat.tables.regressions import regression
from pysurvstat.tables.summary import Summary
from pysurvstat.tables.table import Table

__all__ = ["Summary", "Table", "regression"]
