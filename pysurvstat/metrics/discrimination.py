"""The concordance index."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.errors import DataError, OptionError
from pysurvstat.core.inference import Difference, Estimate
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.sandwich import meat
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats, Ints
from pysurvstat.metrics.censoring import Censoring, censoring_curve
from pysurvstat.metrics.inputs import complete_rows, training_rows, undefined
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
    against: Any = None,
    train: Any = None,
) -> Any:
    """The share of comparable pairs in which the riskier subject has the earlier event.

    Equal to R's ``concordance(y ~ risk, reverse=TRUE)``. Ties in risk count half, and the
    standard error is the infinitesimal jackknife's.

    Parameters
    ----------
    y : Surv
        Right-censored or (start, stop] outcomes.
    risk : array_like
        Higher means riskier, so negate a predicted time.
    method : {"harrell", "uno"}
        Uno's weights each pair by 1 / G² just before its event, G being the censoring curve, as
        R's ``timewt="n/G2"``. Give it a `tau` at which G is not tiny.
    tau : float, optional
        Count only pairs whose event is at or before this time.
    strata, weights, cluster : array_like, optional
        Pairs are formed within strata. Clusters affect the standard error.
    against : array_like, optional
        A second model's risks for the same rows.
    train : Surv, optional
        For Uno's, take G from this sample and not from `y`.

    Returns
    -------
    Concordance or Difference
        With `against`, the paired difference, `risk` less `against`, and its ``pvalue``.

    References
    ----------
    Harrell et al. (1982), JAMA 247:2543. Uno et al. (2011), Statistics in Medicine 30:1105.

    Examples
    --------
    >>> from pysurvstat import Surv
    >>> round(concordance(Surv([1, 2, 3, 4], [1, 1, 1, 0]), [9, 5, 7, 1]).estimate, 3)
    0.833
    """
    checks.choice("method", method, ("harrell", "uno"))
    if train is not None and method != "uno":
        raise OptionError('train= gives censoring weights, which only method="uno" uses.')
    if isinstance(risk, SurvivalCurves) or isinstance(against, SurvivalCurves):
        raise DataError("concordance needs one risk for each row, such as -curves.rmst(tau).")
    rows = {"risk": risk, "against": against, "strata": strata, "weights": weights}
    responses = ("right",) if method == "uno" else ("right", "counting")
    y, given = complete_rows(y, "The concordance", responses, **rows, cluster=cluster)
    sets = RiskSets(y, given.get("strata"))
    own, clusters = sets.sort_weights(given.get("weights")), sets.sort(given.get("cluster"))
    slot_weight = _uno_weights(sets, own, y, train) if method == "uno" else np.ones(len(sets))
    if tau is not None:
        checks.number("tau", tau)
        slot_weight[sets.time > tau] = 0
    if np.isinf(slot_weight).any():
        nan = undefined("Uno's C", "an event is past the follow-up of train=; give a smaller tau")
        return Concordance(nan) if against is None else Difference(nan)
    found, influence = _index(sets, sets.sort(given["risk"]), own, clusters, slot_weight, 0.0)
    if np.isnan(found.estimate):
        undefined("The concordance", "no pair of subjects is comparable")
    if against is None:
        return found
    other, theirs = _index(sets, sets.sort(given["against"]), own, clusters, slot_weight, 0.0)
    return Difference(found.estimate - other.estimate, _error(influence - theirs, clusters))


def _uno_weights(sets: RiskSets, weights: Floats, y: Surv, train: Any) -> Floats:
    if train is None:
        before = censoring_curve(sets, weights).before
    else:
        before = Censoring(y, training_rows(train, y)).before(sets.time)
    with np.errstate(divide="ignore"):
        return np.where(sets.ending(weights * sets.event) > 0, before**-2, 0)


def sorted_concordance(
    sets: RiskSets, risk: Floats, weights: Floats, cluster: Ints | None, noise: float = 0.0
) -> Concordance:
    """Harrell's C on risk sets that exist already. The arrays are for sorted rows."""
    return _index(sets, risk, weights, cluster, np.ones(len(sets)), noise)[0]


def _index(
    sets: RiskSets,
    risk: Floats,
    weights: Floats,
    cluster: Ints | None,
    slot_weight: Floats,
    noise: float,
) -> tuple[Concordance, Floats]:
    """The concordance, and each row's influence on it."""
    pairs = count_pairs(sets, risk, weights, slot_weight, noise)
    counts, total = tuple(pairs.counts.tolist()), pairs.counts[:3].sum()
    # Weights that enter and leave the risk set can leave a rounding error behind.
    if total <= 1e-12 * weights.max() ** 2:
        return Concordance(np.nan, np.nan, len(risk), counts), np.full(len(risk), np.nan)
    somers = (counts[0] - counts[1]) / total
    influence = weights * (pairs.net - somers * pairs.comparable) / (2 * total)
    found = Concordance(float(somers + 1) / 2, _error(influence, cluster), len(risk), counts)
    return found, influence


def _error(influence: Floats, cluster: Ints | None) -> float:
    return float(np.sqrt(meat(influence[:, None], cluster)[0, 0]))
