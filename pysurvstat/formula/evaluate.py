"""Expressions become values, against a table and a closed set of names."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import slips
from pysurvstat.core.columns import Factor, label, logical, to_column, to_factor, to_numbers
from pysurvstat.core.errors import DataError, FormulaError, SurvivalError, listing, suggest
from pysurvstat.core.table import Table, to_pandas_values
from pysurvstat.core.types import Floats
from pysurvstat.formula.factors import align
from pysurvstat.formula.functions import CONSTANTS, FUNCTIONS, INSTEAD
from pysurvstat.formula.operators import OPERATORS, has_labels
from pysurvstat.formula.syntax import Node, name_node
from pysurvstat.formula.values import Basis, NotNumeric, as_list, is_column

State = dict[str, dict[str, Any]]
_PARTIAL = {"log", "log1p", "log2", "log10", "sqrt", "^", "/"}


class Scope:
    """Evaluates expressions on the rows of one table.

    With no `state` this is training: knots, centres and levels are learned into `self.state`.
    Given that state again, they are replayed. A fold starts from the whole table's `labels`.
    """

    def __init__(
        self,
        table: Table,
        context: Mapping[str, Any] | None,
        state: State | None = None,
        labels: State | None = None,
    ) -> None:
        self.table, self.context = table, context or {}
        self.training = state is None
        self.strict = state is None and labels is None
        self.state = (
            {key: dict(own) for key, own in (labels or {}).items()} if state is None else state
        )
        # Rows where an expression has no value although its inputs do, such as log(-1).
        self.undefined: dict[str, Any] = {}

    def variable(self, node: Node) -> Any:
        """A value with one entry for each row."""
        value = self.value(node)
        if not is_column(value) and not isinstance(value, Basis):
            if node.kind == "name":
                self.table[node.value]
            raise FormulaError(f"{node.text} is not a column: it has no value for each row.")
        return value

    def column(self, node: Node) -> Any:
        if isinstance(value := self.variable(node), Basis):
            raise FormulaError(f"{node.text} must be a single column.")
        return value

    def value(self, node: Node) -> Any:
        if node.kind == "name":
            return self._name(node)
        if node.kind == "constant":
            return node.value
        if node.kind == "columns":
            return Basis(self._run(node.value), node.value, separate=True)
        if node.is_call("Q") and len(node.args) == 1 and node.args[0].kind == "constant":
            return self._name(name_node(str(node.args[0].value)))
        function = self._function(node)
        args = [self.value(arg) for arg in node.args]
        if node.kind == "operator" and node.value not in ("&", "|", "!"):
            self._check_labels(node, args)
        split = len(args) - len(node.keywords)
        named = {key.replace(".", "_"): arg for key, arg in zip(node.keywords, args[split:])}
        state = [self.state.setdefault(node.key, {})] if hasattr(function, "stateful") else []
        try:
            with np.errstate(all="ignore"):
                result = function(*state, *args[:split], **named)
        except NotNumeric as found:
            culprits = [arg.text for arg, value in zip(node.args, args) if value is found.args[0]]
            return to_numbers(found.args[0], culprits[0] if culprits else node.text)
        except SurvivalError:
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise FormulaError(f"Cannot evaluate {node.text}: {error}") from error
        if isinstance(result, np.ndarray) and node.value.removeprefix("np.") in _PARTIAL:
            self._note_undefined(node, args, result)
        return result

    def _run(self, names: tuple[str, ...]) -> Floats:
        """Columns that were numbers in training. New rows may bring them in other types."""
        if self.table.numeric.issuperset(names):
            return self.table.numbers(names)
        return np.array([to_numbers(self._name(name_node(name)), name) for name in names]).T

    def _note_undefined(self, node: Node, args: list[Any], result: Any) -> None:
        lost = np.isnan(result)
        if lost.any():
            for arg in filter(is_column, args):
                lost &= ~np.isnan(to_numbers(arg, node.text))
            self.undefined[node.text] = lost

    def _name(self, node: Node) -> Any:
        name = node.value
        if name not in self.table and name in self.context:
            return _constant(self.context[name], name)
        if name not in self.table and name in CONSTANTS and node.key not in self.state:
            return CONSTANTS[name]
        column = self.table[name]
        if self.training:
            if isinstance(column, Factor):
                return align(self.state.setdefault(node.key, {"kind": column.kind}), column)
            if name in CONSTANTS:
                self.state[node.key] = {}
            return column
        state = self.state.get(node.key)
        if not state:
            return _numbers_again(column, name) if isinstance(column, Factor) else column
        zero_one = isinstance(column, np.ndarray) and np.isin(np.nan_to_num(column), (0, 1)).all()
        if state["kind"] == "logical" and zero_one:
            return logical(column == 1, np.isnan(to_numbers(column, name)))
        factor = align(state, to_factor(column))
        if state["kind"] == "logical" and len(factor.levels) > 2:
            raise DataError(f"{name} must be True or False, not {listing(factor.labels[2:])}.")
        return replace(factor, kind=state["kind"])

    def _function(self, node: Node) -> Callable[..., Any]:
        if node.kind == "sum":
            return lambda *items: _add_up(node.value, items)
        if node.kind == "operator" and node.value in OPERATORS:
            return OPERATORS[node.value]
        if callable(own := self.context.get(node.value)):
            return lambda *args, **named: self._call_user(own, node, args, named)
        if node.value in FUNCTIONS:
            return FUNCTIONS[node.value]
        hint = INSTEAD.get(node.value) or (
            f"Pass your own functions as context={{{node.value!r}: ...}}."
            + suggest(node.value, FUNCTIONS)
        )
        raise FormulaError(f"{node.value}() cannot be used here. {hint}")

    def _call_user(self, function: Any, node: Node, args: Any, named: dict[str, Any]) -> Any:
        result = function(*map(_export, args), **{key: _export(v) for key, v in named.items()})
        if np.ndim(result) == 0 or not any(map(is_column, [*args, *named.values()])):
            return _constant(result, node.text)
        if len(result) != len(self.table):
            raise ValueError(f"it gave {len(result):,} values for {len(self.table):,} rows")
        if np.ndim(result) == 1:
            return to_column(result, node.text)
        basis = Basis.numbered(np.asarray(result, dtype=float))
        named_columns = isinstance(result, pd.DataFrame)
        return replace(basis, labels=tuple(map(str, result.columns))) if named_columns else basis

    def _check_labels(self, node: Node, args: list[Any]) -> None:
        """A comparison with a misspelt label would quietly be false in every row."""
        if node.value not in ("==", "!=", "<", "<=", ">", ">=", "%in%"):
            return
        for side, column, other in zip(node.args, args, args[::-1]):
            if is_column(other) or not isinstance(column, np.ndarray | Factor):
                continue
            wanted = [v for v in as_list(other) if v == v]
            if not any(map(has_labels, [column, *wanted])):
                continue
            factor = to_factor(column)
            if factor.kind == "text":
                slips.check_spellings(factor.labels, side.text, among=[*map(label, wanted)])
                if not any(map(has_labels, wanted)):
                    slips.check_text(factor, side.text)
            absent = [v for v in map(label, wanted) if v not in factor.labels]
            if absent and self.strict:
                raise DataError(
                    f"In {node.text}, {absent[0]!r} never occurs in {side.text}, which holds "
                    f"{listing(factor.labels) or 'no values'}.{suggest(absent[0], factor.labels)}"
                )


def _numbers_again(column: Factor, name: str) -> Any:
    """A column that was numeric in training, and now comes as a Categorical, booleans or text."""
    if all(isinstance(level, int | float) for level in column.levels):
        return column.lookup(np.array(column.levels, dtype=float))
    return to_numbers(column, name)


def _add_up(signs: str, items: tuple[Any, ...]) -> Any:
    total = items[0] if signs[0] == "+" else OPERATORS["-"](0.0, items[0])
    for sign, item in zip(signs[1:], items[1:]):
        total = OPERATORS[sign](total, item)
    return total


def _constant(value: Any, name: str) -> Any:
    if pd.api.types.is_list_like(value):
        return [_constant(item, name) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float):
        raise FormulaError(f"{name} must be a number, a string or a list of those.")
    return value if isinstance(value, str | bool) else float(value)


def _export(value: Any) -> Any:
    """A copy that the user's function can work with, and cannot harm the table through."""
    if isinstance(value, Basis):
        return value.values.copy()
    if is_column(value):
        return pd.Series(to_pandas_values(value), copy=True)
    return int(value) if isinstance(value, float) and value.is_integer() else value
