"""Figures in matplotlib. None changes global state."""

from pysurvstat.plots.curves import survival_curves

__all__ = ["survival_curves"]
