"""The results of a random survival forest."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.curves import BLOCK_CELLS
from pysurvstat.core.formatting import format_count, format_number
from pysurvstat.core.parallel import parallel_map
from pysurvstat.core.report import Report, Section
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.types import Bools, Floats, Ints
from pysurvstat.formula.design import Design
from pysurvstat.formula.recipe import NewRows
from pysurvstat.metrics.discrimination import Concordance, sorted_concordance
from pysurvstat.models.forest.curves import ForestEvaluator
from pysurvstat.models.forest.forest import Forest
from pysurvstat.models.forest.routing import permuted_changes
from pysurvstat.models.options import Controls
from pysurvstat.models.results import SHOWN, PredictiveResults


class ForestResults(PredictiveResults):
    """A fitted forest.

    Attributes
    ----------
    oob_concordance : Concordance
        Harrell's C of each training row's risk from the trees that never saw it.
    """

    _n_jobs = -1

    def __init__(
        self, model: Any, design: Design, forest: Forest, settings: dict[str, int], n_jobs: int
    ) -> None:
        super().__init__(model, design)
        self.forest, self.settings, self._n_jobs = forest, settings, n_jobs

    def evaluator(self, rows: NewRows) -> ForestEvaluator:
        return ForestEvaluator(self.forest, rows.X)

    def _blocks(self, rows: Ints) -> list[Ints]:
        cells = len(rows) * (len(self.forest.roots) + len(self.design.names))
        return np.array_split(rows, cells // BLOCK_CELLS + 1)

    @cached_property
    def _leaf_risk(self) -> Floats:
        return self.forest.time_lost()

    def _risk(self, X: Floats, used: Bools | None = None) -> Floats:
        leaves = self.forest.leaves(X, used)
        counted = leaves >= 0
        return np.sum(self._leaf_risk[leaves] * counted, axis=0) / counted.sum(axis=0)

    def predict(self, new: Any = None, kind: str = "risk") -> pd.Series:
        """Risk, as the time that a subject is expected to lose before the last training time."""
        checks.choice("kind", kind, ("risk",))
        rows = self.design.rows(new)
        risk = [self._risk(rows.X[block]) for block in self._blocks(np.arange(len(rows.X)))]
        return rows.series(np.concatenate(risk), kind)

    @cached_property
    def _left_out(self) -> Bools:
        """Whether some tree never saw each training row."""
        always = np.bitwise_and.reduce(self.forest.in_bag)
        return np.unpackbits(always, count=self.nobs) == 0

    def oob_survival(self) -> SurvivalCurves:
        """Each training row's curve from the trees that never saw it; NaN if there are none."""
        design, rows = self.design, np.flatnonzero(self._left_out)
        evaluator = ForestEvaluator(self.forest, design.X[rows], rows)
        return SurvivalCurves.from_evaluator(
            evaluator, design.index, ~self._left_out, labelled=design.labelled
        )

    @cached_property
    def _oob(self) -> tuple[RiskSets, Floats] | None:
        rows = np.flatnonzero(self._left_out)
        if not len(rows):
            return None

        def risk(block: Ints) -> Floats:
            return self._risk(self.design.X[block], self.forest.out_of_bag(block))

        parts = parallel_map(risk, self._blocks(rows), n_jobs=self._n_jobs, threads=True)
        return RiskSets(self.design.y[rows]), np.concatenate(parts)

    def _concordance(self, change: Floats | float) -> Concordance:
        if self._oob is None:
            return Concordance(np.nan)
        sets, risk = self._oob
        return sorted_concordance(sets, sets.sort(risk + change), sets.sort_weights(None), None)

    @cached_property
    def oob_concordance(self) -> Concordance:
        return self._concordance(0.0)

    def importance(self, *, n_jobs: int | None = None, progress: bool | None = None) -> pd.Series:
        """How far `oob_concordance` falls when each column is permuted, largest first.

        Each tree gets its own permutation, fixed by the model's seed. By default it runs on as many
        threads as the fit did.
        """
        n_jobs = Controls(n_jobs=n_jobs, progress=progress).n_jobs or self._n_jobs
        forest, X, leaf_risk = self.forest, np.ascontiguousarray(self.design.X), self._leaf_risk
        donors = np.random.default_rng(self.model.options.seed).permutation(len(X))

        def changes(rows: Ints) -> Floats:
            used, out = forest.out_of_bag(rows), np.zeros((len(rows), X.shape[1]))
            permuted_changes(X, rows, used, donors, *forest.nodes, leaf_risk, out)
            return out / used.sum(axis=0)[:, None]

        blocks = self._blocks(np.flatnonzero(self._left_out))
        parts = parallel_map(
            changes, blocks, n_jobs=n_jobs, progress=progress, label="Importance", threads=True
        )
        permuted = [self._concordance(change).estimate for change in np.concatenate(parts).T]
        drops = self.oob_concordance.estimate - np.array(permuted)
        series = pd.Series(drops, self.design.names, name="importance")
        return series.sort_values(ascending=False, kind="stable")

    @cached_property
    def _n_incomplete(self) -> int:
        return int(np.count_nonzero(np.isnan(self.design.X).any(axis=1)))

    def report(self, alpha: float = 0.05) -> Report:
        forest, settings, names = self.forest, self.settings, self.design.names
        facts = self.facts()
        facts["Trees"] = f"{len(forest.roots):,}, each on {settings['sample']:,} rows"
        facts["Splits"] = (
            f"log-rank; mtry {settings['mtry']} of {len(names):,}, node size "
            f"{settings['node_size']}, {settings['n_cuts']} random cuts"
        )
        if gaps := self._n_incomplete:
            facts["Missing values"] = f"in {gaps:,} rows, which are kept"
        first = forest.column[forest.roots]
        first = np.bincount(first[first >= 0], minlength=len(names))
        frame = pd.DataFrame({"count": first, "share": first / len(forest.roots)}, names)
        frame = frame.sort_values("count", ascending=False, kind="stable").head(SHOWN)
        columns = {"count": ("trees", format_count), "share": ("share", format_number)}
        section = Section(frame[frame["count"] > 0], columns, "First split of the trees")
        closing = {"Out-of-bag concordance": str(self.oob_concordance)}
        notes = ["For permutation importance, call .importance()."]
        return Report("Random survival forest", facts, [section], closing, notes)
