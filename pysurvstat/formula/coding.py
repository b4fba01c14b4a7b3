"""Evaluated variables become the columns of R's model matrix, under formulaic's names."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import contrasts

from pysurvstat.core import checks, limits
from pysurvstat.core.columns import Factor, label, to_factor, to_numbers
from pysurvstat.core.errors import DataError, listing, suggest
from pysurvstat.core.linear import add_products
from pysurvstat.core.table import row_blocks
from pysurvstat.core.types import Floats
from pysurvstat.formula.terms import Term, Terms
from pysurvstat.formula.values import Basis, Contrast

INTERCEPT = "Intercept"
_SCHEMES = {
    "treatment": contrasts.TreatmentContrasts,
    "SAS": contrasts.SASContrasts,
    "sum": contrasts.SumContrasts,
    "helmert": contrasts.HelmertContrasts,
    "poly": contrasts.PolyContrasts,
    "diff": contrasts.DiffContrasts,
}


@lru_cache(maxsize=64)
def _contrast(contrast: Contrast, labels: tuple[str, ...], reduced: bool) -> tuple[Floats, Any]:
    """The columns-by-levels coding, and what to append to the name of each column."""
    base = {"base": labels[contrast.base]} if isinstance(contrast.base, int) else {}
    scheme = _SCHEMES[contrast.kind](**base)
    matrix = scheme.get_coding_matrix(list(labels), reduced_rank=reduced)
    pattern = scheme.get_factor_format(labels, reduced_rank=reduced)
    suffixes = [pattern.format(name="", field=field) for field in matrix.columns]
    return np.ascontiguousarray(matrix.to_numpy(float).T), suffixes


@dataclass(frozen=True)
class Variable:
    """What training found a variable to be: one number, a basis with `labels`, or a factor.

    A run of separate columns has no `name`, only `labels`.
    """

    name: str
    labels: tuple[str, ...] = ()
    counts: tuple[int, ...] | None = None
    """For a factor, the training rows at each level."""
    contrast: Contrast = Contrast()  # noqa: RUF009
    ordered: bool = False
    raw: bool = False
    """Whether a factor is one column of codes."""
    lenient: bool = False
    """Whether a level without training rows is allowed. It then acts as the reference does."""

    @classmethod
    def learn(cls, name: str, value: Any, raw: bool, lenient: bool) -> "Variable":
        if isinstance(value, Basis):
            return cls("" if value.separate else name, value.labels)
        if not isinstance(value, Factor):
            return cls(name)
        if value.kind == "text" and not lenient:
            value = value.without_unused()
        if len(value.levels) < 2 and not raw:
            raise DataError(
                f"{name} has only one level ({listing(value.labels)}), so it has no effect to "
                "estimate. Leave it out."
            )
        remedy = f"{name} has too many levels for a covariate; try strata() or cluster()."
        limits.enforce(len(value.levels), limits.SQUARE_COLUMNS, "levels", remedy)
        counts = tuple(value.counts().tolist())
        contrast = value.contrasts or Contrast()
        return cls(name, tuple(value.labels), counts, contrast, value.ordered, raw, lenient)

    def width(self, reduced: bool) -> int:
        if self.raw:
            return 1
        return max(len(self.labels), 1) - (self.counts is not None and reduced)

    def names(self, reduced: bool) -> list[str]:
        if self.raw:
            return [self.name]
        if self.counts is not None:
            return [self.name + s for s in _contrast(self.contrast, self.labels, reduced)[1]]
        if not self.name:
            return list(self.labels)
        return [f"{self.name}[{text}]" for text in self.labels] or [self.name]

    def marked_levels(self, reduced: bool) -> list[int] | None:
        """The level that each column marks, if this is a factor coded by indicators."""
        if self.counts is None:
            return None
        coded = self.columns(np.arange(len(self.labels)), reduced)
        marks = ((coded != 0).sum(axis=1) == 1).all() and (coded.max(axis=1) == 1).all()
        return coded.argmax(axis=1).tolist() if marks else None

    def prepare(self, value: Any, index: pd.Index) -> Any:
        """Numbers, or a factor's training codes. A level that training never saw is refused."""
        if self.counts is None:
            return value.values if isinstance(value, Basis) else to_numbers(value, self.name)
        if self.lenient:
            factor = to_factor(value)
            return np.maximum(factor.with_levels(self.labels).codes, np.minimum(factor.codes, 0))
        seen = [text for text, count in zip(self.labels, self.counts) if count]
        return match_levels(to_factor(value), seen, self.name, index).with_levels(self.labels).codes

    def columns(self, prepared: Any, reduced: bool) -> Floats:
        """A columns-by-rows array."""
        if self.raw:
            return np.where(prepared < 0, np.nan, prepared)[None]
        if self.counts is not None:
            return _contrast(self.contrast, self.labels, reduced)[0].take(prepared, axis=1)
        return prepared.T if prepared.ndim == 2 else prepared[None]


