"""What the results of competing-risk models share."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

from pysurvstat.core.curves import Evaluator
from pysurvstat.core.curves.incidence import IncidenceCurves
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.results import Results


class IncidenceResults(Results):
    """A family writes `complement`."""

    @property
    def causes(self) -> tuple[Any, ...]:
        return self.design.y.causes

    @abstractmethod
    def complement(self, rows: NewRows, cause: int) -> Evaluator:
        """One less the incidence of the cause at this position, for coded rows."""

    def chosen(self, cause: Any) -> int:
        """The position of the cause that is asked for, or else of the model's own."""
        return self.design.y.cause_position(self.model.options.cause if cause is None else cause)

    def curves(self, rows: NewRows, cause: Any = None) -> IncidenceCurves:
        complement = rows.curves(self.complement(rows, k := self.chosen(cause)))
        return IncidenceCurves.from_complement(complement, self.causes[k])

    def predict_incidence(
        self, new: Any = None, cause: Any = None, *, strata: Any = None, offset: Any = None
    ) -> IncidenceCurves:
        """Each subject's cumulative incidence of `cause`, which by default is the model's own.

        The other arguments are those of ``predict_survival`` in other models.
        """
        return self.curves(self.design.rows(new, strata=strata, offset=offset), cause)

    @cached_property
    def _cause_counts(self) -> list[int]:
        return [int(self.design.y.is_cause(cause).sum()) for cause in self.causes]

    def facts(self) -> dict[str, str]:
        counts = (f"{n:,} of cause {cause}" for n, cause in zip(self._cause_counts, self.causes))
        return super().facts() | {"Events": ", ".join(counts)}
