"""Tables for a terminal, a notebook or a manuscript."""

from pysurvstat.tables.characteristics import baseline
from pysurvstat.tables.outcomes import survival
from pysurvstat.tables.regressions import regression, univariable
from pysurvstat.tables.scores import comparison
from pysurvstat.tables.subgroup_effects import subgroups
from pysurvstat.tables.summary import Summary
from pysurvstat.tables.table import Table

__all__ = [
    "Summary",
    "Table",
    "baseline",
    "comparison",
    "regression",
    "subgroups",
    "survival",
    "univariable",
]
