"""Fitting models on training folds and predicting the held-out rows.

A fold's model gets only the training rows, so whatever it learns, it learns there. What the
folds share is what no outcome and no covariate value can affect: the parsed formula, the
factors' levels and, where the formula learns nothing else, the coded matrix.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.columns import to_column, to_factor
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.errors import DataError, OptionError, collected_warnings
from pysurvstat.core.folds import make_folds
from pysurvstat.core.parallel import one_blas_thread, parallel_map, workers
from pysurvstat.core.steps import FittedStep, Step, Training
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Ints
from pysurvstat.formula.design import Design
from pysurvstat.models.base import Model
from pysurvstat.models.options import Controls


@dataclass(frozen=True)
class Split:
    """Positions among the model's raw rows."""

    repeat: int
    fold: int
    train: Ints
    test: Ints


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


def make_splits(
    source: Any, rows: Ints, units: Ints | None, folds: Any, repeats: int, seed: int
) -> list[Split]:
    """Splits of the usable `rows`. `folds` is their number, or each raw row's fold."""
    checks.count("repeats", repeats)
    checks.count("seed", seed, 0)
    y = source.y[rows]
    if np.ndim(folds):
        checks.shared_index({"the model": source.table, "folds": folds})
        labels = [to_factor(to_column(folds, "folds"))[rows].without_unused().codes]
        if repeats > 1 or labels[0].min() < 0 or labels[0].max() < 1:
            raise OptionError("Given folds must be two or more, cover every row, and not repeat.")
        if units is not None and len(np.unique([units, labels[0]], axis=1).T) > len(
            np.unique(units)
        ):
            raise OptionError("These folds split the rows of a subject or cluster.")
    else:
        checks.count("folds", folds, 2)
        if units is None:
            _check_one_row_each(y)
        rng = np.random.default_rng(seed)
        labels = [make_folds(y, folds, rng, units) for _ in range(repeats)]
    return [
        Split(repeat, fold, rows[own != fold], rows[own == fold])
        for repeat, own in enumerate(labels)
        for fold in range(own.max() + 1)
    ]


def _check_one_row_each(y: Surv) -> None:
    """A subject's later rows start where an earlier one stopped, and must not be held out alone."""
    if y.continues():
        raise OptionError(
            "Some (start, stop] rows start where others stop, so they may belong to one subject. "
            'Name the subjects with groups="id" or cluster(id), so that each stays in one fold. '
            "If every row is its own subject, pass groups=range(len(data))."
        )


class _Once:
    """A step that learns once in a fold, however many candidates begin with the same steps."""

    def __init__(self, step: Step, memory: dict[Any, FittedStep], history: tuple[int, ...]) -> None:
        self.step, self.memory, self.history = step, memory, history

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__.get("step"), name)

    def learn(self, training: Training) -> FittedStep:
        key = self.history, len(training.y), training.weights is None, len(training.needed)
        if key not in self.memory:
            self.memory[key] = self.step.learn(training)
        return self.memory[key]


def _sharing_steps(model: Model, memory: dict[Any, FittedStep]) -> Model:
    steps = getattr(model.options, "steps", ())
    if not steps or model.composite:
        return model
    own = tuple(id(value) for value in model.options.row_inputs().values() if value is not None)
    once = [
        _Once(step, memory, own + tuple(map(id, steps[: k + 1]))) for k, step in enumerate(steps)
    ]
    return model.from_source(model.source, replace(model.options, steps=once))


def _design_key(model: Model) -> tuple[Any, ...]:
    """Equal for models that can be fitted from one design."""
    options = model.options.as_dict()
    values = [options.get(name) for name in sorted(model.options.shaping())]
    return type(model), *(v if isinstance(v, str) else id(v) if _given(v) else None for v in values)


def _given(value: Any) -> bool:
    return value is not None and not (isinstance(value, list | tuple) and not value)


@dataclass
class Batch:
    """Models that share a design, and their places among all the candidates."""

    places: list[int]
    models: list[Model]
    coded: Design | None = None
    """The design of all rows, if the folds may share it."""


@dataclass(frozen=True)
class Checked:
    """Candidates after one look at the whole table, which runs the checks on labels."""

    batches: list[Batch]
    errors: dict[int, Exception]
    rows: Ints
    units: Ints | None
    dropped: dict[str, int]
    design: Design

    def only(self, places: Sequence[int]) -> "Checked":
        """These candidates alone."""
        batches = []
        for batch in self.batches:
            if kept := [k for k, place in enumerate(batch.places) if place in places]:
                batches.append(
                    Batch(
                        [batch.places[k] for k in kept],
                        [batch.models[k] for k in kept],
                        batch.coded,
                    )
                )
        return replace(self, batches=batches, errors={})


def check_models(models: Sequence[Model]) -> Checked:
    """Group the models by design, and find the rows that all of them can use."""
    grouped: dict[Any, Batch] = {}
    for place, model in enumerate(models):
        batch = grouped.setdefault(place if model.composite else _design_key(model), Batch([], []))
        batch.places.append(place)
        batch.models.append(model)
    errors, designs, batches, memory = {}, [], [], dict[Any, FittedStep]()
    for batch in grouped.values():
        try:
            with collected_warnings(), one_blas_thread():
                design = _sharing_steps(batch.models[0], memory).design()
        except Exception as error:
            errors.update(dict.fromkeys(batch.places, error))
            continue
        labels = design.recipe.labels()
        batch.models = [
            model.from_source(model.source.for_folds(labels), model.options)
            for model in batch.models
        ]
        batch.coded = design if design.recipe.is_fixed() and not batch.models[0].composite else None
        designs.append(design)
        batches.append(batch)
    if not designs:
        raise errors[0]
    fewest = min(designs, key=lambda design: len(design.positions))
    common = np.all([np.isin(fewest.positions, design.positions) for design in designs], axis=0)
    dropped = dict(fewest.dropped)
    if not common.all():
        dropped["covariates that another candidate lacks"] = int(np.count_nonzero(~common))
    if not common.any():
        raise DataError("No row is complete for all the candidates.")
    units = None if fewest.units is None else fewest.units[common]
    return Checked(batches, errors, fewest.positions[common], units, dropped, fewest)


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
        design = replace(_sharing_steps(models[0], memory).design(), shared=True)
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
