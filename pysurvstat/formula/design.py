"""Raw rows become the arrays that a model is fitted on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks, slips
from pysurvstat.core.columns import Factor, to_factor, to_numbers
from pysurvstat.core.errors import DataError, FormulaError, OptionError, listing, warn
from pysurvstat.core.steps import FittedStep, Step, Training
from pysurvstat.core.surv import Surv
from pysurvstat.core.table import Table
from pysurvstat.core.types import Bools, Floats, Ints
from pysurvstat.formula.coding import Coding
from pysurvstat.formula.evaluate import Scope
from pysurvstat.formula.recipe import NewRows, Recipe, any_missing, cross_strata, sum_offsets
from pysurvstat.formula.source import Context, Source, array_column
from pysurvstat.formula.syntax import Node
from pysurvstat.formula.terms import Terms

Blocks = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Needs:
    """What a model family asks of its data."""

    responses: tuple[str, ...]
    name: str = ""
    roles: frozenset[str] = frozenset()
    intercept: str = "implicit"
    groups: bool = False
    """Whether the right-hand side names groups to compare, and no covariates."""
    raw: bool = False
    """Whether each variable is one column as it is: a factor's codes, and NaN where missing."""
    zero_weights: bool = False
    negative_times: bool = False
    events: bool = True


@dataclass
class Design:
    """The rows that a fit uses. `positions` places them among the model's raw rows."""

    y: Surv
    _matrix: Floats | Callable[[], Floats]
    weights: Floats | None
    offset: Floats | None
    strata: Factor | None
    cluster: Ints | None
    others: dict[str, Any]
    index: pd.Index
    labelled: bool
    positions: Ints
    dropped: dict[str, int]
    """How many rows were left out, by reason."""
    recipe: Recipe
    shared: bool = False
    """Whether several fits will read this design."""

    @property
    def X(self) -> Floats:
        """The model matrix, stored column by column."""
        if callable(self._matrix):
            self._matrix = self._matrix()
        return self._matrix

    def lend(self) -> Floats:
        """The matrix, for a fit that will overwrite it and then call `rebuild_with`."""
        return self.X.copy(order="F") if self.shared else self.X

    def rebuild_with(self, restore: Callable[[], Floats]) -> None:
        """Say how to get a lent matrix back, should it be needed. This halves a fit's memory."""
        if not self.shared:
            self._matrix = restore

    @property
    def names(self) -> list[str]:
        return self.recipe.coding.names

    @property
    def strata_codes(self) -> Ints | None:
        return None if self.strata is None else self.strata.codes

    def strata_of(self, rows: Ints) -> Ints | None:
        """The strata of some rows, numbered without gaps."""
        return None if self.strata is None else self.strata[rows].without_unused().codes

    def rows(self, new: Any = None, **options: Any) -> NewRows:
        """New rows coded as in training, or the training rows themselves."""
        if new is not None:
            return self.recipe.apply(new, **options)
        n = len(self.X)
        offset = np.zeros(n) if self.offset is None else self.offset
        strata = np.zeros(n, dtype=np.intp) if self.strata is None else self.strata.codes
        return NewRows(self.X, offset, strata, self.index, np.zeros(n, dtype=bool), self.labelled)


class _Sieve:
    """Which rows remain, and why the others went."""

    def __init__(self, keep: Bools) -> None:
        self.keep, self.positions = keep, np.arange(len(keep))
        self.dropped: dict[str, int] = {}

    def drop(self, bad: Bools, reason: str) -> None:
        if count := np.count_nonzero(self.keep & bad):
            self.dropped[reason] = self.dropped.get(reason, 0) + int(count)
            self.keep = self.keep & ~bad

    def rows(self, blank: Iterable[str] = ()) -> Any:
        """The positions that remain. If none does, the error names the `blank` variables."""
        if not self.keep.any():
            hint = "".join(f" {name} is missing in every row." for name in islice(blank, 3))
            reasons = "; ".join(f"{n:,} with {reason}" for reason, n in self.dropped.items())
            raise DataError(f"No rows are left to fit{reasons and f' ({reasons})'}.{hint}")
        return slice(None) if self.keep.all() else np.flatnonzero(self.keep)

    def compact(self, source: Source) -> Source:
        self.rows()
        rows = np.flatnonzero(self.keep)
        self.keep, self.positions = self.keep[rows], self.positions[rows]
        return source.take(rows)


