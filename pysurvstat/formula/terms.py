"""The right-hand side of a formula becomes R's list of terms."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import TypeAlias

import formulaic

from pysurvstat.core import limits
from pysurvstat.core.errors import FormulaError
from pysurvstat.core.slips import sounds_like_identifier
from pysurvstat.core.table import Table
from pysurvstat.formula.syntax import Node, name_node, parse

Term: TypeAlias = tuple[int, ...]
# Names that stand for several columns: the dot, and each block.
Groups: TypeAlias = Mapping[str, Sequence[str]]

SPECIALS = ("strata", "cluster", "offset")
_ALGEBRA = {":", "*", "/", "^", "%in%"}
_DOT = name_node(".")


@dataclass(frozen=True)
class Terms:
    """Variables in order of first appearance, and terms as ascending positions among them."""

    variables: list[Node]
    terms: list[Term]
    intercept: bool
    swept: frozenset[str] = frozenset()
    """Columns that came in through the dot without being named."""

    @cached_property
    def suspects(self) -> list[str]:
        """The swept columns inside runs whose names sound like identifiers."""
        runs = [node.value for node in self.variables if node.kind == "columns"]
        return [n for run in runs for n in run if n in self.swept and sounds_like_identifier(n)]

    @cached_property
    def specials(self) -> dict[str, list[Node]]:
        """The calls of strata, cluster and offset that the terms use."""
        nodes = [self.variables[v] for v in self.used]
        return {name: [node for node in nodes if node.is_call(name)] for name in SPECIALS}

    @cached_property
    def nodes(self) -> dict[int, Node]:
        """The variables of the `covariates`."""
        return {v: self.variables[v] for v in sorted({v for t in self.covariates for v in t})}

    @cached_property
    def used(self) -> list[int]:
        return sorted({v for term in self.terms for v in term})

    @cached_property
    def removed(self) -> list[Node]:
        """Variables that the formula names only to subtract them."""
        used = set(self.used)
        return [node for v, node in enumerate(self.variables) if v not in used]

    @cached_property
    def covariates(self) -> list[Term]:
        """The terms that get columns. strata() gets them only inside an interaction."""
        kept = []
        for term in self.terms:
            nodes = [self.variables[v] for v in term]
            if len(term) > 1 and any(node.is_call("cluster", "offset") for node in nodes):
                raise FormulaError("cluster() and offset() cannot be part of an interaction.")
            if len(term) > 1 or not nodes[0].is_call(*SPECIALS):
                kept.append(term)
        return kept


@dataclass(frozen=True)
class Formula:
    """A parsed formula. A model made from arrays has the dot and no response."""

    response: Node | None = None
    right: Node = _DOT
    text: str = ""

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.right.names())

    def terms(self, groups: Groups, table: Table) -> Terms:
        used = tuple((name, tuple(groups[name])) for name in groups if name in self.names)
        wide = any(len(columns) >= table.shortest_run for _, columns in used)
        return _expand(self.right, used, table.numeric if wide else frozenset(), table.shortest_run)


def read_formula(text: str) -> Formula:
    if not isinstance(text, str):
        raise FormulaError(f"A formula is a string, not {type(text).__name__}.")
    return _read(text)


@lru_cache(maxsize=128)
def _read(text: str) -> Formula:
    node = None if text.lstrip().startswith("~") else parse(text)
    if node is None or (node.kind, node.value) != ("operator", "~"):
        raise FormulaError('A formula has the form "Surv(time, event) ~ x + z".')
    response, right = node.args
    if not response.is_call("Surv"):
        raise FormulaError(f"The response must be Surv(time, event), not {response.text}.")
    return Formula(response, right, node.text)


@lru_cache(maxsize=32)
def _expand(
    right: Node,
    groups: tuple[tuple[str, tuple[str, ...]], ...],
    numeric: frozenset[str],
    least: int,
) -> Terms:
    named, multiplied = set(right.names()), set(_multiplied(right))
    shared = Counter(column for _, columns in groups for column in columns)
    alone = {column for column in numeric.difference(named) if shared[column] == 1}
    members = {
        name: _runs(columns, () if name in multiplied else alone, least) for name, columns in groups
    }
    expansion = _Expansion(members)
    terms = sorted(expansion.add_up(right, True), key=len)
    swept = frozenset(dict(groups).get(".", ())).difference(named)
    return Terms(expansion.variables, terms, expansion.intercept, swept)


def _multiplied(node: Node) -> Iterator[str]:
    """The names that take part in more than sums."""
    if node.kind == "sum":
        for item in node.args:
            yield from _multiplied(item)
    elif node.kind != "name":
        yield from node.names()


def _runs(columns: Sequence[str], mergeable: Container[str], least: int) -> list[Node]:
    """A variable for each column, but one for each long run, which spares Python a loop."""
    nodes = []
    for merge, group in groupby(columns, mergeable.__contains__):
        run = tuple(group)
        if merge and len(run) >= least:
            nodes.append(Node("columns", run, f"one of {run[0]} to {run[-1]}"))
        else:
            nodes += map(name_node, run)
    return nodes


class _Expansion:
    """formulaic multiplies out each summand; adding them up here keeps long sums linear."""

    def __init__(self, groups: Mapping[str, list[Node]]) -> None:
        self.groups = groups
        self.variables: list[Node] = []
        self.position: dict[str, int] = {}
        self.intercept = True

    def add_up(self, node: Node, positive: bool) -> dict[Term, None]:
        if node.kind == "constant" and node.value in (0, 1):
            self.intercept = bool(node.value) == positive
            return {}
        if node.kind != "sum":
            return dict.fromkeys(self.multiply_out(node))
        terms: dict[Term, None] = {}
        for sign, item in zip(node.value, node.args):
            found = self.add_up(item, positive == (sign == "+"))
            if sign == "+":
                terms.update(found)
            else:
                for term in found:
                    terms.pop(term, None)
        return terms

    def multiply_out(self, node: Node) -> Iterator[Term]:
        if node.kind != "operator" or node.value not in _ALGEBRA:
            yield from ((v,) for v in self.register(node))
            return
        text, size = self.render(node)
        remedy = "Write out the interactions that you need."
        limits.enforce(size, limits.FORMULA_PRODUCTS, "products of terms", remedy)
        try:
            parsed = formulaic.Formula(f"0 + {text}", _ordering="none")
        except (formulaic.errors.FormulaicError, TypeError) as error:
            raise FormulaError(f"Cannot expand {node.text}.") from error
        for term in parsed:
            yield tuple(sorted({int(factor.expr[1:]) for factor in term.factors}))

    def register(self, node: Node) -> list[int]:
        """The positions of the variables that a leaf stands for."""
        if node.kind == "constant":
            raise FormulaError(
                f"{node.text} is not a term. Arithmetic goes in I(), as in I(2 * x)."
            )
        if node.kind == "operator" and node.value == "~":
            raise FormulaError("A formula has only one ~.")
        grouped = node.kind == "name" and node.value in self.groups
        found = []
        for variable in self.groups[node.value] if grouped else [node]:
            if variable.key not in self.position:
                self.position[variable.key] = len(self.variables)
                self.variables.append(variable)
            found.append(self.position[variable.key])
        return found

    def render(self, node: Node) -> tuple[str, int]:
        """The algebra alone, over the names v0, v1, ..., and a bound on the work it takes."""
        if node.kind == "sum":
            parts = [self.render(item) for item in node.args]
            text = " ".join(f"{sign} {part}" for sign, (part, _) in zip(node.value, parts))
            return f"({text})", sum(size for _, size in parts)
        if node.kind != "operator" or node.value not in _ALGEBRA:
            found = self.register(node)
            if not found:
                raise FormulaError(f"{node.text} stands for no columns.")
            return f"({' + '.join(f'v{v}' for v in found)})", len(found)
        left, size = self.render(node.args[0])
        if node.value == "^":
            power = node.args[1].value
            if not isinstance(power, float) or power < 1 or not power.is_integer():
                raise FormulaError(f"The power in {node.text} must be 1, 2, ...; or use I().")
            degree = min(int(power), size, 20)
            return f"({left} ** {degree})", size**degree
        if node.value == "%in%":
            # formulaic would add the outer variables as terms of their own, and R does not.
            outer = {v for term in self.add_up(node.args[1], True) for v in term}
            return f"({':'.join([left, *(f'v{v}' for v in outer)])})", size
        right, other = self.render(node.args[1])
        return f"({left} {node.value} {right})", size * other + size + other
