"""Fitting models on training folds and predicting the held-out rows.

A fold's model gets only the training rows, so whatever it learns, it learns there. What the
folds share is what no outcome and no covariate value can affect: the parsed formula, the
factors' levels and, where the formula learns nothing else, the coded matrix.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.errors import collected_warnings
from pysurvstat.core.parallel import one_blas_thread, parallel_map, workers
from pysurvstat.core.steps import FittedStep
from pysurvstat.core.surv import Surv
from pysurvstat.models.base import Model
from pysurvstat.models.options import Controls
from pysurvstat.selection.batches import Batch, Checked, sharing_steps
from pysurvstat.selection.splits import Split


@dataclass
class Outcome:
    """What became of one model in one fold."""

    value: Any = None
    error: Exception | None = None
    warnings: list[tuple[type, str]] = field(default_factory=list)


@dataclass(frozen=True)
class HeldOut:
    """A model fitted on the training rows, and its curves for the others."""

    results: Any
    curves: SurvivalCurves
    y: Surv
    train: Surv


def describe_error(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _fit_batch(
    batch: Batch, split: Split, controls: Controls, memory: dict[Any, FittedStep]
) -> Iterator[Callable[[], HeldOut]]:
    """For each model, a function that gives its held-out curves or raises its error."""
    source = batch.models[0].source
    training, testing = source.take(split.train), source.take(split.test)
    models = [model.from_source(training, model.options) for model in batch.models]
    if models[0].composite:
        results = models[0].fit_with(controls)
        predict = (
            results.predict_incidence if source.y.type == "mstate" else results.predict_survival
        )
        yield lambda: HeldOut(results, predict(testing.table), testing.y, training.y)
        return
    if batch.coded is None:
        design = replace(sharing_steps(models[0], memory).design(), shared=True)
        rows = design.rows(testing.table)
    else:
        design, rows = batch.coded.split(split.train, split.test)
    try:
        with collected_warnings() as found:
            fitted = type(models[0]).fit_many(models, design, controls)
    except Exception:
        if len(models) == 1:
            raise
        fitted, found = [None] * len(models), []

    def finish(model: Model, results: Any) -> HeldOut:
        # Fit alone where the batch failed, so that one bad candidate costs only itself.
        if results is None:
            results = model.fit_design(design, controls)
        elif found:
            results.warn_of_problems()
        return HeldOut(results, results.curves(rows), testing.y, training.y)

    for model, results in zip(models, fitted):
        yield lambda model=model, results=results: finish(model, results)  # type: ignore[misc]


@dataclass(frozen=True, eq=False)
class _Task:
    """One fold's work, as it is sent to a worker. joblib's Dask back end hashes it."""

    batches: list[Batch]
    keep: Callable[[HeldOut], Any]
    controls: Controls

    def __call__(self, split: Split) -> dict[int, Outcome]:
        outcomes, memory = {}, dict[Any, FittedStep]()
        with one_blas_thread():
            for batch in self.batches:
                try:
                    with collected_warnings() as shared:
                        fits = list(_fit_batch(batch, split, self.controls, memory))
                except Exception as error:
                    outcomes.update({place: Outcome(error=error) for place in batch.places})
                    continue
                for place, fit in zip(batch.places, fits):
                    outcome = outcomes[place] = Outcome()
                    try:
                        with collected_warnings() as own:
                            outcome.value = self.keep(fit())
                        outcome.warnings = shared + own
                    except Exception as error:
                        outcome.error = error
        return outcomes


def run_folds(
    checked: Checked, splits: list[Split], keep: Callable[[HeldOut], Any], controls: Controls
) -> list[dict[int, Outcome]]:
    """For each split, each candidate's outcome: what `keep` makes of it, or its error.

    A candidate that fails the checks has that error in every split.
    """
    parallel = workers(controls.n_jobs) > 1
    inner = replace(controls, n_jobs=1 if parallel else controls.n_jobs, progress=False)
    task = _Task(checked.batches, keep, inner)
    found = parallel_map(
        task, splits, n_jobs=controls.n_jobs, progress=controls.progress, label="Folds"
    )
    return [{place: Outcome(error=e) for place, e in checked.errors.items()} | own for own in found]
