"""Cox's partial likelihood on arrays, with Breslow's or Efron's handling of ties.

All rows are in the order of the `RiskSets`. In a slot with d events whose risk scores sum to
D, out of R at risk, Efron's k-th denominator is ``R - (k / d) D``, and each of the d counts
with the events' mean weight. Breslow's method is the same with one denominator.
"""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core.jit import inline, kernel
from pysurvstat.core.newton import Derivatives
from pysurvstat.core.risksets import BLOCK_ROWS, RiskSets
from pysurvstat.core.types import Bools, Floats, Ints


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

    def hazards(self, eta: Floats) -> Hazards:
        sets = self.sets
        risk = np.exp(eta)
        risk *= self.weights
        survivors, dying = sets.totals(risk)
        hazard, relief = np.empty(len(sets)), np.empty(len(sets))
        logs = _hazards(survivors, dying, self.event_weight, self.denominators, hazard, relief)
        expected = sets.over_follow_up(hazard)
        _expect(risk, sets.event, sets.slot, relief, expected)
        value = float(self.observed @ eta) - logs
        return Hazards(value, risk, expected, survivors, dying, hazard)

    def derivatives(self, X: Floats, eta: Floats) -> Derivatives:
        """The information is ``X' diag(expected) X`` less the squares of the risk-set means."""
        state = self.hazards(eta)
        n, p = X.shape
        gradient, information = np.zeros(p), np.zeros((p, p))
        # Blocks stay in the processor's cache, and no second copy of X is made.
        buffer = np.empty((2 * min(BLOCK_ROWS, n), p))
        for begin in range(0, n, len(buffer)):
            k = _weigh_rows(X, begin, self.observed, state.expected, gradient, buffer)
            information += buffer[:k].T @ buffer[:k]
        per_slot = state.survivors, state.dying, self.event_weight, self.denominators
        for slots, at_risk, dying in self.sets.column_totals(X, state.risk):
            k = _mean_rows(slots, at_risk, dying, buffer, *per_slot)
            information -= buffer[:k].T @ buffer[:k]
        return Derivatives(state.value, gradient, information)

    def tie_sums(self, state: Hazards) -> Floats:
        """With f = k / d and u = R / (R - f D), each slot's means of u, fu, uu, fuu and ffuu."""
        out = np.zeros((5, len(self.sets)))
        _all_tie_sums(state.survivors, state.dying, self.denominators, out)
        return out

    def slot_means(self, X: Floats, state: Hazards) -> tuple[Floats, Floats, Floats]:
        """Three columns-by-slots arrays, each averaged over a slot's denominators.

        They hold the risk-weighted mean of X; that mean times the hazard increment; and the
        part of the latter that the slot's own events are spared.
        """
        mean, dead = np.zeros((2, X.shape[1], len(self.sets)))
        total = state.survivors + state.dying
        for slots, at_risk, dying in self.sets.column_totals(X, state.risk):
            mean[:, slots], dead[:, slots] = at_risk.T / total[slots], dying.T / total[slots]
        u, fu, uu, fuu, ffuu = self.tie_sums(state)
        rate = np.divide(self.event_weight, total, out=np.zeros_like(total), where=u > 0)
        return (
            u * mean - fu * dead,
            (rate * uu) * mean - (rate * fuu) * dead,
            (rate * fuu) * mean - (rate * ffuu) * dead,
        )

    def scores(self, X: Floats, eta: Floats) -> Floats:
        """Each row's weighted score residual; they sum to the gradient."""
        sets, state = self.sets, self.hazards(eta)
        mean, flow, spared = self.slot_means(X, state)
        out = np.multiply(X, (self.observed - state.expected)[:, None], order="F")
        events = np.flatnonzero(sets.event)
        slots, risk, weight = sets.slot[events], state.risk[events], self.weights[events]
        for j, column in enumerate(out.T):
            column += state.risk * sets.over_follow_up(flow[j])
            column[events] -= weight * mean[j, slots] + risk * spared[j, slots]
        return out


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
    event_weight: Floats,
    denominators: Ints,
    hazard: Floats,
    relief: Floats,
) -> float:
    """Fill each slot's hazard and the part that its own events are spared; sum the logs."""
    logs = 0.0
    for g in range(len(dying)):
        d = denominators[g]
        whole = spared = 0.0
        for k in range(d):
            denominator = survivors[g] + (d - k) / d * dying[g]
            share = event_weight[g] / d
            logs += share * np.log(denominator)
            whole += share / denominator
            spared += share / denominator * k / d
        hazard[g], relief[g] = whole, spared
    return logs


@kernel
def _expect(risk: Floats, event: Bools, slot: Ints, relief: Floats, exposure: Floats) -> None:
    for i in range(len(risk)):
        exposure[i] = risk[i] * (exposure[i] - event[i] * relief[slot[i]])


@kernel
def _weigh_rows(
    X: Floats, begin: int, observed: Floats, expected: Floats, gradient: Floats, out: Floats
) -> int:
    """Write a block of ``sqrt(expected) X``, and add its rows to the gradient."""
    rows = X[begin : begin + len(out)]
    for i in range(len(rows)):
        root = np.sqrt(abs(expected[begin + i]))
        residual = observed[begin + i] - expected[begin + i]
        for j in range(len(gradient)):
            out[i, j] = root * rows[i, j]
            gradient[j] += residual * rows[i, j]
    return len(rows)


@kernel
def _mean_rows(
    slots: Ints,
    at_risk: Floats,
    dead: Floats,
    out: Floats,
    survivors: Floats,
    dying: Floats,
    event_weight: Floats,
    denominators: Ints,
) -> int:
    """Write rows whose squares sum to those of all the weighted risk-set means.

    Efron's d means are all blends of two sums, so two rows stand for them however large d is.
    """
    k = 0
    for m in range(len(slots)):
        g = slots[m]
        total = survivors[g] + dying[g]
        scale = np.sqrt(event_weight[g]) / total
        a, b = scale, 0.0
        if denominators[g] > 1:
            _, _, uu, fuu, ffuu = _tie_sums(dying[g] / total, denominators[g])
            a, b = scale * np.sqrt(uu), scale * fuu / np.sqrt(uu)
            c = scale * np.sqrt(ffuu - fuu * fuu / uu)
            for j in range(out.shape[1]):
                out[k, j] = c * dead[m, j]
            k += 1
        for j in range(out.shape[1]):
            out[k, j] = a * at_risk[m, j] - b * dead[m, j]
        k += 1
    return k
