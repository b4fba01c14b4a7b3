"""Each row's log-likelihood in a location-scale model, with its derivatives.

With z = (y - location) / scale, a row's term depends on one z, or on two for an interval. All
derivatives follow from six sums over those: the term; its slopes, plain and times z; and its
second derivatives, plain, times one z, and times both.
"""

import numpy as np

from pysurvstat.core.types import Floats, Ints
from pysurvstat.models.aft.distributions import Errors, Jet

EXACT, RIGHT, LEFT, INTERVAL = range(4)


def censoring_kinds(lower: Floats, upper: Floats) -> Ints:
    kinds = np.full(len(lower), INTERVAL, dtype=np.int8)
    kinds[lower == -np.inf], kinds[upper == np.inf], kinds[lower == upper] = LEFT, RIGHT, EXACT
    return kinds


def _sums(z: Floats, jet: Jet) -> list[Floats]:
    value, slope, curvature = jet
    once = z * curvature
    return [value, slope, z * slope, curvature, once, z * once]


def _interval_sums(errors: Errors, low: Floats, high: Floats) -> list[Floats]:
    """The log of a difference of two tail areas, taken in the tail where they are small."""
    right = low + high > 0
    z1, z2 = np.where(right, low, high), np.where(right, high, low)
    (u, du, ddu), (v, dv, ddv) = (
        np.where(right, errors.log_survival(z), errors.log_cdf(z)) for z in (z1, z2)
    )
    q = 1 / np.expm1(np.minimum(u - v, 700))
    q[u - v > 700] = 0
    spread = q * (1 + q)
    first = _sums(z1, (u - np.log1p(q), du * (1 + q), ddu * (1 + q) - du * du * spread))
    second = _sums(z2, (0 * v, -dv * q, -ddv * q - dv * dv * spread))
    mixed = du * dv * spread
    across = [0, 0, 0, 2 * mixed, (z1 + z2) * mixed, 2 * z1 * z2 * mixed]
    return [a + b + c for a, b, c in zip(first, second, across)]


def row_terms(
    errors: Errors,
    kind: int,
    lower: Floats,
    upper: Floats,
    entry: Floats | None,
    location: Floats,
    log_scale: Floats | float,
) -> list[Floats]:
    """For rows of one kind: the term, its two slopes, and minus its three second derivatives.

    The order is location, log scale; then location twice, the two mixed, log scale twice.
    `entry` is minus infinity for a row that was observed from the start.
    """
    shrink = np.exp(-log_scale)
    z = ((upper if kind == LEFT else lower) - location) * shrink
    if kind == INTERVAL:
        sums = _interval_sums(errors, z, (upper - location) * shrink)
    else:
        sums = _sums(z, (errors.log_density, errors.log_survival, errors.log_cdf)[kind](z))
    if entry is not None:
        late = entry > -np.inf
        z = np.where(late, (entry - location) * shrink, 0)
        sums = [own - late * lost for own, lost in zip(sums, _sums(z, errors.log_survival(z)))]
    value, slope, z_slope, curvature, once, twice = sums
    exact = kind == EXACT
    return [
        value - log_scale if exact else value,
        slope * -shrink,
        -exact - z_slope,
        curvature * -(shrink * shrink),
        (once + slope) * -shrink,
        -twice - z_slope,
    ]
