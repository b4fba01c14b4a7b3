"""The results of tuning, and of the super learner."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.columns import label
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.combined import mixture
from pysurvstat.core.formatting import format_number
from pysurvstat.core.report import Report, Section, describe_rows
from pysurvstat.models.results import SHOWN, Saveable
from pysurvstat.selection.scoring import METRICS, Scorer


class SelectionResults(Saveable):
    """The candidates' scores, and the winner refitted on all rows.

    Whatever else the winner's results have, such as `params`, is available here too.

    Attributes
    ----------
    leaderboard : DataFrame
        A row for each candidate, best first: its choices, its mean score and ``sd`` over the
        folds, any ``error`` or ``warning``, and its ``weight`` in the predictions. The best score
        flatters the winner; `cross_validate` the model for an honest one.
    best : results
        The refitted winner; in a stack, the member with the largest weight.
    best_options : dict
        Its choices.
    members : list of (float, results)
        Every refitted candidate, with its weight.
    """

    def __init__(
        self,
        model: Any,
        board: pd.DataFrame,
        fits: dict[int, Any],
        choices: list[dict[str, Any]],
        scorer: Scorer,
        dropped: dict[str, int],
    ) -> None:
        self.model, self.tau, self._dropped = model, scorer.tau, dropped
        order = board.loc[list(fits), "weight"].sort_values(ascending=False, kind="stable")
        self.members = [(float(weight), fits[k]) for k, weight in order.items()]
        self.best_options = choices[order.index[0]]
        self._title, self._remarks = model.title, model.remarks()
        self._last_time = float(self.best.design.y.time.max())
        self._ranked_choices = [choices[k] for k in board.index]
        self.leaderboard = board.set_axis(pd.RangeIndex(1, len(board) + 1, name="rank"))

    @property
    def best(self) -> Any:
        return self.members[0][1]

    def __getattr__(self, name: str) -> Any:
        members = self.__dict__.get("members", [])
        shared = name in ("nobs", "n_events", "n_dropped", "design")
        if name.startswith("_") or not members or (len(members) > 1 and not shared):
            raise AttributeError(f"These results have no {name!r}; for a stack, see .members.")
        return getattr(self.best, name)

    def predict_survival(self, new: Any = None, **arrays: Any) -> SurvivalCurves:
        """The winner's curves, or the weighted mean of the stack's up to the last training time."""
        curves = [results.predict_survival(new, **arrays) for _, results in self.members]
        if len(curves) == 1:
            return curves[0]
        weights = np.array([weight for weight, _ in self.members])
        return mixture(curves, weights, self._last_time)

    def choices(self) -> dict[str, Any]:
        """What was chosen, here and by the winner's own steps."""
        weighted = self.leaderboard[self.leaderboard["weight"] > 0]
        stack = (
            dict(zip(weighted["learner"], weighted["weight"])) if len(self.members) > 1 else None
        )
        return self.best_options | self.best.choices() | ({"weights": stack} if stack else {})

    def problems(self) -> list[str]:
        return [problem for _, results in self.members for problem in results.problems()]

    def report(self, alpha: float = 0.05) -> Report:
        options, board = self.model.options, self.leaderboard
        title, names = METRICS[options.metric][0], [_describe(own) for own in self._ranked_choices]
        horizon = f" to {self.tau:.5g}" * (options.metric == "ibs")
        facts = {
            "Formula": self.model.formula,
            "Rows": describe_rows(self.nobs, self._dropped),
            "Events": f"{self.n_events:,}",
            "Criterion": f"{title}{horizon}, over {options.folds} folds",
            "Chosen": "a stack, by weight" if self.members[1:] else _describe(self.best_options),
        }
        # The leaders, and the best of each learner.
        shown = (board.index <= SHOWN - 5) | (board["weight"] > 0)
        if "learner" in board:
            shown |= ~board["learner"].duplicated()
        shown &= board["error"] == ""
        frame = board.assign(rank=board.index).set_axis(names)[shown.to_numpy()]
        columns: dict[str, Any] = {"rank": ("rank", "{:.0f}".format)}
        columns[options.metric] = title, lambda value: format_number(value, 4)
        columns["sd"] = "SD", lambda value: format_number(value, 4)
        if len(self.members) > 1:
            columns["weight"] = "weight", lambda value: f"{value:.2f}" if value else ""
        notes = []
        if len(frame) < len(board):
            notes.append(f"{len(frame)} of {len(board)} candidates are shown; see .leaderboard.")
        for reason, failed in board[board["error"] != ""].groupby("error", sort=False):
            notes.append(f"Failed ({len(failed)}, such as {names[failed.index[0] - 1]}): {reason}")
        notes += self._remarks + self.problems()
        notes.append(
            "The best score flatters the winner. For an honest one, cross_validate the model."
        )
        section = Section(frame[list(columns)], columns, "Leaderboard")
        return Report(self._title[0].upper() + self._title[1:], facts, [section], notes=notes)

    def __repr__(self) -> str:
        return f"<Results of {self._title}: {_describe(self.best_options)}; see .summary()>"


def _describe(choices: dict[str, Any]) -> str:
    parts = [
        str(value) if name in ("learner", "features") else f"{name}={_short(value)}"
        for name, value in choices.items()
    ]
    return ", ".join(parts) or "defaults"


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else label(value)
