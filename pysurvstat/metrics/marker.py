"""One marker's true and false positive rates at a time, and its rows' share of their area."""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.jit import inline, kernel
from pysurvstat.core.product_limit import window_survival
from pysurvstat.core.sorting import number_runs, sort_order
from pysurvstat.core.types import Bools, Floats, Ints
from pysurvstat.metrics.censoring import Censoring


@dataclass(frozen=True)
class Outcomes:
    """The rows' outcomes, and the `method` that estimates rates from them."""

    event: Bools
    competing: Bools
    censoring: Censoring
    method: str
    span: float


class Marker:
    """Rows in order of risk. Rows ``bounds[k]:bounds[k + 1]`` have the k-th distinct risk."""

    def __init__(self, outcomes: Outcomes, risk: Floats) -> None:
        self.outcomes, self.censoring = outcomes, outcomes.censoring
        self.order, self.risk = sort_order(risk)
        self.group, self.bounds = number_runs(self.risk)
        self.values = self.risk[self.bounds[:-1]]
        self.time = self.censoring.time[self.order]
        self._event_weight = self.censoring.event_weight[self.order]
        self._competing = outcomes.competing[self.order]

    def _weighting(self, t: float) -> tuple[Floats, Floats, Bools, float, float]:
        control_weight = 1 / float(self.censoring.at(t))
        return self.time, self._event_weight, self._competing, float(t), control_weight

    def _positives(self, t: float) -> tuple[Floats, Floats]:
        """The controls and the cases above each threshold, from minus infinity up."""
        if self.outcomes.method == "ipcw":
            alive, dead = np.zeros(len(self.bounds)), np.zeros(len(self.bounds))
            _weights_above(*self._weighting(t), self.group, alive, dead)
            return alive, dead
        n = len(self.risk)
        if self.outcomes.method == "km":
            alive = (n - self.bounds) * self._survival(t, self.bounds, np.full_like(self.bounds, n))
        else:
            each = self._survival(t, *self._neighbourhoods()) * np.diff(self.bounds)
            alive = np.append(np.cumsum(each[::-1])[::-1], 0)
        return alive, n - self.bounds - alive

    def rates(self, t: float) -> tuple[Floats, Floats]:
        """The false and the true positive rate at each threshold."""
        alive, dead = self._positives(t)
        return alive / alive[0], dead / dead[0]

    def area(self, t: float) -> tuple[float, Floats]:
        """The area and, for "ipcw", each original row's influence as a case or a control."""
        alive, dead = self._positives(t)
        area = float((alive[:-1] - alive[1:]) @ (dead[:-1] + dead[1:]) / (2 * alive[0] * dead[0]))
        if self.outcomes.method != "ipcw":
            return area, np.full(len(self.order), np.nan)
        out = np.empty(len(self.order))
        _influence(*self._weighting(t), self.group, alive, dead, area, self.order, out)
        return area, out

    def _survival(self, t: float, begin: Ints, end: Ints) -> Floats:
        sets, event = self.censoring.sets, self.outcomes.event[self.order]
        passed = np.cumsum((sets.n_events > 0) & (sets.time <= t))
        dying, slot = event & (self.time <= t), self.censoring.slot[self.order]
        return window_survival(passed[slot], dying, passed[-1], begin, end)

    def _neighbourhoods(self) -> tuple[Ints, Ints]:
        """survivalROC's windows: so many rows upward, and the same distance downward."""
        n, risk, values = len(self.risk), self.risk, self.values
        checks.finite("risk", risk, self.order)
        top = risk[np.minimum(self.bounds[:-1] + int(n * self.outcomes.span + 0.5), n - 1)]
        reach = top - values
        # Bisect on the distance itself, since values - reach rounds differently at the edge.
        low, high = np.zeros(len(values), dtype=np.intp), self.bounds[:-1]
        while (low < high).any():
            middle = (low + high) // 2
            inside = values - risk[middle] <= reach
            low, high = np.where(inside, low, middle + 1), np.where(inside, middle, high)
        return low, np.searchsorted(risk, top, side="right")


@kernel
def _weights_above(
    time: Floats,
    event_weight: Floats,
    competing: Bools,
    t: float,
    control_weight: float,
    group: Ints,
    alive: Floats,
    dead: Floats,
) -> None:
    controls = cases = 0.0
    for i in range(len(time) - 1, -1, -1):
        case, control = _weights(time[i] <= t, event_weight[i], competing[i], control_weight)
        controls, cases = controls + control, cases + case
        alive[group[i]], dead[group[i]] = controls, cases


@kernel
def _influence(
    time: Floats,
    event_weight: Floats,
    competing: Bools,
    t: float,
    control_weight: float,
    group: Ints,
    alive: Floats,
    dead: Floats,
    area: float,
    order: Ints,
    out: Floats,
) -> None:
    per_control, per_case = 1 / alive[0], 1 / dead[0]
    for i in range(len(time)):
        case, control = _weights(time[i] <= t, event_weight[i], competing[i], control_weight)
        beaten = 1 - (alive[group[i]] + alive[group[i] + 1]) * per_control / 2
        beating = (dead[group[i]] + dead[group[i] + 1]) * per_case / 2
        out[order[i]] = case * (beaten - area) * per_case + control * (beating - area) * per_control


@inline
def _weights(ended: bool, at_event: float, competing: bool, at_t: float) -> tuple[float, float]:
    """A row's weight as a case and as a control. One with a competing event is a control."""
    return (ended & (not competing)) * at_event, (ended & competing) * at_event + (not ended) * at_t
