"""Each row's log-likelihood in a location-scale model, with its derivatives.

With z = (y - location) / scale, a row's term depends on one z, or on two for an interval. All
derivatives follow from six sums over those: the term; its slopes, plain and times z; and its
second derivatives, plain, times one z, and times both.
"""

import numpy as np

from pysurvstat.core.jit import kernel
from pysurvstat.core.types import Floats, Ints
from pysurvstat.models.aft.distributions import Errors

EXACT, RIGHT, LEFT, INTERVAL = range(4)


def censoring_kinds(lower: Floats, upper: Floats) -> Ints:
    kinds = np.full(len(lower), INTERVAL, dtype=np.int8)
    kinds[lower == -np.inf], kinds[upper == np.inf], kinds[lower == upper] = LEFT, RIGHT, EXACT
    return kinds


def _add_interval(errors: Errors, low: Floats, high: Floats, sums: Floats) -> None:
    """The log of a difference of two tail areas, taken in the tail where they are small."""
    right = low + high > 0
    z1, z2 = np.where(right, low, high), np.where(right, high, low)
    (u, du, ddu), (v, dv, ddv) = (
        np.where(right, errors.log_survival(z), errors.log_cdf(z)) for z in (z1, z2)
    )
    q = 1 / np.expm1(np.minimum(u - v, 700))
    q[u - v > 700] = 0
    spread = q * (1 + q)
    first = u - np.log1p(q), du * (1 + q), ddu * (1 + q) - du * du * spread
    _add_end(z1, *first, 1.0, sums)
    _add_end(z2, 0 * v, -dv * q, -ddv * q - dv * dv * spread, 1.0, sums)
    mixed = du * dv * spread
    sums[3:] += 2 * mixed, (z1 + z2) * mixed, 2 * z1 * z2 * mixed


def row_terms(
    errors: Errors,
    kind: int,
    lower: Floats,
    upper: Floats,
    entry: Floats | None,
    location: Floats,
    log_scale: Floats,
) -> Floats:
    """For rows of one kind: the term, its two slopes, and minus its three second derivatives.

    The order is location, log scale; then location twice, the two mixed, log scale twice.
    `entry` is minus infinity for a row that was observed from the start.
    """
    shrink, sums = np.exp(-log_scale), np.zeros((6, len(lower)))
    z = ((upper if kind == LEFT else lower) - location) * shrink
    if kind == INTERVAL:
        _add_interval(errors, z, (upper - location) * shrink, sums)
    else:
        _add_end(z, *(errors.log_density, errors.log_survival, errors.log_cdf)[kind](z), 1.0, sums)
    if entry is not None:
        late = entry > -np.inf
        z = np.where(late, (entry - location) * shrink, 0)
        value, slope, curvature = errors.log_survival(z)
        _add_end(z, late * value, late * slope, late * curvature, -1.0, sums)
    _chain_rule(sums, log_scale, shrink, kind == EXACT)
    return sums


@kernel
def _add_end(
    z: Floats, value: Floats, slope: Floats, curvature: Floats, sign: float, sums: Floats
) -> None:
    for i in range(len(z)):
        first, second = sign * slope[i], sign * curvature[i]
        sums[0, i] += sign * value[i]
        sums[1, i] += first
        sums[2, i] += first * z[i]
        sums[3, i] += second
        sums[4, i] += second * z[i]
        sums[5, i] += second * z[i] * z[i]


@kernel
def _chain_rule(sums: Floats, log_scale: Floats, shrink: Floats, exact: bool) -> None:
    """From z to the location and log scale. An exact time's density also divides by the scale."""
    for i in range(len(shrink)):
        slope, z_slope = sums[1, i], sums[2, i]
        sums[0, i] -= exact * log_scale[i]
        sums[1, i] *= -shrink[i]
        sums[2, i] = -z_slope - exact
        sums[3, i] *= -shrink[i] * shrink[i]
        sums[4, i] = -shrink[i] * (sums[4, i] + slope)
        sums[5, i] = -sums[5, i] - z_slope
