"""Cox's partial likelihood on arrays, with Breslow's or Efron's handling of ties.

All rows are in the order of the `RiskSets`, and Z is columns by rows.

In a slot with d events whose risk scores sum to D, out of R at risk, Efron's k-th denominator is
``R - (k / d) D``, and each of the d counts with the events' mean weight. Breslow's method is the
same with one denominator.
"""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pysurvstat.core.linear import add_products, add_squares
from pysurvstat.core.newton import Derivatives
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.sweep import Sweep
from pysurvstat.core.ties import (
    blend,
    fill_hazards,
    fill_slot_means,
    fill_squared_increments,
    fill_tie_sums,
    spare_events,
)
from pysurvstat.core.types import Floats, Ints

_BLOCK = 3072


class Hazards(NamedTuple):
    """The state of the likelihood at one linear predictor.

    Per row: `risk` (weight times risk score) and `expected` (weighted expected events).
    Per slot: the risk of `survivors` and of the `dying`, and the baseline `hazard` increment.
    Per slot with events, latest first: the `inverse` of the whole risk.
    `denominators` holds all of them, in order of time.
    """

    risk: Floats
    expected: Floats
    survivors: Floats
    dying: Floats
    hazard: Floats
    inverse: Floats
    denominators: Floats


class SlotMeans(NamedTuple):
    """One column's risk-weighted `mean` in each slot, averaged over the slot's denominators.

    `flow` is that mean times the hazard increment, and `spared` the part of the flow that the
    slot's own events are spared.
    """

    mean: Floats
    flow: Floats
    spared: Floats


