"""Predicted cumulative incidence under competing risks."""

from typing import Any

import pandas as pd

from pysurvstat.core.curves.curves import SurvivalCurves


class IncidenceCurves:
    """Each subject's chance of having had one `cause` by each time.

    Competing-risk models return these from ``predict_incidence``. The constructor wraps a
    rows-by-times array of step curves made elsewhere. Past its last time a curve stays flat.

    Attributes
    ----------
    cause
    complement : SurvivalCurves
        One less the incidence. It is no survival curve, since other causes end lives too.

    Examples
    --------
    >>> IncidenceCurves([1, 2], [[0.25, 0.5]], cause="relapse").time_lost(3).tolist()
    [0.75]
    """

    def __init__(self, times: Any, values: Any, cause: Any = None) -> None:
        remaining = 1 - (
            values if isinstance(values, pd.DataFrame) else pd.DataFrame(values).to_numpy()
        )
        self.complement, self.cause = SurvivalCurves(times, remaining), cause

    @classmethod
    def from_complement(cls, complement: SurvivalCurves, cause: Any) -> "IncidenceCurves":
        curves = object.__new__(cls)
        curves.complement, curves.cause = complement, cause
        return curves

    @property
    def index(self) -> pd.Index:
        return self.complement.index

    def __len__(self) -> int:
        return len(self.complement)

    def __getitem__(self, positions: Any) -> "IncidenceCurves":
        return self.from_complement(self.complement[positions], self.cause)

    def __repr__(self) -> str:
        return f"<IncidenceCurves of cause {self.cause!r} for {len(self):,} subjects>"

    def at(self, times: Any) -> pd.DataFrame:
        """Incidence, with a row for each subject and a column for each time."""
        return 1 - self.complement.at(times)

    def quantile(self, q: float) -> pd.Series:
        """When the incidence reaches `q`; NaN if it never does."""
        return self.complement.quantile(q)

    def time_lost(self, tau: float) -> pd.Series:
        """The area under each curve up to `tau`: the mean time lost to this cause."""
        return (tau - self.complement.rmst(tau)).rename("time_lost")

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the curves; see `pysurvstat.plots.survival_curves`."""
        from pysurvstat.plots.curves import survival_curves

        return survival_curves(self, ax=ax, **options)