def build_design(
    source: Source,
    needs: Needs,
    context: Context = None,
    blocks: Blocks | None = None,
    steps: Sequence[Step] = (),
) -> Design:
    """Learn the steps and the coding, and drop the rows that cannot be used.

    As in R, knots and centres come from all rows of the table, before any is dropped. Steps see
    only the subset.
    """
    sieve = _Sieve(source.subset(context))
    sieve.drop(source.y.missing, "a missing response")
    sieve.drop(source.y.empty, "an interval of length zero")
    blocks = _check_blocks(blocks or {}, source.table)
    positional = None
    if source.formula.response is None:
        hidden = {array_column(role) for role in source.roles}
        positional = [name for name in source.table.names if name not in hidden]
    fitted: list[FittedStep] = []
    if steps:
        source, fitted = _learn_steps(source, sieve, needs, context, blocks, steps)
    table, reserved = source.table, source.reserved
    groups = {name: [c for c in columns if c in table] for name, columns in blocks.items()}
    groups["."] = [name for name in table.names if name not in reserved]
    terms = source.formula.terms(groups, table)
    roles = _roles(terms, source, needs)
    removed = [] if needs.raw else terms.removed
    if needs.groups or needs.raw:
        singles = sorted({(v,) for term in terms.covariates for v in term})
        terms = replace(terms, terms=list(singles) if needs.raw else [])

    scope = Scope(table, context)
    nodes = {v: terms.variables[v] for v in sorted({v for t in terms.covariates for v in t})}
    table.load(node.value for node in nodes.values() if node.kind == "name")
    values = {v: scope.variable(node) for v, node in nodes.items()}
    extras = {role: _role_value(role, found, scope) for role, found in roles.items() if found}
    missing = any_missing([*(() if needs.raw else values.values()), *extras.values()], len(table))
    for text, undefined in scope.undefined.items():
        if (lost := undefined & missing & sieve.keep).any():
            warn(f"{text} is undefined in rows {listing(table.index[lost])}, which are left out.")
    sieve.drop(missing, "missing covariates")
    for node in removed:
        gaps = any_missing([scope.variable(node)], len(table))
        sieve.drop(gaps, f"{node.text} missing, as R does even for a term that is subtracted")
    blank = (nodes[v].text for v in nodes if any_missing([values[v]], len(table)).all())
    rows = sieve.rows(blank)

    index, y = table.index[rows], source.y[rows]
    y.index = index
    if not isinstance(rows, slice):
        values = {v: value[rows] for v, value in values.items()}
        extras = {role: value[rows] for role, value in extras.items()}
    for v, node in nodes.items():
        if node.kind == "name" and node.value in terms.swept:
            slips.check_not_identifier(values[v], node.text)
        slips.check_text(values[v], node.text)
    for name in terms.suspects:
        slips.check_not_identifier(table[name][rows], name)
    for node in roles["strata"]:
        if isinstance(column := scope.column(node), Factor) and column.kind == "text":
            slips.check_spellings(column[rows].without_unused().labels, node.text)
    weights, offset = extras.pop("weights", None), extras.pop("offset", None)
    _check_rows(y, weights, offset, needs)
    strata = extras.pop("strata").without_unused() if "strata" in extras else None
    cluster = extras.pop("cluster").without_unused().codes if "cluster" in extras else None

    coding = Coding.learn(terms, values, len(index), "raw" if needs.raw else needs.intercept)
    levels = () if strata is None else strata.levels
    recipe = Recipe(
        fitted, nodes, coding, roles["offset"], roles["strata"], levels, scope.state, context,
        positional,
    )  # fmt: skip
    return Design(
        y, coding.matrix(values, index), weights, offset, strata, cluster, extras, index,
        table.labelled, sieve.positions[rows], sieve.dropped, recipe,
    )  # fmt: skip


