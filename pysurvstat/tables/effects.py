"""A regression's terms as lines that a reader can follow: headings, levels and references."""

from dataclasses import dataclass, replace
from itertools import product
from math import nan
from typing import Any, Literal

import numpy as np

from pysurvstat.core.inference import wald_columns
from pysurvstat.models.comparisons import refit
from pysurvstat.models.term_data import SPLINES
from pysurvstat.tables.labels import Labels

_WRAPPERS = ("factor", "as.factor", "C", "relevel", "ordered", "Q", *SPLINES)


@dataclass(frozen=True)
class Line:
    """Numbers are on the scale of the linear predictor. A heading has its term's joint test."""

    term: str
    label: str
    kind: Literal["heading", "reference", "effect"]
    indented: bool = False
    coef: float = nan
    lower: float = nan
    upper: float = nan
    pvalue: float = nan
    n: float = nan
    events: float = nan
    fitted: bool = False


def known_names(res: Any) -> set[str]:
    """What `labels` may name."""
    recipe = res.design.recipe
    columns = {name for node in recipe.nodes.values() for name in node.names()}
    variables = {variable.name for variable in recipe.coding.variables.values()}
    return {*res.params.index, *recipe.coding.slices, *variables, *columns}


class Terms:
    """The terms of one fit, in a user's words."""

    def __init__(self, res: Any, labels: Labels, alpha: float = 0.05) -> None:
        self.res, self.labels, self.alpha = res, labels, alpha
        self.design, self.coding = res.design, res.design.recipe.coding
        self._parts = {span.start: part for part, span in zip(self.coding.parts, self.coding.spans)}

    def _column(self, v: int) -> str:
        """The column behind a variable such as ``factor(sex)``, or else its expression."""
        node, name = self.design.recipe.nodes[v], self.coding.variables[v].name
        inner = node.args[0] if node.is_call(*_WRAPPERS) and node.args else node
        return str(inner.value) if inner.kind == "name" and name not in self.labels.names else name

    def _name(self, v: int) -> str:
        column = self._column(v)
        plain = column in self.design.recipe.nodes[v].names()
        return self.labels.name(column) if plain else self.labels.within(column)

    def _details(self, v: int, reduced: bool) -> list[str]:
        """What tells a variable's columns apart; blank for a lone number."""
        variable = self.coding.variables[v]
        if (marked := variable.marked_levels(reduced)) is not None:
            return [self.labels.level(self._column(v), variable.labels[k]) for k in marked]
        return [name.removeprefix(variable.name).strip("[]") for name in variable.names(reduced)]

    def coefficient_labels(self) -> dict[str, str]:
        """Each coefficient in one phrase, such as "Sex: female"."""
        shown: dict[str, str] = {}
        for part, span in zip(self.coding.parts, self.coding.spans):
            if all(self.coding.variables[v].name for v, _ in part):
                pieces = [
                    [self._name(v) + (own and f": {own}") for own in self._details(v, reduced)]
                    for v, reduced in part
                ]
                phrases = (" × ".join(own[::-1]) for own in product(*pieces[::-1]))
                shown.update(zip(self.coding.names[span], phrases))
        return {n: self.labels.names.get(n) or shown.get(n) or n for n in self.res.params.index}

    def lines(self, *, alone: bool = False) -> list[Line]:
        """With `alone`, each main effect is refitted without the other terms."""
        out, phrases, fit = [], self.coefficient_labels(), self.res
        frame = fit.summary_frame(self.alpha)
        for term, span in self.coding.slices.items():
            part, names = self._parts.get(span.start, []), self.coding.names[span]
            if alone and len(part) > 1:
                continue
            if alone:
                fit = refit(self.res, np.r_[: int(self.coding.intercept), span])
                frame = fit.summary_frame(self.alpha)
            numbers = np.array(frame.loc[names, ["coef", "lower", "upper", "pvalue"]], float)
            numbers[np.isin(names, fit.diverging) | (not fit.converged)] = nan
            effects = [
                Line(term, phrases[name], "effect", False, *own)
                for name, own in zip(names, numbers)
            ]
            if part and all(self.coding.variables[v].name for v, _ in part):
                effects = self._arranged(part, span, fit, effects)
            fitted = any(name in self.res.fitted_terms for name in names)
            out += [replace(line, fitted=fitted and not line.indented) for line in effects]
        return out

    def _arranged(self, part: Any, span: slice, fit: Any, effects: list[Line]) -> list[Line]:
        (v, reduced), term, names = part[0], effects[0].term, self.coding.names[span]
        marked = self.coding.variables[v].marked_levels(reduced) if len(part) == 1 else None
        if len(effects) == 1 and marked is None:
            return effects
        at, estimates = fit.params.index.get_indexer(names), fit.estimates
        coef, covariance = estimates.params[at], estimates.covariance[np.ix_(at, at)]
        sound = fit.converged and not set(names) & set(fit.diverging)
        joint = estimates.wald_test(at).pvalue if sound and len(at) > 1 else nan
        title = self.labels.names.get(term, " × ".join(self._name(own) for own, _ in part))
        if any(self.design.recipe.nodes[own].is_call(*SPLINES) for own, _ in part):
            title, effects = f"{title} (curve, {len(at)} df)", []
            if len(part) == 1 and sound:
                effects = self._along_curve(term, v, coef, covariance)
        elif marked is not None:
            effects = self._by_level(v, span, marked, effects)
        elif len(part) > 1:
            pieces = [[own or self._name(u) for own in self._details(u, r)] for u, r in part]
            shown = (" × ".join(own[::-1]) for own in product(*pieces[::-1]))
            effects = [
                replace(line, label=self.labels.names.get(name, text))
                for line, name, text in zip(effects, names, shown)
            ]
        heading = Line(term, title, "heading", pvalue=joint)
        return [heading, *(replace(line, indented=True) for line in effects)]

    def _by_level(self, v: int, span: slice, marked: list[int], effects: list[Line]) -> list[Line]:
        variable, events, out = self.coding.variables[v], self.res.term_data[v], []
        for k, level in enumerate(variable.labels):
            text = self.labels.level(self._column(v), level)
            if k in marked:
                j = marked.index(k)
                text = self.labels.names.get(self.coding.names[span][j], text)
                line = replace(effects[j], label=text)
            else:
                line = Line(effects[0].term, text, "reference", coef=0)
            out.append(replace(line, n=(variable.counts or ())[k], events=events[k]))
        return out

    def _along_curve(self, term: str, v: int, coef: Any, covariance: Any) -> list[Line]:
        """A spline's coefficients mean nothing alone, so show its quartiles against its median."""
        if v not in self.res.term_data:
            return []
        (values, basis), middle, out = self.res.term_data[v], 1, []
        for row in (0, 2):
            gap = basis[row] - basis[middle]
            if values[row] != values[middle]:
                own = wald_columns(gap @ coef, np.sqrt(gap @ covariance @ gap), self.alpha)
                numbers: Any = [float(own[key]) for key in ("estimate", "lower", "upper", "pvalue")]
                text = f"{values[row]:.4g} vs {values[middle]:.4g}"
                out.append(Line(term, text, "effect", True, *numbers))
        return out
