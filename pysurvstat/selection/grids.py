"""Grids of options: the defaults, and how a grid becomes candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

import numpy as np

from pysurvstat.core import limits
from pysurvstat.core.errors import OptionError, suggest
from pysurvstat.models.aft import AFT
from pysurvstat.models.base import Model, Spec
from pysurvstat.models.competing import CauseSpecificCox
from pysurvstat.models.cox import CoxPH
from pysurvstat.models.coxnet import CoxNet
from pysurvstat.models.forest import RandomSurvivalForest
from pysurvstat.models.mtlr import MTLR
from pysurvstat.models.reduction import SIR

Grid = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]

_L2 = [0.1, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 10_000.0]
_DEFAULTS: dict[type, dict[str, list[Any]]] = {
    CoxPH: {"l2": _L2},
    CauseSpecificCox: {"l2": _L2},
    AFT: {"l2": _L2},
    MTLR: {"C1": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0]},
    RandomSurvivalForest: {"n_trees": [250, 500], "node_size": [5, 15, 40]},
    # On glmnet's scale, no column enters much above 0.5 whatever the data.
    CoxNet: {"penalty": [float(f"{value:.2g}") for value in np.geomspace(0.5, 0.002, 25)]},
}


def _sir_grid(options: Any, prefix: str, rows: int) -> dict[str, list[Any]]:
    """Slices, and components up to twice those asked for."""
    grid: dict[str, list[Any]] = {f"{prefix}slices": [1, 2, "auto"]}
    if options.pca:
        sizes = {
            min(max(round(options.pca * f), 1), max(rows // 2, 1)) for f in (0.25, 0.5, 1, 1.5, 2)
        }
        grid[f"{prefix}pca"] = sorted(sizes)
    return grid


def default_grid(model: Model, *, steps: bool = True) -> dict[str, list[Any]]:
    """The family's own, or that of its SIR step if it has one."""
    if isinstance(model, SIR):
        return _sir_grid(model.options, "", len(model.y))
    for k, step in enumerate(getattr(model.options, "steps", ()) if steps else ()):
        if isinstance(step, Spec):
            return _sir_grid(step.options, f"steps.{k}.", len(model.y))
    return next((grid for family, grid in _DEFAULTS.items() if isinstance(model, family)), {})


def check_grid(grid: Any) -> list[Mapping[str, Any]]:
    parts = [grid] if isinstance(grid, Mapping) else grid
    if (
        not isinstance(parts, list | tuple)
        or not parts
        or not all(isinstance(p, Mapping) for p in parts)
    ):
        raise OptionError('A grid is a dict such as {"l2": [1, 10]}, or a list of those.')
    for part in parts:
        for name, values in part.items():
            if (
                isinstance(values, str | Mapping)
                or not hasattr(values, "__len__")
                or not len(values)
            ):
                raise OptionError(f"The grid needs a list of values for {name!r}.")
    size = sum(prod(map(len, part.values())) for part in parts)
    limits.enforce(size, limits.CANDIDATES, "candidates", "Use a coarser grid.")
    return list(parts)


def expand(model: Model, grid: Grid) -> list[tuple[dict[str, Any], Model]]:
    """Each combination of the grid's values, and the model that has them."""
    found, made = [], dict[Any, Any]()
    for part in check_grid(grid):
        targets = {name: _target(model, name) for name in part}
        lists = [
            [v.item() if isinstance(v, np.generic) else v for v in own] for own in part.values()
        ]
        for values in product(*lists):
            point = dict(zip(part, values))
            own = {option: point[name] for name, (k, option) in targets.items() if k is None}
            changes = [
                (k, option, point[name]) for name, (k, option) in targets.items() if k is not None
            ]
            if changes:
                # One list for equal changes, so that the candidates which share it share a design.
                key = tuple((k, option, id(value)) for k, option, value in changes)
                steps = _changed_steps(model.options.steps, changes)
                own["steps"], _ = made.setdefault(key, (steps, values))
            found.append((point, model.update(**own)))
    return found


def _step_options(step: Any) -> Any:
    holder = step.options if isinstance(step, Spec) else step
    return getattr(holder, "__dataclass_fields__", {})


def _target(model: Model, name: str) -> tuple[int | None, str]:
    """Which step a grid's name is about (None for the model itself), and which option."""
    steps, own = getattr(model.options, "steps", ()), model.options.as_dict()
    if name in own:
        return None, name
    known = {
        f"steps.{k}.{option}": (k, option)
        for k, step in enumerate(steps)
        for option in _step_options(step)
    }
    matches = [target for full, target in known.items() if name in (full, target[1])]
    if len(matches) > 1:
        raise OptionError(
            f"Several steps have {name!r}. Say which, as in 'steps.{matches[0][0]}.{name}'."
        )
    if not matches:
        hint = suggest(name, [*own, *known, *(option for _, option in known.values())])
        raise OptionError(
            f"Neither {type(model).__name__} nor its steps have an option {name!r}.{hint}"
        )
    return matches[0]


def _changed_steps(steps: Sequence[Any], changes: list[tuple[int, str, Any]]) -> list[Any]:
    out = list(steps)
    for k, option, value in changes:
        change = {option: value}
        out[k] = out[k].update(**change) if isinstance(out[k], Spec) else replace(out[k], **change)
    return out
