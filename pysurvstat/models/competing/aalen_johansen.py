"""The Aalen-Johansen estimate of cumulative incidence."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves.proportional import ProportionalEvaluator
from pysurvstat.core.formatting import format_count, format_level, format_number, format_time
from pysurvstat.core.inference import CONF_TYPES, survival_limits
from pysurvstat.core.product_limit import ratio
from pysurvstat.core.report import Report, Section
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.design import Design, Needs
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.base import Model
from pysurvstat.models.competing.incidence import IncidenceResults
from pysurvstat.models.nonparametric.grouped import GroupedResults
from pysurvstat.models.nonparametric.jackknife import Part, jackknife_variance
from pysurvstat.models.options import Controls, Options


class AalenJohansenResults(IncidenceResults, GroupedResults):
    """The cumulative incidence of each of the `causes`, by group."""

    @cached_property
    def _cause(self) -> Any:
        """Each sorted row's cause, from 1; 0 if it is censored."""
        return self.sets.sort(self.design.y.cause * self.design.y.event)

    def event_counts(self, cause: Any = None) -> Ints:
        own = self._cause == self.design.y.cause_position(cause) + 1
        return np.bincount(self.sets.stratum[self.sets.slot[own]], minlength=len(self._every))

    def _incidence(self, k: int) -> tuple[Floats, Floats, Floats, Floats]:
        """Which sorted rows have this cause; by slot its events, their worth, and the incidence."""
        sets, curve = self.sets, self.curve
        own = self._cause == k + 1
        events = sets.ending(self._weights * own)
        worth = ratio(curve.before, curve.n_risk)
        return own, events, worth, np.minimum(sets.accumulate(worth * events), 1)

    def _error(self, k: int) -> Floats:
        sets, curve, (own, events, worth, incidence) = self.sets, self.curve, self._incidence(k)
        # An event of this cause adds to the incidence, and any event takes from what comes later.
        gain = ratio(np.ones(len(sets)), curve.survivors)
        anyone, earlier = (Part.of(sets, g, curve.hazard) for g in (gain, gain * incidence))
        direct = Part(
            own * worth[sets.slot] + earlier.jump,
            worth * ratio(events, curve.n_risk) + earlier.drift,
        )
        parts = [direct, anyone._replace(factor=-incidence)]
        variance = jackknife_variance(sets, self._weights, self._cluster, parts)
        return np.sqrt(variance) * (incidence > 0)

    @cached_property
    def _errors(self) -> list[Floats]:
        return [self._error(k) for k in range(len(self.causes))]

    def _one_cause(self, k: int, times: Any, alpha: float) -> pd.DataFrame:
        (_, events, _, incidence), se = self._incidence(k), self._errors[k]
        out, group = self._table(times, events, {"incidence": (incidence, 0.0), "se": (se, 0.0)})
        log_se = ratio(out["se"], out["incidence"])
        limits = survival_limits(out["incidence"], log_se, alpha, self.model.options.conf_type)
        out["lower"], out["upper"] = np.nan_to_num(limits)
        frame = self._frame(out, group)
        frame.insert(0, "cause", self.causes[k])
        return frame

    def summary_frame(
        self, times: Any = None, alpha: float = 0.05, *, cause: Any = None
    ) -> pd.DataFrame:
        """The incidence of every cause, or of one, at the event times or at `times`.

        The columns are ``cause``, ``time``, ``n_risk``, ``n_event``, ``incidence``, ``se``,
        ``lower`` and ``upper``, and the index is the group.
        """
        wanted = range(len(self.causes)) if cause is None else [self.design.y.cause_position(cause)]
        frames = [self._one_cause(k, times, alpha) for k in wanted]
        return pd.concat(frames, ignore_index=self.design.strata is None)

    def complement(self, rows: NewRows, cause: int) -> ProportionalEvaluator:
        with np.errstate(divide="ignore"):
            exponent = -np.log1p(-self._grid.pick(self._incidence(cause)[3]))
        return ProportionalEvaluator(self._grid, exponent, rows.strata, np.zeros(len(rows.strata)))

    def report(self, alpha: float = 0.05) -> Report:
        end, level = float(self._grid.end(self._every).min()), format_level(alpha)
        columns = {
            "n_event": ("events", format_count),
            "incidence": ("incidence", format_number),
            "lower": (f"lower {level}", format_number),
            "upper": (f"upper {level}", format_number),
        }
        sections = [
            Section(
                self._one_cause(k, end, alpha).set_axis(self.groups),
                columns,
                f"Cause {cause}, by time {format_time(end)}",
            )
            for k, cause in enumerate(self.causes)
        ]
        return Report("Aalen-Johansen cumulative incidence", self.facts(), sections)


@dataclass(frozen=True, kw_only=True, eq=False)
class AalenJohansenOptions(Options):
    weights: Any = None
    strata: Any = None
    cluster: Any = None
    conf_type: str = "log"
    cause: Any = None

    def check(self) -> None:
        checks.choice("conf_type", self.conf_type, CONF_TYPES)


class AalenJohansen(Model[AalenJohansenOptions, AalenJohansenResults]):
    """Cumulative incidence under competing risks, by group, equal to R's ``survfit``.

    Standard errors are the infinitesimal jackknife's.

    Parameters
    ----------
    y : Surv
        With ``type="mstate"``; (start, stop] rows are allowed. Give `cluster` if a subject has
        several rows.
    X, conf_type, weights, strata, cluster, subset : optional
        As in `KaplanMeier`.
    cause : optional
        The cause that predictions are about unless they name another.

    References
    ----------
    Aalen and Johansen (1978), Scandinavian Journal of Statistics 5:141.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> formula, pbc = 'Surv(time, status, type="mstate") ~ 1', ps.datasets.load("pbc")
    >>> res = ps.AalenJohansen.from_formula(formula, pbc).fit()
    >>> res.summary_frame(1826)["incidence"].round(2).tolist()
    [0.04, 0.29]
    """

    Options = AalenJohansenOptions
    needs = Needs(responses=("mstate",), groups="strata", zero_weights=True)

    def fit_design(self, design: Design, controls: Controls) -> AalenJohansenResults:
        return AalenJohansenResults(self, design)
