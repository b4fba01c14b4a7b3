"""Formula functions that make and change factors."""

from dataclasses import replace
from itertools import pairwise, product
from math import prod
from typing import Any

import numpy as np

from pysurvstat.core import limits
from pysurvstat.core.columns import Factor, cross, label, logical, text_factor, to_factor
from pysurvstat.core.errors import listing, suggest
from pysurvstat.formula.operators import has_labels
from pysurvstat.formula.values import (
    Contrast,
    as_list,
    column,
    is_column,
    numeric,
    observed,
    stateful,
    whole,
)


def align(state: dict[str, Any], factor: Factor) -> Factor:
    """Give a factor the levels that it had in training; any new ones come after them."""
    if "levels" not in state:
        state.update(levels=list(factor.levels), ordered=factor.ordered)
        return factor
    return replace(factor.with_levels(state["levels"], keep_others=True), ordered=state["ordered"])


def level_position(factor: Factor, level: Any) -> int:
    if label(level) not in factor.labels:
        known = factor.labels
        raise ValueError(f"{level!r} is not among {listing(known)}.{suggest(level, known)}")
    return factor.labels.index(label(level))


def _declared(x: Any) -> Factor:
    return replace(to_factor(column(x)), kind="declared")


def _relabel(x: Factor, labels: Any) -> Factor:
    """Name the levels; levels given the same name merge."""
    if len(names := as_list(labels)) != len(x.levels):
        raise ValueError(f"there are {len(x.levels)} levels but {len(names)} labels")
    return replace(x, levels=tuple(names)).with_levels(list(dict.fromkeys(names)))


def _ordered(x: Factor, ordered: bool) -> Factor:
    return replace(x, ordered=True, contrasts=Contrast("poly")) if ordered else x


@stateful
def factor(
    state: dict[str, Any], x: Any, levels: Any = None, labels: Any = None, ordered: bool = False
) -> Factor:
    x = _declared(x)
    if levels is not None:
        x = x.with_levels(list(dict.fromkeys(as_list(levels))))
    else:
        x = align(state, x.without_unused())
        if labels is not None and len(x.levels) > len(state["levels"]):
            raise ValueError(f"level {listing(x.labels[len(state['levels']) :])} is new")
    return _ordered(x if labels is None else _relabel(x, labels), ordered)


@stateful
def ordered(state: dict[str, Any], x: Any, levels: Any = None, labels: Any = None) -> Factor:
    return factor(state, x, levels, labels, True)


@stateful
def as_factor(state: dict[str, Any], x: Any) -> Factor:
    return align(state, _declared(x))


@stateful
def categorical(
    state: dict[str, Any], x: Any, contrasts: Any = None, levels: Any = None, base: Any = None
) -> Factor:
    """``C(x, Treatment("a"))`` as in statsmodels, and ``C(x, contr.treatment, base=2)`` as in R."""
    x = as_factor(state, x) if levels is None else factor(state, x, levels)
    if contrasts is None:
        return x
    if not isinstance(contrasts, Contrast):
        raise ValueError("contrasts must be Treatment, Sum, Helmert, Poly, Diff or R's contr.*")
    if base is not None:
        contrasts = contrasts._replace(base=whole(base, "base", 1, len(x.levels)) - 1)
    if isinstance(contrasts.base, str):
        contrasts = contrasts._replace(base=level_position(x, contrasts.base))
    return replace(x, contrasts=contrasts)


def treatment(reference: Any = None, *, base: Any = None) -> Contrast:
    """statsmodels' and formulaic's way to name the reference level."""
    level = base if reference is None else reference
    return Contrast("treatment", None if level is None else label(level))


def contr_treatment(n: Any = None, base: Any = None) -> Contrast:
    """R gives the number of levels and a position; formulaic gives a level alone."""
    if isinstance(n, float) and not isinstance(base, str):
        return Contrast("treatment", whole(1 if base is None else base, "base", 1, int(n)) - 1)
    return treatment(n, base=base)


