"""The partial likelihood's work in each slot, where Efron's method makes several denominators.

`counts` holds each slot's number of denominators. `slots` lists those with events: in order of
time for `fill_hazards`, and otherwise as a `Sweep` does. `inverse` is always in a sweep's order.
"""

import numpy as np

from pysurvstat.core.jit import inline, kernel, reduction_kernel
from pysurvstat.core.types import Bools, Floats, Ints


@inline
def _tie_sums(share: float, d: int) -> tuple[float, float, float, float, float]:
    """With f = k / d and u = R / (R - f D), the means of u, fu, uu, fuu and ffuu."""
    u1 = fu = uu = fuu = ffuu = 0.0
    for k in range(d):
        f = k * (1 / d)
        u = 1 / (1 - f * share)
        u1 += u
        fu += f * u
        uu += u * u
        fuu += f * u * u
        ffuu += f * f * u * u
    return u1 / d, fu / d, uu / d, fuu / d, ffuu / d


@kernel
def fill_tie_sums(slots: Ints, survivors: Floats, dying: Floats, counts: Ints, out: Floats) -> None:
    for k in range(len(slots)):
        g = slots[k]
        sums = _tie_sums(dying[g] / (survivors[g] + dying[g]), counts[g])
        out[k, 0], out[k, 1], out[k, 2], out[k, 3], out[k, 4] = sums


@kernel
def fill_squared_increments(
    survivors: Floats, dying: Floats, event_weight: Floats, counts: Ints, out: Floats
) -> None:
    for g in range(len(out)):
        total = survivors[g] + dying[g]
        if counts[g] and total > 0:
            out[g] = event_weight[g] / total * _tie_sums(dying[g] / total, counts[g])[2] / total


@kernel
def fill_slot_means(
    slots: Ints,
    means: Floats,
    dead: Floats,
    ties: Floats,
    inverse: Floats,
    event_weight: Floats,
    counts: Ints,
    out: Floats,
) -> None:
    k = 0
    for m in range(len(slots)):
        g, mean = slots[m], means[m]
        rate = event_weight[g] * inverse[m]
        if counts[g] == 1:
            out[0, g], out[1, g] = mean, rate * mean
        else:
            own = dead[k] * inverse[m]
            out[0, g] = ties[k, 0] * mean - ties[k, 1] * own
            out[1, g] = rate * (ties[k, 2] * mean - ties[k, 3] * own)
            out[2, g] = rate * (ties[k, 3] * mean - ties[k, 4] * own)
            k += 1


@kernel
def fill_hazards(
    slots: Ints,
    survivors: Floats,
    dying: Floats,
    counts: Ints,
    shares: Floats,
    denominators: Floats,
    hazard: Floats,
    relief: Floats,
    inverse: Floats,
) -> None:
    """Fill in the denominators, each slot's hazard, and the part that its events are spared."""
    m = 0
    for place in range(len(slots)):
        g = np.uint64(slots[place])
        denominators[m] = survivors[g] + dying[g]
        inverse[len(slots) - 1 - place] = reciprocal = 1 / denominators[m]
        whole, spared, k, step = shares[m] * reciprocal, 0.0, 1, 1 / counts[g]
        while k < counts[g]:
            gone = k * step
            denominators[m + k] = survivors[g] + (1 - gone) * dying[g]
            increment = shares[m + k] / denominators[m + k]
            whole += increment
            spared += increment * gone
            k += 1
        hazard[g], relief[g] = whole, spared
        m += counts[g]


@kernel
def spare_events(risk: Floats, event: Bools, slot: Ints, relief: Floats, exposure: Floats) -> None:
    """Take from each event's exposure the `relief` of its slot, and weight all by their risk."""
    for i in range(len(risk)):
        exposure[i] = risk[i] * (exposure[i] - event[i] * relief[slot[i]])


@reduction_kernel
def blend(
    places: Ints,
    begin: int,
    means: Floats,
    dead: Floats,
    weights: Floats,
    tied_weights: Floats,
    slots: Ints,
    inverse: Floats,
    dying: Floats,
    counts: Ints,
) -> None:
    """At the tied `places`, make vectors and weights whose squares add up to those of the means.

    Efron's d means are all blends of two sums, so two vectors stand for them however large d is.
    `means` and `weights` start at the place `begin`.
    """
    for k in range(len(places)):
        g, scale, m = slots[places[k]], inverse[places[k]], places[k] - begin
        _, _, uu, fuu, ffuu = _tie_sums(dying[g] * scale, counts[g])
        for j in range(len(means)):
            dead[j, k] *= scale
            means[j, m] -= fuu / uu * dead[j, k]
        tied_weights[k] = weights[m] * (ffuu - fuu * fuu / uu)
        weights[m] *= uu
