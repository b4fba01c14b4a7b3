"""Fine and Gray's weighted partial likelihood, in linear time and without expanding rows.

A row with a competing event at T stays at risk after T with the weight G(t-) / G(T-), where G is
the censoring curve. That factorises, so those rows are one forward running sum, times G(t-),
beside the usual backward one. Rows are sorted by time, and Z is columns by rows.
"""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core.linear import add_squares, column_moments, reciprocal, standardize_in_place
from pysurvstat.core.newton import Derivatives, Solution, independent_columns, maximize
from pysurvstat.core.product_limit import ProductLimit
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Bools, Floats


def _from_here(values: Floats) -> Floats:
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


def _before(values: Floats) -> Floats:
    return np.cumsum(values, axis=-1) - values


@dataclass(frozen=True)
class _State:
    """Per row, `risk` and `lingering` (risk over G, if competing); per slot, the rest."""

    value: float
    risk: Floats
    lingering: Floats
    hazard: Floats
    total: Floats


class SubdistributionProblem:
    """Ties follow Breslow, and G is Kaplan-Meier's with the status flipped, both as in cmprsk."""

    shift = constant = 0.0

    def __init__(self, y: Surv, own: Bools, X: Floats, offset: Floats | None) -> None:
        self.sets = sets = RiskSets(y)
        self.order, self.own = sets.order, sets.sort(own) * 1.0
        self.n_risk, self.censored = len(y) - sets.bounds[:-1] * 1.0, sets.ending(~sets.event)
        after = ProductLimit(self.n_risk - self.censored, self.censored, sets.first).survival
        self.G, self.events = np.append(1.0, after[:-1]), sets.ending(self.own)
        self.competing = (sets.event - self.own) / self.G[sets.slot]
        self.center, deviation = column_moments(X)
        self.factor = reciprocal(deviation)
        self.Z = standardize_in_place(X, sets.order, self.center, self.factor)
        self.offset_center = 0.0 if offset is None else float(offset.mean())
        self.offset = 0.0 if offset is None else sets.sort(offset) - self.offset_center

    def _slots(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.sets.bounds[:-1], axis=-1)

    def _at_risk(self, values: Floats, state: tuple[Floats, Floats]) -> Floats:
        followed, lingering = (self._slots(values * risk) for risk in state)
        return _from_here(followed) + self.G * _before(lingering)

    def _exposure(self, increments: Floats, state: _State) -> Floats:
        """For each row, its weighted risk times the increments, over its whole stay."""
        slot, weighted = self.sets.slot, self.G * increments
        later = _from_here(weighted) - weighted
        return state.risk * np.cumsum(increments)[slot] + state.lingering * later[slot]

    def state(self, params: Floats) -> _State:
        eta = params @ self.Z + self.offset
        risk = np.exp(eta)
        total = self._at_risk(np.ones(1), (risk, risk * self.competing))
        value = float(self.own @ eta - self.events @ np.log(total))
        return _State(value, risk, risk * self.competing, self.events / total, total)

    def _means(self, state: _State, slots: Floats | slice) -> Floats:
        means = [self._at_risk(z, (state.risk, state.lingering))[slots] for z in self.Z]
        return np.reshape(means, (len(self.Z), len(state.total[slots]))) / state.total[slots]

    def derivatives(self, params: Floats) -> Derivatives:
        state, slots = self.state(params), np.flatnonzero(self.events)
        expected, information = self._exposure(state.hazard, state), np.zeros((len(params),) * 2)
        add_squares(self.Z, expected, information, 0)
        add_squares(self._means(state, slots), -self.events[slots], information, 0)
        return Derivatives(state.value, self.Z @ (self.own - expected), information)

    def scores(self, params: Floats) -> Floats:
        """Each row's score residual, plus its effect on the score through G."""
        sets, state = self.sets, self.state(params)
        out = self.Z * (self.own - self._exposure(state.hazard, state))
        waiting, coming = _before(self._slots(state.lingering)), _from_here(self.G * state.hazard)
        for z, mean, own in zip(self.Z, self._means(state, slice(None)), out):
            own += self._exposure(mean * state.hazard, state) - self.own * mean[sets.slot]
            pull = _before(self._slots(z * state.lingering)) * coming
            pull = (pull - waiting * _from_here(self.G * state.hazard * mean)) / self.n_risk
            own += ~sets.event * pull[sets.slot]
            own -= np.cumsum(pull * self.censored / self.n_risk)[sets.slot]
        return out.T

    def to_user(self, params: Floats) -> Floats:
        return params * self.factor

    def ridge(self, l2: float) -> Floats:
        return np.zeros(len(self.Z))

    def solve(self, l2: float, start: Floats | None, *, maxiter: int, tol: float) -> Solution:
        zero = np.zeros(len(self.Z))
        null = self.derivatives(zero)
        free = independent_columns(null.information, self.events.sum())
        if start is None:
            return maximize(self.derivatives, zero, free, maxiter=maxiter, tol=tol, at_start=null)
        start = start * reciprocal(self.factor) * free
        return maximize(self.derivatives, start, free, maxiter=maxiter, tol=tol)