@stateful
def relevel(state: dict[str, Any], x: Any, ref: Any) -> Factor:
    """`ref` is a label or, as in R, a number that gives the level's position."""
    x = align(state, to_factor(column(x)))
    by_label = isinstance(ref, str | bool)
    k = level_position(x, ref) if by_label else whole(ref, "ref", 1, len(x.levels)) - 1
    moved = x.with_levels((x.levels[k], *x.levels[:k], *x.levels[k + 1 :]))
    return replace(moved, kind="text" if x.kind == "text" else "declared")


@stateful
def interaction(state: dict[str, Any], *xs: Any, drop: bool = False, sep: str = ".") -> Factor:
    """Every combination of levels, the first variable varying fastest."""
    parts = [to_factor(column(x)) for x in reversed(xs)]
    joint = cross(parts)
    if not drop and not state:
        size = prod(len(part.levels) for part in parts)
        limits.enforce(size, limits.DESIGN_COLUMNS, "combinations of levels", "Use drop=TRUE.")
        joint = joint.with_levels(list(product(*(part.levels for part in parts))))
    names = [sep.join(map(label, reversed(level))) for level in joint.levels]
    return align(state, _relabel(joint, names))


def strata(*xs: Any, shortlabel: Any = None, sep: Any = None) -> Factor:
    return cross([to_factor(column(x)) for x in xs])


@stateful
def cut(
    state: dict[str, Any],
    x: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: Any = 3,
    ordered_result: bool = False,
) -> Any:
    if not state:
        state["edges"] = sorted(breaks) if isinstance(breaks, list) else _even_edges(x, breaks)
    edges, values = np.array(state["edges"], dtype=float), numeric(column(x))
    if len(edges) < 2 or not (np.diff(edges) > 0).all():
        raise ValueError("breaks must be at least two different numbers, each given once")
    codes = np.searchsorted(edges, values, side="left" if right else "right") - 1
    if include_lowest:
        codes[values == edges[0 if right else -1]] = 0 if right else len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    if labels is False:
        return np.where(codes < 0, np.nan, codes + 1.0)
    names = _interval_names(edges, right, include_lowest, whole(dig_lab, "dig.lab", 1, 17))
    result = Factor(codes, names)
    return _ordered(result if labels is None else _relabel(result, labels), ordered_result)


def _even_edges(x: Any, count: Any) -> list[float]:
    """Equal intervals, with the outer edges moved out by a thousandth of the range as in R."""
    seen = observed(x)
    edges = np.linspace(seen.min(), seen.max(), whole(count, "breaks", 2, 10_000) + 1)
    edges[[0, -1]] += np.array([-1, 1]) * np.ptp(seen) / 1000
    return edges.tolist()


def _interval_names(edges: Any, right: bool, closed: bool, fewest: int) -> tuple[str, ...]:
    for digits in range(fewest, 18):
        shown = [f"{edge:z.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(shown)) == len(shown):
            break
    names = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(shown)]
    if closed:
        k = 0 if right else -1
        names[k] = f"[{names[k][1:-1]}]"
    return tuple(names)


def ifelse(test: Any, yes: Any, no: Any) -> Any:
    truth = numeric(column(test))
    undecided, sides = np.isnan(truth), (yes, no)
    if any(isinstance(side, list) for side in sides):
        raise ValueError("the two outcomes must be columns or single values")
    if not any(map(has_labels, sides)):
        out = np.where(undecided, np.nan, np.where(truth != 0, numeric(yes), numeric(no)))
        logical_sides = [isinstance(s, bool | Factor) or s is np.nan for s in sides]
        return logical(out == 1, np.isnan(out)) if all(logical_sides) else out
    a, b = (_spread(side, len(truth)) for side in sides)
    codes = np.where(truth != 0, a.codes, np.where(b.codes < 0, -1, b.codes + len(a.levels)))
    return text_factor(np.where(undecided, -1, codes), a.levels + b.levels)


def _spread(value: Any, n: int) -> Factor:
    if is_column(value):
        return to_factor(value)
    return Factor(np.full(n, -1), ()) if value != value else Factor(np.zeros(n, np.intp), (value,))