def _check_blocks(blocks: Blocks, table: Table) -> Blocks:
    checked = {}
    for name, columns in blocks.items():
        if name in table:
            raise OptionError(f"The block {name!r} has the name of a column. Rename it.")
        checked[name] = [columns] if isinstance(columns, str) else list(map(str, columns))
        for absent in (column for column in checked[name] if column not in table):
            table[absent]
    return checked


def _learn_steps(
    source: Source,
    sieve: _Sieve,
    needs: Needs,
    context: Context,
    blocks: Blocks,
    steps: Sequence[Step],
) -> tuple[Source, list[FittedStep]]:
    weights = None
    if "weights" in source.roles:
        weights = _role_value("weights", source.roles["weights"], Scope(source.table, context))
        sieve.drop(np.isnan(weights), "missing covariates")
        weights = weights[sieve.keep]
    source = sieve.compact(source)
    _check_rows(source.y, weights, None, needs)
    reserved = source.reserved.union(_special_names(source.formula.right))
    table, fitted = source.table, []
    for step in steps:
        fitted.append(step.learn(Training(table, source.y, weights, blocks, reserved)))
        table = fitted[-1].apply(table)
    return replace(source, table=table), fitted


def _special_names(node: Node) -> set[str]:
    if node.is_call("strata", "cluster", "offset"):
        return set(node.names())
    return {name for arg in node.args for name in _special_names(arg)}


def _roles(terms: Terms, source: Source, needs: Needs) -> dict[str, list[Node]]:
    """The expressions behind each role, from the formula's special terms and from the options."""
    roles = {role: list(nodes) for role, nodes in source.roles.items() if role != "subset"}
    for role in ("strata", "cluster", "offset"):
        calls = terms.special(role)
        if calls and role not in needs.roles:
            raise FormulaError(f"{needs.name} does not take {role}().")
        for call in calls:
            bad_keywords = set(call.keywords) - {"shortlabel", "sep"}
            if bad_keywords or not call.args or (role != "strata" and len(call.args) > 1):
                raise FormulaError(f"{call.text} must name one column, or several for strata().")
        found = [arg for call in calls for arg in call.args[: len(call.args) - len(call.keywords)]]
        roles[role] = list({node.key: node for node in found + roles.get(role, [])}.values())
    if len(roles["cluster"]) > 1:
        raise FormulaError("A model has at most one cluster variable.")
    if needs.groups:
        used = sorted({v for term in terms.covariates for v in term})
        roles["strata"] = [terms.variables[v] for v in used] + roles["strata"]
    return roles


def _role_value(role: str, nodes: list[Node], scope: Scope) -> Any:
    if role == "strata":
        return cross_strata(nodes, scope)
    if role == "offset":
        return sum_offsets(nodes, scope)
    column = scope.column(nodes[0])
    return np.array(to_numbers(column, nodes[0].text)) if role == "weights" else to_factor(column)


def _check_rows(y: Surv, weights: Floats | None, offset: Floats | None, needs: Needs) -> None:
    y.require(needs.responses, needs.name, negative=needs.negative_times)
    if weights is not None:
        checks.case_weights(weights, y.index, allow_zero=needs.zero_weights)
    if offset is not None:
        checks.finite("The offset", offset, y.index)
    if needs.events and not y.event.any():
        coded = y.event_label and f" (an event is {y.event_label})"
        raise DataError(f"There are no events among the {len(y):,} rows{coded}.")
