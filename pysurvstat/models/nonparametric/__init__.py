"""Estimates that assume no model."""

from pysurvstat.models.nonparametric.comparing import gray_test, logrank, pairwise_logrank
from pysurvstat.models.nonparametric.kaplan_meier import KaplanMeier
from pysurvstat.models.nonparametric.results import KaplanMeierResults

__all__ = ["KaplanMeier", "KaplanMeierResults", "gray_test", "logrank", "pairwise_logrank"]
