"""The Kaplan-Meier model class."""

from dataclasses import dataclass
from typing import Any

from pysurvstat.core import checks
from pysurvstat.core.inference import CONF_TYPES
from pysurvstat.formula.design import Design, Needs
from pysurvstat.models.base import Model
from pysurvstat.models.nonparametric.results import KaplanMeierResults
from pysurvstat.models.options import Controls, Options


@dataclass(frozen=True, kw_only=True, eq=False)
class KaplanMeierOptions(Options):
    weights: Any = None
    strata: Any = None
    cluster: Any = None
    robust: bool | None = None
    conf_type: str = "log"

    def check(self) -> None:
        checks.flag("robust", self.robust, optional=True)
        checks.choice("conf_type", self.conf_type, CONF_TYPES)


class KaplanMeier(Model[KaplanMeierOptions, KaplanMeierResults]):
    """Kaplan-Meier and Nelson-Aalen estimates by group, equal to R's ``survfit``.

    Parameters
    ----------
    y : Surv
        Right-censored or (start, stop] outcomes.
    X : DataFrame or array_like, optional
        Each combination of values is a group. In a formula, ``~ 1`` gives one curve.
    conf_type : {"log", "log-log", "plain", "logit", "arcsin"}
        The scale on which confidence intervals are symmetric.
    weights, strata, cluster, subset : str or array_like, optional
        Weights may be zero. Strata are further groups.
    robust : bool, optional
        The infinitesimal jackknife in place of Greenwood's variance. As in R, the default is to
        use it with clusters, and with weights that are not whole numbers.

    References
    ----------
    Kaplan and Meier (1958), JASA 53:457.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> lung = ps.datasets.load("lung")
    >>> ps.KaplanMeier.from_formula("Surv(time, status) ~ sex", lung).fit().median()
    ... # doctest: +NORMALIZE_WHITESPACE
         estimate  lower  upper
    sex
    1       270.0  212.0  310.0
    2       426.0  348.0  550.0
    """

    Options = KaplanMeierOptions
    needs = Needs(responses=("right", "counting"), groups="strata", zero_weights=True, events=False)

    def fit_design(self, design: Design, controls: Controls) -> KaplanMeierResults:
        return KaplanMeierResults(self, design)
