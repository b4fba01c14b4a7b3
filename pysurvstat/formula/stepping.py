"""Learning a model's steps, and telling each what the formula will do with the columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pysurvstat.core import checks
from pysurvstat.core.errors import OptionError
from pysurvstat.core.steps import FittedStep, Step, Training
from pysurvstat.core.table import Table
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.source import Source
from pysurvstat.formula.syntax import Node
from pysurvstat.formula.terms import SPECIALS, Terms

Blocks = Mapping[str, Sequence[str]]
_CATEGORICAL = {"factor", "as.factor", "ordered", "as.ordered", "C", "relevel", "interaction"}
_CATEGORICAL |= {"==", "!=", "%in%"}


def check_blocks(blocks: Blocks, table: Table) -> Blocks:
    checked = {}
    for name, columns in blocks.items():
        if name in table:
            raise OptionError(f"The block {name!r} has the name of a column. Rename it.")
        checked[name] = checks.texts(columns)
        for absent in (column for column in checked[name] if column not in table):
            table[absent]
    return checked


def expand_terms(source: Source, blocks: Blocks, steps: Sequence[FittedStep]) -> Terms:
    """The formula's terms on this table, less those whose columns a step has removed."""
    table, reserved, names = source.table, source.reserved, source.formula.names
    groups = {name: [c for c in own if c in table] for name, own in blocks.items() if name in names}
    if "." in names:
        groups["."] = [name for name in table.names if name not in reserved]
    terms = source.formula.terms(groups, table)
    if removed := frozenset().union(*(step.removed for step in steps)):
        gone = {v for v, node in enumerate(terms.variables) if not removed.isdisjoint(node.names())}
        terms = replace(terms, terms=[term for term in terms.terms if gone.isdisjoint(term)])
    return terms


def _inside(node: Node, functions: set[str]) -> Iterator[str]:
    """The columns that these functions or operators are applied to."""
    if node.kind in ("call", "operator") and node.value in functions:
        yield from node.names()
    else:
        for arg in node.args:
            yield from _inside(arg, functions)


def _training(
    base: Training, source: Source, done: list[FittedStep], rest: Sequence[Step]
) -> Training:
    table, terms = source.table, expand_terms(source, base.blocks, done)
    nodes = [node for node in terms.nodes.values() if not node.is_call("strata")]
    covariates = list(dict.fromkeys(n for node in nodes for n in node.names() if n in table))
    training = replace(base, table=table, covariates=covariates, named=source.formula.names)
    grouping = [
        name for step in rest for name in getattr(step, "grouping", list)() if name in table
    ]
    later = [name for step in rest for name in getattr(step, "reads", lambda _: ())(training)]
    categorical = frozenset(grouping).union(*(_inside(node, _CATEGORICAL) for node in nodes))
    return replace(
        training,
        needed=list(dict.fromkeys([*covariates, *later, *grouping])),
        categorical=categorical,
        transformed=categorical.union(*(node.names() for node in nodes if node.args)),
    )


def learn_steps(
    source: Source,
    steps: Sequence[Step],
    blocks: Blocks,
    weights: Floats | None,
    units: Ints | None,
) -> tuple[Source, list[FittedStep]]:
    """Learn each step on what the ones before it give."""
    reserved = source.reserved.union(_inside(source.formula.right, {*SPECIALS}))
    base = Training(
        source.table, source.y, weights, units, blocks, reserved, lenient=source.lenient
    )
    fitted: list[FittedStep] = []
    for k, step in enumerate(steps):
        fitted.append(step.learn(_training(base, source, fitted, steps[k + 1 :])))
        source = replace(source, table=fitted[-1].apply(source.table))
    return source, fitted
