"""Contrasts between settings of the covariates."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.errors import OptionError, listing, suggest
from pysurvstat.core.types import Floats


def _settings(
    setting: Mapping[str, Any], reference: Mapping[str, Any], at: Mapping[str, Any]
) -> Any:
    """Every combination of `at` with each pair of settings, as two tables and an index."""
    size = max(np.size(value) for own in (setting, reference) for value in own.values())
    sides = [
        pd.DataFrame({k: list(v) if np.ndim(v) else v for k, v in own.items()}, range(size))
        for own in (setting, reference)
    ]
    levels = [list(value) if np.ndim(value) else [value] for value in at.values()]
    grid = pd.DataFrame(list(product(*levels)), columns=list(at))
    first, second = (grid.merge(side, how="cross") for side in sides)
    return first, second, first.set_index(list(first)).index


def contrast(
    res: Any, setting: Mapping[str, Any], reference: Mapping[str, Any], at: Mapping[str, Any]
) -> tuple[pd.Index, Floats, Floats]:
    """Each difference of linear predictors between the settings, and its standard error."""
    if not setting or setting.keys() != reference.keys() or setting.keys() & at.keys():
        raise OptionError("The two settings must name the same columns, and at= only others.")
    design, table = res.design, res.model.source.table
    recipe, given = design.recipe, {*setting, *at}
    read = {name for node in [*recipe.nodes.values(), *recipe.strata] for name in node.names()}
    for name in given - (set(table.names) if recipe.steps else read):
        raise OptionError(f"{name!r} is not in the model.{suggest(name, read)}")
    for part in recipe.coding.parts:
        nodes = [recipe.nodes[v] for v, _ in part if recipe.nodes[v].kind != "columns"]
        names = {name for node in nodes for name in node.names() if name in table}
        if names & setting.keys() and names - given:
            raise OptionError(
                f"This effect depends on {listing(sorted(names - given))}. Set that with at=."
            )
    first, second, index = _settings(setting, reference, at)
    base = table.take(np.full(len(first), design.positions[0]))
    rows = [
        design.rows(base.assign({k: side[k].to_numpy() for k in side}), use_strata=False)
        for side in (first, second)
    ]
    gap = rows[0].spread(rows[0].X) - rows[1].spread(rows[1].X)
    p, estimates = gap.shape[1], res.estimates
    value = gap @ estimates.params[:p] + np.subtract(*(own.spread(own.offset) for own in rows))
    if not (free := estimates.solution.free[:p]).all():
        value[~_estimable(design, gap, free)] = np.nan
    variance = np.einsum("ij,jk,ik->i", gap, estimates.covariance[:p, :p], gap)
    return index, value, np.sqrt(np.maximum(variance, 0)) + 0 * value


def _estimable(design: Any, gap: Floats, free: Floats) -> Floats:
    """Whether each contrast moves the aliased columns as the data always do."""
    strata = design.rows().strata
    X = design.X - pd.DataFrame(design.X).groupby(strata).transform("mean").to_numpy()
    implied = gap[:, free] @ np.linalg.lstsq(X[:, free], X[:, ~free])[0]
    return np.isclose(implied, gap[:, ~free], rtol=1e-6, atol=1e-8).all(axis=1)
