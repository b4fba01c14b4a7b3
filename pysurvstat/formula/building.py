"""Raw rows become a `Design`: steps are learned, rows are dropped and columns are coded."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice
from typing import Any

import numpy as np

from pysurvstat.core import checks, slips
from pysurvstat.core.columns import Factor, to_factor, to_numbers
from pysurvstat.core.errors import DataError, FormulaError, listing, warn
from pysurvstat.core.steps import FittedStep, Step
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Bools, Floats
from pysurvstat.formula.coding import Coding
from pysurvstat.formula.design import Design, Needs, largest_stratum
from pysurvstat.formula.evaluate import Scope
from pysurvstat.formula.recipe import Recipe, any_missing, cross_strata, sum_offsets
from pysurvstat.formula.source import Context, Source, array_column
from pysurvstat.formula.stepping import Blocks, check_blocks, expand_terms, learn_steps
from pysurvstat.formula.syntax import Node
from pysurvstat.formula.terms import Terms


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
        if not (kept := np.count_nonzero(self.keep)):
            hint = "".join(f" {name} is missing in every row." for name in islice(blank, 3))
            reasons = "; ".join(f"{n:,} with {reason}" for reason, n in self.dropped.items())
            raise DataError(f"No rows are left to fit{reasons and f' ({reasons})'}.{hint}")
        return slice(None) if kept == len(self.keep) else np.flatnonzero(self.keep)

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
    if source.y.start is not None:
        sieve.drop(source.y.empty, "an interval of length zero")
    blocks = check_blocks(blocks or {}, source.table)
    positional = None
    if source.formula.response is None:
        hidden = {array_column(role) for role in source.roles}
        positional = [name for name in source.table.names if name not in hidden]
    fitted: list[FittedStep] = []
    if steps:
        source, fitted = _learn_steps(source, sieve, needs, context, blocks, steps)
    table, terms = source.table, expand_terms(source, blocks, fitted)
    roles = _roles(terms, source, needs)
    removed = [] if needs.raw or steps else terms.removed
    if needs.groups or needs.raw:
        terms = replace(terms, terms=[(v,) for v in terms.nodes] if needs.raw else [])
    scope, nodes = Scope(table, context, labels=source.labels), terms.nodes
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
    rows, index, y = sieve.rows(_blank(nodes, values, len(table))), table.index, source.y
    if not isinstance(rows, slice):
        index, y = index[rows], y[rows]
        values = {v: value[rows] for v, value in values.items()}
        extras = {role: value[rows] for role, value in extras.items()}
    y = y.changed(index=index)
    if not source.lenient:
        _check_labels(terms, values, roles["strata"] + roles.get("group", []), scope, rows)
    weights, offset = extras.pop("weights", None), extras.pop("offset", None)
    _check_rows(y, weights, offset, needs)
    strata = extras.pop("strata").without_unused() if "strata" in extras else None
    if "group" in extras:
        extras["group"] = extras["group"].without_unused()
    cluster = extras.pop("cluster").without_unused().codes if "cluster" in extras else None

    coding = Coding.learn(
        terms, values, len(index), "raw" if needs.raw else needs.intercept, source.lenient
    )
    levels = () if strata is None else strata.levels
    recipe = Recipe(
        fitted, nodes, coding, roles["offset"], roles["strata"], levels, scope.state, context,
        positional, largest_stratum(strata) if source.lenient else None,
    )  # fmt: skip
    return Design(
        y, coding.matrix(values, index), weights, offset, strata, cluster, extras, index,
        table.labelled, sieve.positions[rows], sieve.dropped, recipe,
        {role: [node.text for node in nodes] for role, nodes in roles.items()},
    )  # fmt: skip


def _blank(nodes: dict[int, Node], values: dict[int, Any], n: int) -> Iterator[str]:
    """The variables that are missing in every row."""
    for v, value in values.items():
        if nodes[v].kind == "columns":
            yield from compress(value.labels, np.isnan(value.values).all(axis=0))
        elif any_missing([value], n).all():
            yield nodes[v].text


def _check_labels(
    terms: Terms, values: dict[int, Any], strata: list[Node], scope: Scope, rows: Any
) -> None:
    for v, value in values.items():
        node = terms.variables[v]
        if node.kind == "name" and node.value in terms.swept:
            slips.check_not_identifier(value, node.text)
        slips.check_text(value, node.text)
    for name in terms.suspects:
        slips.check_not_identifier(scope.table[name][rows], name)
    for node in strata:
        if isinstance(column := scope.column(node), Factor) and column.kind == "text":
            slips.check_spellings(column[rows].without_unused().labels, node.text)


def _learn_steps(
    source: Source,
    sieve: _Sieve,
    needs: Needs,
    context: Context,
    blocks: Blocks,
    steps: Sequence[Step],
) -> tuple[Source, list[FittedStep]]:
    scope = Scope(source.table, context)
    roles = {"weights": source.roles.get("weights"), "groups": source.unit_nodes}
    given = {role: _role_value(role, nodes, scope) for role, nodes in roles.items() if nodes}
    sieve.drop(any_missing(list(given.values()), len(source.table)), "missing covariates")
    weights, units = (given[role][sieve.keep] if role in given else None for role in roles)
    source = sieve.compact(source)
    _check_rows(source.y, weights, None, needs)
    source, fitted = learn_steps(
        source, steps, blocks, weights, None if units is None else units.codes
    )
    for step in fitted:
        if step.unusable is not None:
            sieve.drop(step.unusable, "missing covariates")
    return source, fitted


def _roles(terms: Terms, source: Source, needs: Needs) -> dict[str, list[Node]]:
    """The expressions behind each role, from the formula's special terms and from the options."""
    roles = {role: list(nodes) for role, nodes in source.roles.items() if role != "subset"}
    for role, calls in terms.specials.items():
        if not calls:
            roles.setdefault(role, [])
            continue
        # A cluster that keeps folds whole is of use even to a model with no robust variance.
        if role not in needs.roles and not (role == "cluster" and "groups" in roles):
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
        role = "strata" if needs.groups == "strata" else "group"
        roles[role] = [*terms.nodes.values(), *roles.get(role, [])]
    return roles


def _role_value(role: str, nodes: list[Node], scope: Scope) -> Any:
    if role in ("strata", "group"):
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
    if needs.events and not np.count_nonzero(y.event):
        coded = y.event_label and f" (an event is {y.event_label})"
        raise DataError(f"There are no events among the {len(y):,} rows{coded}.")
