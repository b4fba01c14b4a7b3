"""Random survival forests."""

from pysurvstat.models.forest.model import RandomSurvivalForest
from pysurvstat.models.forest.results import ForestResults

__all__ = ["ForestResults", "RandomSurvivalForest"]