def match_levels(factor: Factor, levels: Any, name: str, index: pd.Index) -> Factor:
    """Recode to `levels`, refusing rows at any other."""
    matched = factor.with_levels(levels)
    unseen = (matched.codes < 0) & (factor.codes >= 0)
    if unseen.any():
        found, known = np.array(factor.labels)[factor.codes], [label(v) for v in levels]
        remedy = f"It was fitted on {listing(known, 10)}.{suggest(found[unseen][0], known)}"
        checks.refuse_rows(unseen, index, f"{name} has a level unseen in training", remedy, found)
    return matched


@dataclass(frozen=True)
class Coding:
    """How variables make columns: for each term, its variables and whether each is reduced."""

    variables: dict[int, Variable]
    parts: list[list[tuple[int, bool]]]
    intercept: bool
    names: list[str]
    spans: list[slice]
    """The columns that each part makes."""
    raw: bool

    @cached_property
    def slices(self) -> dict[str, slice]:
        """Each term's columns."""
        found: dict[str, slice] = {}
        for part, span in zip(self.parts, self.spans):
            if term := ":".join(self.variables[v].name for v, _ in part):
                found[term] = span
            else:
                found |= {self.names[j]: slice(j, j + 1) for j in range(span.start, span.stop)}
        return found

    @property
    def hides_intercept(self) -> bool:
        """Whether some term is made of factors alone, with a column for every level."""
        return any(
            all(self.variables[v].counts is not None and not reduced for v, reduced in part)
            for part in self.parts
        )

    @classmethod
    def learn(
        cls, terms: Terms, values: dict[int, Any], n: int, intercept: str, lenient: bool
    ) -> "Coding":
        """`intercept` is "column" if the model fits one, or "implicit" if its baseline does.

        It is "raw" for a model that takes variables as they are.
        """
        raw = intercept == "raw"
        variables = {
            v: Variable.learn(terms.variables[v].text, x, raw, lenient) for v, x in values.items()
        }
        parts = _reductions(terms, variables, intercept == "implicit" or terms.intercept)
        width = sum(prod(variables[v].width(r) for v, r in part) for part in parts)
        remedy = "Use fewer terms, or factors with fewer levels."
        limits.enforce(width, limits.DESIGN_COLUMNS, "columns in the design matrix", remedy)
        limits.enforce(n * width, limits.DESIGN_CELLS, "cells in the design matrix", remedy)
        has_column = intercept == "column" and terms.intercept
        names, spans = [INTERCEPT] * has_column, []
        for part in parts:
            own = variables[part[0][0]].names(part[0][1])
            for v, reduced in part[1:]:
                own = [f"{a}:{b}" for b in variables[v].names(reduced) for a in own]
            spans.append(slice(len(names), len(names) + len(own)))
            names += own
        return cls(variables, parts, has_column, names, spans, raw)

    def matrix(self, values: dict[int, Any], index: pd.Index) -> Floats:
        """The design matrix of complete rows, stored column by column."""
        out = np.empty((len(self.names), len(index)))
        out[: self.intercept] = 1
        ready = {v: variable.prepare(values[v], index) for v, variable in self.variables.items()}
        # Times zero, a finite value adds nothing, and any other leaves a NaN.
        traces = np.zeros(len(out))
        for rows in row_blocks(len(index)):
            for part, span in zip(self.parts, self.spans):
                block, *others = [self.variables[v].columns(ready[v][rows], r) for v, r in part]
                for later in others:
                    # As in R, the first variable's columns vary fastest.
                    with np.errstate(invalid="ignore", over="ignore"):
                        block = (later[:, None] * block).reshape(len(later) * len(block), -1)
                out[span, rows] = block
            add_products(out, np.zeros(min(rows.stop, len(index)) - rows.start), traces, rows.start)
        for j in traces.nonzero()[0]:
            # In complete rows, a NaN is an infinite value times zero.
            lost = np.isnan(out[j]) & (not self.raw)
            checks.finite(self.names[j], np.where(lost, np.inf, out[j]), index)
        return out.T


def _reductions(
    terms: Terms, variables: dict[int, Variable], intercept: bool
) -> list[list[tuple[int, bool]]]:
    """R's rule: a factor gets contrasts where an earlier term covers the rest of its term.

    Otherwise it gets a column for every level, as does the first factor of a model that has no
    intercept.
    """
    covering: dict[int, list[Term]] = {}
    wanted, parts = set(terms.covariates), []
    for term in terms.terms:
        if term in wanted:
            part = []
            for v in term:
                rest = [other for other in term if other != v]
                reduced = not rest or any(set(rest) <= set(t) for t in covering.get(rest[0], ()))
                if not intercept and variables[v].counts is not None:
                    reduced, intercept = False, True
                part.append((v, reduced))
            parts.append(part)
        for v in term:
            covering.setdefault(v, []).append(term)
    return parts
