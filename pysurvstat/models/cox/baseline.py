"""The baseline curve of a Cox fit, and the variance of curves predicted from it."""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core.curves.proportional import StepGrid
from pysurvstat.core.partial_likelihood import Hazards, PartialLikelihood
from pysurvstat.core.product_limit import ratio
from pysurvstat.core.types import Floats


def kalbfleisch_prentice(likelihood: PartialLikelihood, state: Hazards) -> Floats:
    """Minus the log of each slot's conditional survival at a risk score of 1.

    It is the root h of ``sum(w r / expm1(h r)) = survivors`` over the slot's events, and is
    infinite where nobody survives.
    """
    sets, out = likelihood.sets, np.zeros(len(state.hazard))
    out[(sets.n_events > 0) & (state.survivors <= 0)] = np.inf
    rows = np.flatnonzero(sets.event & (state.survivors > 0)[sets.slot])
    slot, weighted = sets.slot[rows], state.risk[rows]
    risk = weighted / likelihood.weights[rows]
    # The root if the event were alone in its slot, which is exact for most and too low otherwise.
    np.maximum.at(out, slot, np.log1p(weighted / state.survivors[slot]) / risk)
    tied = sets.n_events[slot] > 1
    slots, group = np.unique(slot[tied], return_inverse=True)
    weighted, risk, survivors = weighted[tied], risk[tied], state.survivors[slots]
    root = np.maximum(out[slots], state.hazard[slots])
    # The log of the sum is convex and falls, so Newton's steps rise to the root and never pass it.
    for _ in range(100):
        with np.errstate(over="ignore"):
            odds = 1 / np.expm1(root[group] * risk)
        total = np.bincount(group, weighted * odds)
        slope = np.bincount(group, weighted * odds * (1 + odds) * risk)
        step = np.log(total / survivors) * total / slope
        root += step
        if (np.abs(step) <= 1e-13 * root).all():
            break
    out[slots] = root
    return out


@dataclass(frozen=True)
class Baseline:
    """At each point of the grid, the cumulative hazard and minus the log of survival."""

    grid: StepGrid
    hazard: Floats
    exponent: Floats

    @classmethod
    def of(cls, likelihood: PartialLikelihood, state: Hazards, product: bool) -> "Baseline":
        """`product` asks for the Kalbfleisch-Prentice curve in place of ``exp(-hazard)``."""
        sets = likelihood.sets
        grid = StepGrid.of(sets, sets.n_events > 0)
        exponent = hazard = grid.pick(sets.accumulate(state.hazard))
        if product:
            exponent = grid.pick(sets.accumulate(kalbfleisch_prentice(likelihood, state)))
        return cls(grid, hazard, exponent)


@dataclass(frozen=True)
class CurveVariance:
    """The parts of Tsiatis's variance of a cumulative hazard that all subjects share.

    For a centred row z with risk score r it is ``r^2 (own + q' V q)``, where
    ``q = z hazard - drift`` and `drift` accumulates the risk-set means times the hazard.
    """

    own: Floats
    drift: Floats

    @classmethod
    def of(
        cls,
        likelihood: PartialLikelihood,
        state: Hazards,
        Z: Floats,
        grid: StepGrid,
        unit: Floats | None,
    ) -> "CurveVariance":
        """`unit` asks for Greenwood's form, and gives what one event counts for in each stratum."""
        sets, total = likelihood.sets, state.survivors + state.dying
        if unit is None:
            own = likelihood.squared_increments(state)
        else:
            rest = total - likelihood.event_weight * unit[sets.stratum]
            rate = ratio(likelihood.event_weight, total)
            own = ratio(rate, np.where(rest > 1e-12 * total, rest, total))
        drift = np.empty((len(Z), len(grid.time)))
        for column, means in zip(drift, likelihood.slot_means(Z, state)):
            column[:] = grid.pick(sets.accumulate(means.flow))
        return cls(grid.pick(sets.accumulate(own)), np.ascontiguousarray(drift.T))
