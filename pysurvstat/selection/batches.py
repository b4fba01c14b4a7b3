"""Candidates grouped by the design and the steps that they share, and the rows that all can use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pysurvstat.core.errors import DataError, collected_warnings
from pysurvstat.core.parallel import one_blas_thread
from pysurvstat.core.steps import FittedStep, Step, Training
from pysurvstat.core.types import Ints
from pysurvstat.formula.design import Design
from pysurvstat.models.base import Model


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


def sharing_steps(model: Model, memory: dict[Any, FittedStep]) -> Model:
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
                design = sharing_steps(batch.models[0], memory).design()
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
