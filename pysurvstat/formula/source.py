"""A formula with its raw rows: what a model holds before anything is learned or dropped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.columns import Dates, Factor, to_numbers
from pysurvstat.core.errors import DataError, FormulaError, OptionError
from pysurvstat.core.steps import Training
from pysurvstat.core.surv import Surv, as_surv
from pysurvstat.core.table import Table, as_table
from pysurvstat.core.types import Bools, Ints
from pysurvstat.formula.evaluate import Scope, State
from pysurvstat.formula.syntax import Node, name_node, parse
from pysurvstat.formula.terms import Formula
from pysurvstat.formula.values import is_column

Context = Mapping[str, Any] | None


def array_column(role: str) -> str:
    """The name under which an option given as an array joins the table."""
    return f"({role})"


@dataclass(frozen=True)
class Source:
    """The formula, the table and the response, whose status is decoded once for all rows.

    `roles` holds the expressions behind weights, offset, strata, cluster and subset. Arrays
    given for those join the table, so that they follow its rows.
    """

    formula: Formula
    table: Table
    y: Surv
    roles: Mapping[str, list[Node]] = field(default_factory=dict)
    blanked: bool = False
    """Whether the response could be read only inside the subset."""
    hidden: frozenset[str] = frozenset()
    labels: State | None = None
    """In a fold, the factors' levels in the whole table, whose labels have been checked."""

    @property
    def lenient(self) -> bool:
        return self.labels is not None

    def for_folds(self, labels: State) -> "Source":
        return replace(self, labels=labels)

    @classmethod
    def for_step(
        cls, training: Training, columns: Sequence[str], *, weighted: bool, **inputs: Any
    ) -> "Source":
        """The rows for a model that a step fits on some columns."""
        inputs |= {"weights": training.weights if weighted else None, "groups": training.units}
        source = cls.from_arrays(training.y, training.table, inputs).only(columns)
        return source.for_folds({}) if training.lenient else source

    def grouped(self, groups: Any) -> "Source":
        """With the role "groups" set, or else taken from the clusters if there are any."""
        if groups is not None:
            return self.with_inputs({"groups": groups}, None)
        nodes = self.unit_nodes
        return replace(self, roles={**self.roles, "groups": nodes}) if nodes else self

    @property
    def unit_nodes(self) -> list[Node]:
        """What says which rows belong together, if anything does."""
        return (
            self.roles.get("groups")
            or self.roles.get("cluster")
            or [*_clusters(self.formula.right)][:1]
        )

    @classmethod
    def from_arrays(cls, y: Any, X: Any, inputs: Mapping[str, Any]) -> "Source":
        y = as_surv(y)
        table = as_table(np.empty((len(y), 0)) if X is None else X)
        index = checks.shared_index({"y": y, "X": table})
        if index is not None and not table.labelled:
            table = table.with_index(index)
        table, roles = _attach(table, {}, inputs)
        return cls(Formula(), table, y, roles)

    @classmethod
    def from_formula(
        cls, formula: Formula, data: Any, inputs: Mapping[str, Any], context: Context
    ) -> "Source":
        table, roles = _attach(as_table(data), {}, inputs)
        return cls._read(formula, table, roles, context)

    @classmethod
    def _read(
        cls, formula: Formula, table: Table, roles: Mapping[str, list[Node]], context: Context
    ) -> "Source":
        scope = Scope(table, context)
        try:
            return cls(formula, table, _response(formula, scope), roles)
        except DataError:
            if "subset" not in roles:
                raise
        # A subset is how users leave out impossible rows, so those must not be refused.
        outside = ~_subset(roles["subset"][0], scope)
        return cls(formula, table, _response(formula, scope, outside), roles, blanked=True)

    def with_inputs(self, inputs: Mapping[str, Any], context: Context) -> "Source":
        table, roles = _attach(self.table, self.roles, inputs)
        if self.blanked and "subset" in inputs:
            return self._read(self.formula, table, roles, context)
        return replace(self, table=table, roles=roles)

    def take(self, rows: Ints) -> "Source":
        return replace(self, table=self.table.take(rows), y=self.y[rows])

    def only(self, columns: Sequence[str]) -> "Source":
        """Without the other columns, except those that options read."""
        read = {name for nodes in self.roles.values() for node in nodes for name in node.names()}
        gone = set(self.table.names).difference(columns, read)
        table = self.table.assign({}, drop=gone)
        return replace(self, table=table, hidden=frozenset(read.difference(columns)))

    def subset(self, context: Context) -> Bools:
        if "subset" not in self.roles:
            return np.ones(len(self.table), dtype=bool)
        return _subset(self.roles["subset"][0], Scope(self.table, context))

    @cached_property
    def reserved(self) -> frozenset[str]:
        """Columns that the dot leaves out: the response's, and those that options name."""
        names = set(self.formula.response.names()) if self.formula.response else set()
        for nodes in self.roles.values():
            names.update(node.value for node in nodes if node.kind == "name")
        return self.hidden.union(names)


