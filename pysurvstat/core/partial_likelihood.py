"""Cox's partial likelihood on arrays, with Breslow's or Efron's handling of ties.

All rows are in the order of the `RiskSets`, and Z is columns by rows.
In a slot with d events whose risk scores sum to
D, out of R at risk, Efron's k-th denominator is ``R - (k / d) D``, and each of the d counts
with the events' mean weight. Breslow's method is the same with one denominator.
"""

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pysurvstat.core.jit import inline, kernel
from pysurvstat.core.linear import add_squares
from pysurvstat.core.newton import Derivatives
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.sweep import Sweep
from pysurvstat.core.types import Bools, Floats, Ints

_BLOCK = 2056


@dataclass(frozen=True)
class Hazards:
    """The state of the likelihood at one linear predictor.

    Per row: `risk` (weight times risk score) and `expected` (weighted expected events).
    Per slot: the risk of `survivors` and of the `dying`, and the baseline `hazard` increment.
    """

    value: float
    risk: Floats
    expected: Floats
    survivors: Floats
    dying: Floats
    hazard: Floats


class PartialLikelihood:
    """The log partial likelihood of fixed outcomes, as a function of the linear predictor."""

    def __init__(self, sets: RiskSets, weights: Floats, *, efron: bool) -> None:
        self.sets, self.weights = sets, weights
        self.observed = weights * sets.event
        self.event_weight = sets.ending(self.observed)
        self.denominators = sets.n_events if efron else np.minimum(sets.n_events, 1)
        each = self.event_weight / np.maximum(self.denominators, 1)
        self._shares = np.repeat(each, self.denominators)

    def hazards(self, eta: Floats) -> Hazards:
        sets = self.sets
        risk = np.exp(eta)
        risk *= self.weights
        survivors, dying = sets.totals(risk)
        hazard, relief = np.empty(len(sets)), np.empty(len(sets))
        logs = np.empty(len(self._shares))
        _hazards(survivors, dying, self.denominators, self._shares, logs, hazard, relief)
        expected = sets.over_follow_up(hazard)
        _expect(risk, sets.event, sets.slot, relief, expected)
        value = float(self.observed @ eta - self._shares @ np.log(logs, out=logs))
        return Hazards(value, risk, expected, survivors, dying, hazard)

    @cached_property
    def _sweeps(self) -> tuple[Sweep, Sweep, Ints]:
        """Sums over risk sets and over tied events, and the latter's places among the former."""
        everyone = Sweep.over_risk_sets(self.sets)
        tied = self.denominators > 1
        return everyone, Sweep.over_events(self.sets, tied), np.flatnonzero(tied[everyone.slots])

    def derivatives(self, Z: Floats, eta: Floats) -> Derivatives:
        """The information is ``Z diag(expected) Z'`` less the squares of the risk-set means."""
        state, (everyone, tied, places) = self.hazards(eta), self._sweeps
        information, carry = np.zeros((len(Z), len(Z))), np.zeros((2, len(Z), 2))
        add_squares(Z, state.expected, information, 0)
        # The means go by blocks, which stay in the processor's cache.
        size = min(_BLOCK, len(everyone.slots))
        means, dead, signs = np.empty((len(Z), size)), np.empty((len(Z), size)), np.full(size, -1.0)
        per_slot = state.survivors, state.dying, self.event_weight, self.denominators
        for begin in range(0, len(everyone.slots), size):
            slots = everyone.slots[begin : begin + size]
            everyone.fill(Z, state.risk, begin, begin + len(slots), carry[0], means)
            low, high = places.searchsorted((begin, begin + size)).tolist()
            tied.fill(Z, state.risk, low, high, carry[1], dead)
            _blend(slots, means, dead, *per_slot)
            add_squares(means, signs[: len(slots)], information, 0)
            add_squares(dead, signs[: high - low], information, 0)
        return Derivatives(state.value, Z @ (self.observed - state.expected), information)

    def reweighted(self, factor: Floats) -> "PartialLikelihood":
        """With each slot's term of the likelihood times a factor that is not negative."""
        changed = copy.copy(self)
        changed._sweeps = self._sweeps
        changed.observed, changed.event_weight = (
            self.observed * factor[self.sets.slot],
            self.event_weight * factor,
        )
        changed._shares = self._shares * np.repeat(factor, self.denominators)
        return changed

    def denominator_sums(self, columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Weighted sums of the columns over each denominator, and the weight of each of those."""
        everyone, tied, places = self._sweeps
        counts = self.denominators[everyone.slots]
        place = np.repeat(np.arange(len(counts)), counts)
        sums = everyone.sums(columns, weights)[:, place]
        fraction = (np.arange(len(place)) - (np.cumsum(counts) - counts)[place]) / counts[place]
        later = np.flatnonzero(fraction)
        sums[:, later] -= (
            fraction[later] * tied.sums(columns, weights)[:, places.searchsorted(place[later])]
        )
        return sums, (self.event_weight[everyone.slots] / counts)[place]

    def column_derivatives(self, Z: Floats, beta: Floats) -> tuple[Floats, Floats, Floats]:
        """The value, gradient and information of a separate model for each column."""
        linear, risk = Z @ self.observed, np.exp(beta[:, None] * Z)
        sums, shares = self.denominator_sums(
            np.vstack([risk, risk * Z, risk * Z * Z]), self.weights
        )
        total, first, second = sums.reshape(3, len(Z), -1)
        mean, value = first / total, beta * linear - np.log(total) @ shares
        return value, linear - mean @ shares, (second / total - mean * mean) @ shares

    def tie_sums(self, state: Hazards) -> Floats:
        """With f = k / d and u = R / (R - f D), each slot's means of u, fu, uu, fuu and ffuu."""
        out = np.zeros((5, len(self.sets)))
        _all_tie_sums(state.survivors, state.dying, self.denominators, out)
        return out

    def slot_means(self, Z: Floats, state: Hazards) -> tuple[Floats, Floats, Floats]:
        """Three columns-by-slots arrays, each averaged over a slot's denominators.

        They hold the risk-weighted mean of Z; that mean times the hazard increment; and the
        part of the latter that the slot's own events are spared.
        """
        mean, dead = np.zeros((2, len(Z), len(self.sets)))
        total = state.survivors + state.dying
        for out, sweep in zip((mean, dead), self._sweeps[:2]):
            out[:, sweep.slots] = sweep.sums(Z, state.risk) / total[sweep.slots]
        u, fu, uu, fuu, ffuu = self.tie_sums(state)
        rate = np.divide(self.event_weight, total, out=np.zeros_like(total), where=u > 0)
        return (
            u * mean - fu * dead,
            (rate * uu) * mean - (rate * fuu) * dead,
            (rate * fuu) * mean - (rate * ffuu) * dead,
        )

    def exposure_to_means(self, Z: Floats, state: Hazards) -> tuple[Floats, Floats]:
        """Each row's expected events, each times its risk set's mean; and the slots' means."""
        sets, (mean, flow, spared) = self.sets, self.slot_means(Z, state)
        out, events = np.empty(Z.shape), np.flatnonzero(sets.event)
        slots = sets.slot[events]
        for j, column in enumerate(out):
            column[:] = sets.over_follow_up(flow[j])
            column[events] -= spared[j, slots]
        out *= state.risk
        return out, mean

    def scores(self, Z: Floats, eta: Floats) -> Floats:
        """The weighted score residuals, as rows by columns; they sum to the gradient."""
        state = self.hazards(eta)
        out, mean = self.exposure_to_means(Z, state)
        residual = self.observed - state.expected
        for column, z, own in zip(out, Z, mean):
            column += z * residual - self.observed * own[self.sets.slot]
        return out.T


@inline
def _tie_sums(share: float, d: int) -> tuple[float, float, float, float, float]:
    u1 = fu = uu = fuu = ffuu = 0.0
    for k in range(d):
        f = k / d
        u = 1 / (1 - f * share)
        u1 += u
        fu += f * u
        uu += u * u
        fuu += f * u * u
        ffuu += f * f * u * u
    return u1 / d, fu / d, uu / d, fuu / d, ffuu / d


@kernel
def _all_tie_sums(survivors: Floats, dying: Floats, denominators: Ints, out: Floats) -> None:
    for g in range(len(dying)):
        if denominators[g]:
            sums = _tie_sums(dying[g] / (survivors[g] + dying[g]), denominators[g])
            out[0, g], out[1, g], out[2, g], out[3, g], out[4, g] = sums


@kernel
def _hazards(
    survivors: Floats,
    dying: Floats,
    counts: Ints,
    shares: Floats,
    denominators: Floats,
    hazard: Floats,
    relief: Floats,
) -> None:
    """Fill in the denominators, each slot's hazard, and the part that its events are spared."""
    m = 0
    for g in range(len(dying)):
        step = 1 / max(counts[g], 1)
        whole = spared = 0.0
        for k in range(counts[g]):
            denominators[m] = survivors[g] + (1 - k * step) * dying[g]
            increment = shares[m] / denominators[m]
            whole += increment
            spared += increment * k
            m += 1
        hazard[g], relief[g] = whole, spared * step


@kernel
def _expect(risk: Floats, event: Bools, slot: Ints, relief: Floats, exposure: Floats) -> None:
    for i in range(len(risk)):
        exposure[i] = risk[i] * (exposure[i] - event[i] * relief[slot[i]])


@kernel
def _blend(
    slots: Ints,
    means: Floats,
    dead: Floats,
    survivors: Floats,
    dying: Floats,
    event_weight: Floats,
    denominators: Ints,
) -> None:
    """Turn sums into vectors whose squares add up to those of the weighted risk-set means.

    Efron's d means are all blends of two sums, so two vectors stand for them however large d is.
    """
    scale, k = np.empty(len(slots)), 0
    for m in range(len(slots)):
        g = slots[m]
        total = survivors[g] + dying[g]
        scale[m] = np.sqrt(event_weight[g]) / total
        if denominators[g] > 1:
            _, _, uu, fuu, ffuu = _tie_sums(dying[g] / total, denominators[g])
            own = scale[m] * np.sqrt(ffuu - fuu * fuu / uu)
            for j in range(len(means)):
                means[j, m] -= fuu / uu * dead[j, k]
                dead[j, k] *= own
            scale[m] *= np.sqrt(uu)
            k += 1
    for j in range(len(means)):
        for m in range(len(slots)):
            means[j, m] *= scale[m]
