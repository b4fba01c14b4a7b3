"""What estimates by group have in common: their risk sets, and tables at chosen times."""

from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.columns import Factor
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.curves.proportional import StepGrid
from pysurvstat.core.frames import float_frame
from pysurvstat.core.product_limit import ProductLimit
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.types import Bools, Floats, Ints
from pysurvstat.formula.design import Design
from pysurvstat.models.results import Results


def group_index(groups: Factor | None, names: list[str]) -> pd.Index:
    if groups is None:
        return pd.Index(["all"], name="group")
    if len(names) == 1:
        return pd.Index([*map(itemgetter(0), groups.levels)], name=names[0])
    return pd.MultiIndex.from_tuples(groups.levels, names=names)


class GroupedResults(Results):
    """Curves by group.

    Attributes
    ----------
    groups : Index
        The groups, which label the rows of every table. One curve alone is called "all".
    """

    def __init__(self, model: Any, design: Design) -> None:
        super().__init__(model, design)
        self.sets = sets = RiskSets(design.y, design.strata_codes)
        self._weights, self._cluster = sets.sort_weights(design.weights), sets.sort(design.cluster)
        self.curve = ProductLimit.of(sets, self._weights)
        self._every = np.arange(len(sets.strata_bounds) - 1)

    @cached_property
    def groups(self) -> pd.Index:
        return group_index(self.design.strata, self.design.role_names["strata"])

    def censored_rows(self) -> Bools:
        """A subject with several rows, named by `cluster`, is censored only in the last."""
        y, cluster = self.design.y, self.design.cluster
        if y.start is None or cluster is None:
            return ~y.event
        return ~y.event & (y.time == pd.Series(y.time).groupby(cluster).transform("max").to_numpy())

    def event_counts(self, cause: Any = None) -> Ints:
        """Each group's rows that end in the event, unweighted."""
        return np.bincount(self.sets.stratum, self.sets.n_events).astype(int)

    @cached_property
    def _grid(self) -> StepGrid:
        return StepGrid.of(self.sets, np.ones(len(self.sets), dtype=bool))

    def _table(
        self, times: Any, events: Floats | None, columns: dict[str, tuple[Floats, float]]
    ) -> Any:
        """Rows at each group's event times, or at `times`; with counts if there are `events`.

        A column is its values by slot, and its value before the first.
        """
        sets, curve = self.sets, self.curve
        if times is None:
            slots = np.flatnonzero(curve.n_event > 0)
            group, out = sets.stratum[slots], {"time": sets.time[slots]}
            if events is not None:
                out |= {"n_risk": curve.n_risk[slots], "n_event": events[slots]}
            out |= {name: values[slots] for name, (values, _) in columns.items()}
        else:
            times, grid = np.sort(read_times(times)), self._grid
            points = grid.locate(self._every, times[None])
            group, out = np.repeat(self._every, len(times)), {"time": np.tile(times, len(points))}
            if events is not None:
                so_far = grid.pick(sets.accumulate(events))[points]
                out |= {"n_risk": self._at_risk(times), "n_event": np.diff(so_far, prepend=0)}
            out |= {name: grid.pick(*column)[points] for name, column in columns.items()}
        return {name: values.ravel() for name, values in out.items()}, group

    def _frame(self, columns: dict[str, Floats], group: Ints) -> pd.DataFrame:
        index = None if self.design.strata is None else self.groups.take(group)
        return float_frame(columns, index)

    def _at_risk(self, times: Floats) -> Floats:
        """The weight with ``start < t <= stop``, by group and ascending time."""
        sets, size = self.sets, len(times) + 1
        offset = sets.stratum[sets.slot] * size

        def not_before(values: Floats) -> Floats:
            cells = offset + np.searchsorted(times, values, side="right")
            counts = np.bincount(cells, self._weights, len(self._every) * size).reshape(-1, size)
            return np.cumsum(counts[:, ::-1], axis=1)[:, -2::-1]

        ending = not_before(sets.time[sets.slot])
        return ending if sets.start is None else np.maximum(ending - not_before(sets.start), 0)
