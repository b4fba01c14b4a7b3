"""Cross-validation of any predictive model."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.combined import patchwork
from pysurvstat.core.errors import OptionError, SurvivalWarning, warn
from pysurvstat.core.formatting import format_count, format_number
from pysurvstat.core.report import Report, Section, Summarised, describe_rows
from pysurvstat.models.base import Model
from pysurvstat.models.options import Controls
from pysurvstat.selection.batches import Checked, check_models
from pysurvstat.selection.resampling import HeldOut, Outcome, describe_error, run_folds
from pysurvstat.selection.scoring import METRICS, Scorer, check_scoring, standard_metrics
from pysurvstat.selection.splits import Split, make_splits


@dataclass(frozen=True)
class _Kept:
    scores: list[float]
    curves: SurvivalCurves
    choices: dict[str, Any]


def _keep(scorer: Scorer, held: HeldOut) -> _Kept:
    scores = [
        scorer(metric, held.y, held.curves, held.train) for metric in standard_metrics(held.y)
    ]
    return _Kept(scores, held.curves, held.results.choices())


def require_model(model: Any, caller: str) -> None:
    if not isinstance(model, Model):
        hint = " Pass results.model." if hasattr(model, "model") else ""
        raise OptionError(f"{caller} needs an unfitted model with its data.{hint}")


def cross_validate(
    model: Any,
    folds: Any = 5,
    seed: int = 0,
    *,
    repeats: int = 1,
    groups: Any = None,
    cause: Any = None,
    tau: float | None = None,
    risk: str = "rmst",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> "CrossValidation":
    """Score a model on rows that it has not seen.

    Steps, spline knots, tuning and the curve behind MAE-margin are all learned inside each
    training fold, so ``cross_validate(tune(model))`` is a nested cross-validation.

    Parameters
    ----------
    model : Model
        Unfitted, with its data.
    folds : int or array_like
        How many, stratified on status and time; or each row's fold.
    seed : int
    repeats : int
        How many times to draw the folds.
    groups : str or array_like, optional
        Subjects whose rows stay in one fold, in inner folds too. By default, the model's clusters.
    cause : optional
        For a competing-risk model, the cause to score; the scores are then the AUC at `tau` and
        the integrated Brier score.
    tau : float, optional
        The horizon of the integrated Brier score and of the restricted means; by default the
        90th percentile of the observed times.
    risk : {"rmst", "median"}
        What the C-index ranks subjects by.
    n_jobs : int, optional
        joblib's workers; -1 means all cores. The numbers do not depend on it.
    progress : bool, optional
        By default a long run in a terminal or notebook shows a bar.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> model = ps.CoxKP.from_formula("Surv(time, status) ~ age + sex", ps.datasets.load("lung"))
    >>> list(ps.cross_validate(model).scores)
    ['c_index', 'mae_margin', 'ibs']
    """
    require_model(model, "cross_validate")
    check_scoring(tau, risk)
    controls = Controls(n_jobs=n_jobs, progress=progress)
    model = (model if cause is None else model.update(cause=cause)).grouped(groups)
    checked = check_models([model])
    splits = make_splits(model.source, checked.rows, checked.units, folds, repeats, seed)
    scorer = Scorer.of(model.y[checked.rows], tau, risk)
    outcomes = [own[0] for own in run_folds(checked, splits, partial(_keep, scorer), controls)]
    if all(outcome.error for outcome in outcomes):
        raise outcomes[0].error or AssertionError
    return CrossValidation(model, checked, splits, scorer, outcomes)


class CrossValidation(Summarised):
    """The results of `cross_validate`. Tables have a row for each fold, numbered from 1.

    Attributes
    ----------
    scores : DataFrame
        ``c_index``, ``mae_margin`` and ``ibs``; NaN where undefined or where the fit failed.
    choices : DataFrame
        What each training fold chose: options, a learner, selected columns.
    failures : Series
        Why the fit failed, for the folds where it did.
    curves : SurvivalCurves
        Each of the model's rows as predicted when it was held out, in the first repeat.
    folds : DataFrame
        Each row's fold in each repeat; 0 for a row that was not used.
    tau : float
    nobs : int
    """

    def __init__(
        self,
        model: Model,
        checked: Checked,
        splits: list[Split],
        scorer: Scorer,
        outcomes: list[Outcome],
    ) -> None:
        self.model, self.tau, self.nobs = model, scorer.tau, len(checked.rows)
        self._splits, self._outcomes = splits, outcomes
        self._dropped, self._risk = checked.dropped, scorer.risk
        pairs = [(split.repeat + 1, split.fold + 1) for split in splits]
        index = pd.MultiIndex.from_tuples(pairs, names=["repeat", "fold"])
        index = index if splits[-1].repeat else index.droplevel("repeat")
        kept = [outcome.value for outcome in outcomes]
        rows = [own.scores if own else [np.nan] * len(standard_metrics(model.y)) for own in kept]
        self.scores = pd.DataFrame(rows, index, standard_metrics(model.y))
        self.choices = pd.DataFrame([own.choices if own else {} for own in kept], index)
        reasons = [outcome.error and describe_error(outcome.error) for outcome in outcomes]
        self.failures = pd.Series(reasons, index, dtype=object, name="error").dropna()
        troubles = Counter(each for outcome in outcomes for each in dict.fromkeys(outcome.warnings))
        troubles.update((SurvivalWarning, f"The fit failed. {reason}") for reason in self.failures)
        self._notes = []
        for (category, message), count in troubles.items():
            self._notes.append(f"In {count} of {len(splits)} folds: {message}")
            warn(self._notes[-1], category)

    def out_of_fold(self, repeat: int = 1) -> SurvivalCurves:
        """`curves` of any repeat."""
        parts = [
            (split.test, outcome.value.curves)
            for split, outcome in zip(self._splits, self._outcomes)
            if split.repeat == repeat - 1 and outcome.value
        ]
        if not parts:
            raise OptionError(f"Repeat {repeat} has no fitted fold.")
        table = self.model.source.table
        plain = [(rows, getattr(curves, "complement", curves)) for rows, curves in parts]
        whole, first = patchwork(plain, table.index, labelled=table.labelled), parts[0][1]
        return first.from_complement(whole, first.cause) if hasattr(first, "cause") else whole

    @property
    def curves(self) -> SurvivalCurves:
        return self.out_of_fold()

    @property
    def folds(self) -> pd.DataFrame:
        labels = np.zeros((len(self.model.y), self._splits[-1].repeat + 1), dtype=int)
        for split in self._splits:
            labels[split.test, split.repeat] = split.fold + 1
        repeats = pd.RangeIndex(1, labels.shape[1] + 1, name="repeat")
        return pd.DataFrame(labels, self.model.source.table.index, repeats)

    def summary_frame(self) -> pd.DataFrame:
        """Each metric's ``mean`` and ``sd`` over the ``folds`` in which it is defined."""
        scores = self.scores
        return pd.DataFrame({"mean": scores.mean(), "sd": scores.std(), "folds": scores.count()})

    def report(self, alpha: float = 0.05) -> Report:
        last = self._splits[-1]
        facts = {
            "Formula": self.model.formula,
            "Rows": describe_rows(self.nobs, self._dropped),
            "Folds": f"{last.fold + 1}" + f", repeated {last.repeat + 1} times" * bool(last.repeat),
            "Horizon": f"{self.tau:.5g}",
            "C-index by": "restricted mean" if self._risk == "rmst" else "median",
        }
        frame = self.summary_frame().rename({name: title for name, (title, _) in METRICS.items()})
        columns = {
            "mean": ("mean", format_number),
            "sd": ("± SD", lambda value: f"± {format_number(value)}"),
            "folds": ("folds", format_count),
        }
        title = f"Cross-validation of {self.model.title}"
        return Report(title, facts, [Section(frame, columns)], notes=self._notes)

    def __repr__(self) -> str:
        return str(self.summary())
