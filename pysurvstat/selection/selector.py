"""A model that chooses among candidates by inner cross-validation, and then refits."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.errors import DataError, OptionError, warn
from pysurvstat.core.parallel import one_blas_thread
from pysurvstat.formula.design import Design
from pysurvstat.models.base import Model
from pysurvstat.models.options import Controls, PredictiveOptions
from pysurvstat.selection.batches import check_models
from pysurvstat.selection.resampling import HeldOut, Outcome, describe_error, run_folds
from pysurvstat.selection.results import SelectionResults
from pysurvstat.selection.scoring import METRICS, Scorer, check_scoring
from pysurvstat.selection.splits import make_splits
from pysurvstat.selection.stacking import stacking_weights


@dataclass(frozen=True, kw_only=True, eq=False)
class SelectorOptions(PredictiveOptions):
    metric: str = "ibs"
    folds: int = 5
    repeats: int = 1
    seed: int = 0
    groups: Any = None
    tau: float | None = None
    risk: str = "rmst"

    def check(self) -> None:
        super().check()
        checks.choice("metric", self.metric, METRICS)
        checks.count("folds", self.folds, 2)
        checks.count("repeats", self.repeats)
        checks.count("seed", self.seed, 0)
        check_scoring(self.tau, self.risk)


S = TypeVar("S", bound=SelectorOptions)


@dataclass(frozen=True)
class Candidate:
    """A model, and what sets it apart from the others."""

    choices: dict[str, Any]
    model: Model


def _score(scorer: Scorer, metric: str, held: HeldOut) -> float:
    return scorer(metric, held.y, held.curves, held.train)


class Selector(Model[S, SelectionResults]):
    """A subclass says what the `candidates` are."""

    composite = True

    @abstractmethod
    def candidates(self) -> list[Candidate]: ...

    def members(self, board: pd.DataFrame) -> list[int]:
        """The candidates to combine, given those that worked, best first."""
        return [board.index[0]]

    def design(self) -> Design:
        """That of one candidate, on the rows that all of them can use."""
        checked = check_models([candidate.model for candidate in self.candidates()])
        design = checked.design
        narrowed = design.take(np.flatnonzero(np.isin(design.positions, checked.rows)))
        return replace(narrowed, dropped=checked.dropped)

    def fit_design(self, design: Design, controls: Controls) -> SelectionResults:
        return self.fit_with(controls)

    def fit_with(self, controls: Controls) -> SelectionResults:
        if controls.start_params is not None:
            raise OptionError("start_params cannot serve candidates with different parameters.")
        options, candidates = self.options, self.candidates()
        checked = check_models([candidate.model for candidate in candidates])
        y = self.y[checked.rows]
        kinds = {"c_index": ("right", "counting"), "mae_margin": ("right",)}
        y.require(kinds.get(options.metric, ("right", "mstate")), f'metric="{options.metric}"')
        splits = make_splits(
            self.source, checked.rows, checked.units, options.folds, options.repeats, options.seed
        )
        scorer = Scorer.of(y, options.tau, options.risk)
        by_fold = run_folds(checked, splits, partial(_score, scorer, options.metric), controls)
        board = _leaderboard(
            candidates,
            [[own[k] for own in by_fold] for k in range(len(candidates))],
            options.metric,
        )
        if len(failed := board[board["error"] != ""]):
            warn(
                f"{len(failed)} of {len(board)} candidates failed; the leaderboard says why. "
                f"The first: {failed['error'].iloc[0]}"
            )
        chosen, weights = self.members(board[board["error"] == ""]), np.ones(1)
        if len(chosen) > 1:
            weights = stacking_weights(checked.only(chosen), chosen, splits, scorer, controls)
        board["weight"] = pd.Series(weights, chosen).reindex(board.index, fill_value=0.0)
        usable = np.isin(np.arange(len(self.y)), checked.rows)
        with one_blas_thread():
            fits = {
                k: _refit(candidates[k].model, usable, checked.dropped, controls)
                for k, w in zip(chosen, weights)
                if w
            }
        return SelectionResults(
            self, board, fits, [c.choices for c in candidates], scorer, checked.dropped
        )


def _refit(model: Model, usable: Any, dropped: dict[str, int], controls: Controls) -> Any:
    """Fit on the rows that the candidates were compared on."""
    if model.composite:
        return model.update(usable).fit_with(controls)
    design = model.design()
    if len(design.positions) > usable.sum():
        model = model.update(usable)
        design = replace(model.design(), dropped=dropped)
    return model.fit_design(design, controls)


def _leaderboard(
    candidates: list[Candidate], outcomes: list[list[Outcome]], metric: str
) -> pd.DataFrame:
    """Candidates by their mean score, best first, and then those that failed in any fold."""
    scores = np.array([[np.nan if o.error else o.value for o in own] for own in outcomes])
    errors = [next((o.error for o in own if o.error), None) for own in outcomes]
    if all(errors):
        raise errors[0] or AssertionError
    # A fold in which the metric is undefined for everyone is left out for everyone.
    defined = ~np.isnan(scores).all(axis=0)
    if not defined.any():
        cause = next((o.warnings[-1][1] for own in outcomes for o in own if o.warnings), "")
        raise DataError(f"No fold can be scored. {cause} Use fewer folds, or a smaller tau.")
    table = pd.DataFrame(scores[:, defined])
    board = pd.DataFrame([candidate.choices for candidate in candidates], table.index, dtype=object)
    board[metric], board["sd"] = table.mean(axis=1, skipna=False), table.std(axis=1, skipna=False)
    unscored = np.where(board[metric].isna(), "Its score is undefined in some fold.", "")
    board["error"] = [
        describe_error(error) if error else str(own) for error, own in zip(errors, unscored)
    ]
    board["warning"] = [next((o.warnings[0][1] for o in own if o.warnings), "") for own in outcomes]
    if (board["error"] != "").all():
        raise DataError(f"No candidate could be scored in every fold. {board['error'].iloc[0]}")
    return board.sort_values(metric, ascending=METRICS[metric][1] > 0, kind="stable")
