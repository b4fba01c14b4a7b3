"""The concordance index."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.errors import MetricWarning, warn
from pysurvstat.core.inference import Estimate
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.sandwich import meat
from pysurvstat.core.types import Floats, Ints
from pysurvstat.metrics.inputs import complete_rows
from pysurvstat.metrics.pairs import COUNTS, count_pairs


@dataclass(frozen=True)
class Concordance(Estimate):
    """A concordance index with its standard error and the `counts` of pairs behind it."""

    nobs: int = 0
    pairs: tuple[float, ...] = field(default=(), repr=False)

    @property
    def counts(self) -> pd.Series:
        return pd.Series(self.pairs, index=COUNTS, name="pairs")


def concordance(
    y: Any,
    risk: Any,
    method: str = "harrell",
    *,
    tau: float | None = None,
    strata: Any = None,
    weights: Any = None,
    cluster: Any = None,
) -> Concordance:
    """The share of comparable pairs in which the riskier subject has the earlier event.

    Equal to R's ``concordance(y ~ risk, reverse=TRUE)``. Ties in risk count half, and the
    standard error is the infinitesimal jackknife's.

    Parameters
    ----------
    y : Surv
        Right-censored or (start, stop] outcomes.
    risk : array_like
        Higher means riskier, so negate a predicted time.
    method : {"harrell"}
    tau : float, optional
        Count only pairs whose event is at or before this time.
    strata, weights, cluster : array_like, optional
        Pairs are formed within strata. Clusters affect the standard error.

    References
    ----------
    Harrell et al. (1982), JAMA 247:2543.

    Examples
    --------
    >>> from pysurvstat import Surv
    >>> round(concordance(Surv([1, 2, 3, 4], [1, 1, 1, 0]), [9, 5, 7, 1]).estimate, 3)
    0.833
    """
    checks.choice("method", method, ["harrell"])
    y, given = complete_rows(
        y, "concordance", ("right", "counting"),
        risk=risk, strata=strata, weights=weights, cluster=cluster,
    )  # fmt: skip
    sets = RiskSets(y, given.get("strata"))
    slot_weight = np.ones(len(sets))
    if tau is not None:
        checks.number("tau", tau)
        slot_weight[sets.time > tau] = 0
    own, clusters = sets.sort_weights(given.get("weights")), sets.sort(given.get("cluster"))
    found = sorted_concordance(sets, sets.sort(given["risk"]), own, clusters, slot_weight)
    if np.isnan(found.estimate):
        warn("The concordance is NaN: no pair of subjects is comparable.", MetricWarning)
    return found


def sorted_concordance(
    sets: RiskSets,
    risk: Floats,
    weights: Floats,
    cluster: Ints | None,
    slot_weight: Floats | None = None,
    noise: float = 0.0,
) -> Concordance:
    """The concordance on risk sets that exist already. The arrays are for sorted rows."""
    slot_weight = np.ones(len(sets)) if slot_weight is None else slot_weight
    pairs = count_pairs(sets, risk, weights, slot_weight, noise)
    counts, total = tuple(pairs.counts.tolist()), pairs.counts[:3].sum()
    # Weights that enter and leave the risk set can leave a rounding error behind.
    if total <= 1e-12 * weights.max() ** 2:
        return Concordance(np.nan, np.nan, len(risk), counts)
    somers = (counts[0] - counts[1]) / total
    influence = weights * (pairs.net - somers * pairs.comparable) / (2 * total)
    variance = meat(influence[:, None], cluster)
    return Concordance(float(somers + 1) / 2, float(np.sqrt(variance[0, 0])), len(risk), counts)