class PartialLikelihood:
    """The log partial likelihood of fixed outcomes, as a function of the linear predictor."""

    def __init__(self, sets: RiskSets, weights: Floats, *, efron: bool) -> None:
        self.sets, self.weights = sets, weights
        self.observed = weights * sets.event
        self.event_weight = sets.ending(self.observed)
        self.denominators = sets.n_events if efron else np.minimum(sets.n_events, 1)
        each = self.event_weight / np.maximum(self.denominators, 1)
        self._shares = each.repeat(self.denominators)
        self._places = sets.n_events.nonzero()[0]

    @property
    def total_events(self) -> float:
        """The weight of all events, which sets the scale of an information."""
        return float(np.add.reduce(self.event_weight))

    def hazards(self, eta: Floats) -> Hazards:
        sets, shares = self.sets, self._shares
        risk = np.exp(eta)
        risk *= self.weights
        survivors, dying = sets.totals(risk)
        hazard, relief = np.zeros(len(dying)), np.zeros(len(dying))
        denominators, inverse = np.empty(len(shares)), np.empty(len(self._places))
        given = self._places, survivors, dying, self.denominators, shares
        fill_hazards(*given, denominators, hazard, relief, inverse)
        expected = sets.over_follow_up(hazard)
        spare_events(risk, sets.event, sets.slot, relief, expected)
        return Hazards(risk, expected, survivors, dying, hazard, inverse, denominators)

    def value(self, eta: Floats, state: Hazards | None = None) -> float:
        """The log partial likelihood. `state` is that at `eta`, if it is known."""
        logs = np.log((state or self.hazards(eta)).denominators)
        return float(self.observed.dot(eta) - self._shares.dot(logs))

    @cached_property
    def _sweeps(self) -> tuple[Sweep, Sweep, Ints]:
        """Sums over risk sets and over tied events, and the latter's places among the former."""
        everyone, tied = Sweep.over_risk_sets(self.sets), self.denominators > 1
        return everyone, Sweep.over_events(self.sets, tied), tied[everyone.slots].nonzero()[0]

    @cached_property
    def _blocks(self) -> list[tuple[slice, slice, slice]]:
        """Runs of rows that fit the processor's cache, and both sweeps' places among them.

        The rows before the first event are in no risk set, and so in no block.
        """
        everyone, _, tied_places = self._sweeps
        n, first_rows = len(self.weights), self.sets.bounds[everyone.slots]
        cuts = (n - first_rows).searchsorted(np.arange(_BLOCK, n, _BLOCK)).tolist()
        edges = sorted({0, *cuts, len(first_rows)})
        rows = [n, *(int(first_rows[edge - 1]) for edge in edges[1:])]
        ties = tied_places.searchsorted(edges).tolist()
        return [
            (slice(rows[k + 1], rows[k]), slice(*edges[k : k + 2]), slice(*ties[k : k + 2]))
            for k in range(len(edges) - 1)
        ]

    def derivatives(self, Z: Floats, eta: Floats) -> Derivatives:
        """The information is ``Z diag(expected) Z'`` less the squares of the risk-set means."""
        state, (everyone, tied, tied_places), p = self.hazards(eta), self._sweeps, len(Z)
        gradient, information = np.zeros(p), np.zeros((p, p))
        carry, tied_carry = np.zeros((p, 2)), np.zeros((p, 2))
        # A block has at most one place more than _BLOCK; the padding keeps columns from aliasing.
        size, all_weights = min(_BLOCK + 8, len(self._places)), -self.event_weight[everyone.slots]
        means, dead = np.empty((p, size)), np.empty((p, size))
        per_slot = everyone.slots, state.inverse, state.dying, self.denominators
        for rows, places, ties in self._blocks:
            expected, weights = state.expected[rows], all_weights[places]
            add_products(Z, self.observed[rows] - expected, gradient, rows.start)
            add_squares(Z, expected, information, rows.start)
            everyone.fill(Z, state.risk, places, carry, means, state.inverse)
            if ties.stop > ties.start:
                tied.fill(Z, state.risk, ties, tied_carry, dead)
                others = np.empty(ties.stop - ties.start)
                blend(tied_places[ties], places.start, means, dead, weights, others, *per_slot)
                add_squares(dead, others, information, 0)
            add_squares(means, weights, information, 0)
        return Derivatives(self.value(eta, state), gradient, information)

    def reweighted(self, factor: Floats) -> "PartialLikelihood":
        """With each slot's term of the likelihood times a factor that is not negative."""
        changed = copy.copy(self)
        changed._sweeps, changed._blocks = self._sweeps, self._blocks
        changed.observed = self.observed * factor[self.sets.slot]
        changed.event_weight = self.event_weight * factor
        changed._shares = self._shares * factor.repeat(self.denominators)
        return changed

    def denominator_sums(self, columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Weighted sums of the columns over each denominator, and the weight of each of those."""
        everyone, tied, places = self._sweeps
        counts = self.denominators[everyone.slots]
        place = np.repeat(np.arange(len(counts)), counts)
        sums = everyone.sums(columns, weights).take(place, axis=1)
        fraction = (np.arange(len(place)) - (np.cumsum(counts) - counts)[place]) / counts[place]
        later = np.flatnonzero(fraction)
        dead = tied.sums(columns, weights).take(places.searchsorted(place[later]), axis=1)
        sums[:, later] -= fraction[later] * dead
        return sums, (self.event_weight[everyone.slots] / counts)[place]

    def column_derivatives(self, Z: Floats, beta: Floats) -> tuple[Floats, Floats, Floats]:
        """The value, gradient and information of a separate model for each column."""
        linear, risk = Z @ self.observed, np.exp(beta[:, None] * Z)
        powers = np.vstack([risk, risk * Z, risk * Z * Z])
        sums, shares = self.denominator_sums(powers, self.weights)
        total, first, second = sums.reshape(3, len(Z), -1)
        mean, value = first / total, beta * linear - np.log(total) @ shares
        return value, linear - mean @ shares, (second / total - mean * mean) @ shares

    def squared_increments(self, state: Hazards) -> Floats:
        """Each slot's sum, over its denominators, of the events' weight over the square."""
        out = np.zeros(len(self.sets))
        per_slot = state.survivors, state.dying, self.event_weight, self.denominators
        fill_squared_increments(*per_slot, out)
        return out

    def slot_means(self, Z: Floats, state: Hazards) -> Iterator[SlotMeans]:
        """Those of each column in turn, in arrays that the next column overwrites."""
        everyone, tied, _ = self._sweeps
        means, dead = everyone.sums(Z, state.risk, state.inverse), tied.sums(Z, state.risk)
        out, ties = np.zeros((3, len(self.sets))), np.empty((len(tied.slots), 5))
        fill_tie_sums(tied.slots, state.survivors, state.dying, self.denominators, ties)
        per_slot = state.inverse, self.event_weight, self.denominators
        for own, own_dead in zip(means, dead):
            fill_slot_means(everyone.slots, own, own_dead, ties, *per_slot, out)
            yield SlotMeans(*out)

    def exposure(self, means: SlotMeans, state: Hazards) -> Floats:
        """Each row's expected events, each times the mean of its risk set."""
        out = self.sets.over_follow_up(means.flow)
        spare_events(state.risk, self.sets.event, self.sets.slot, means.spared, out)
        return out

    def scores(self, Z: Floats, state: Hazards) -> Floats:
        """The weighted score residuals, as rows by columns; they sum to the gradient."""
        out, residual = np.empty(Z.shape), self.observed - state.expected
        for column, z, means in zip(out, Z, self.slot_means(Z, state)):
            np.multiply(z, residual, out=column)
            column += self.exposure(means, state)
            column -= self.observed * means.mean[self.sets.slot]
        return out.T