def _clusters(node: Node) -> Iterator[Node]:
    if node.is_call("cluster"):
        yield from node.args
    elif node.kind == "sum":
        for item in node.args:
            yield from _clusters(item)


def _attach(
    table: Table, roles: Mapping[str, list[Node]], inputs: Mapping[str, Any]
) -> tuple[Table, dict[str, list[Node]]]:
    stale = [array_column(role) for role in inputs if array_column(role) in table]
    roles, arrays = {role: nodes for role, nodes in roles.items() if role not in inputs}, {}
    for role, value in inputs.items():
        if isinstance(value, str):
            roles[role] = [name_node(value) if value in table else parse(value)]
        elif role == "strata" and _are_names(value, table):
            roles[role] = [name_node(name) for name in value]
        elif value is not None:
            if not hasattr(value, "__len__"):
                raise OptionError(f"{role} must be a column name or an array, not {value!r}.")
            checks.shared_index({"the table": table, role: value})
            arrays[array_column(role)] = value
            own = getattr(value, "name", None)
            roles[role] = [name_node(array_column(role), own if isinstance(own, str) else role)]
    return table.assign(arrays, drop=stale) if arrays or stale else table, roles


def _are_names(value: Any, table: Table) -> bool:
    if not isinstance(value, list | tuple) or not value:
        return False
    named = all(isinstance(name, str) for name in value)
    return named and (len(value) != len(table) or all(name in table for name in value))


def _subset(node: Node, scope: Scope) -> Bools:
    values = np.nan_to_num(to_numbers(scope.column(node), f"subset={node.text}"))
    if ((values != 0) & (values != 1)).any():
        raise OptionError('subset must be true or false for each row, as in subset="age > 50".')
    return values == 1


def _response(formula: Formula, scope: Scope, blank: Bools | None = None) -> Surv:
    node = formula.response
    if node is None:
        raise OptionError("A model made from arrays takes rows by position, not a new table.")
    split = len(node.args) - len(node.keywords)
    free = [role for role in ("time", "time2", "event", "type") if role not in node.keywords]
    given = dict(zip(free, node.args[:split])) | dict(zip(node.keywords, node.args[split:]))
    unknown = set(given) - {"time", "time2", "event", "type", "censored"}
    if split > len(free) or unknown or "time" not in given:
        raise FormulaError("Surv() takes time, time2, event, type= and censored=.")
    values = {role: scope.value(arg) for role, arg in given.items()}
    for role in set(values) - {"type", "censored"}:
        if type(values[role]) is float:
            values[role] = np.full(len(scope.table), values[role])
        elif not is_column(values[role]):
            scope.column(given[role])
            raise FormulaError(f"{given[role].text} must be a single column.")
        if blank is not None:
            values[role] = _blanked(values[role], blank)
    names = {role: arg.text for role, arg in given.items()}
    return Surv(**values, names=names, index=scope.table.index)


def _blanked(column: Any, blank: Bools) -> Any:
    if isinstance(column, Factor):
        return replace(column, codes=np.where(blank, -1, column.codes))
    if isinstance(column, Dates):
        return replace(column, days=_blanked(column.days, blank))
    return np.where(blank, np.nan, column)
