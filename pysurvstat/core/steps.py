"""The step protocol: a change of table that is learned in training and replayed at prediction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from pysurvstat.core import checks
from pysurvstat.core.errors import FormulaError, OptionError, suggest
from pysurvstat.core.surv import Surv
from pysurvstat.core.table import Table
from pysurvstat.core.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Training:
    """What a step may learn from: the training rows, none of them with a missing response.

    Attributes
    ----------
    table, y, weights
    units : the subject or cluster of each row, whose rows an inner fold must keep together
    blocks : groups of columns by name
    reserved : the columns of the response, weights, strata, clusters and offset
    lenient : whether this is a fold, so that the checks on labels have been made already
    named : the names that the formula spells out
    covariates : the columns that the formula's terms read
    needed : those, and the columns that later steps read
    categorical : numeric columns among them that are used as categories
    transformed : those that are used as categories or inside a function
    """

    table: Table
    y: Surv
    weights: Floats | None = None
    units: Ints | None = None
    blocks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    reserved: frozenset[str] = frozenset()
    lenient: bool = False
    named: frozenset[str] = frozenset()
    covariates: Sequence[str] = ()
    needed: Sequence[str] = ()
    categorical: frozenset[str] = frozenset()
    transformed: frozenset[str] = frozenset()

    def resolve(self, columns: str | Iterable[str], *, strict: bool = True) -> list[str]:
        """The columns that block and column names stand for."""
        names: list[str] = []
        for name in checks.texts(columns):
            if name in self.blocks:
                names += [member for member in self.blocks[name] if member in self.table]
            elif name in self.table:
                names.append(name)
            elif strict:
                known = [*self.blocks, *self.table.names]
                raise FormulaError(f"There is no block or column {name!r}.{suggest(name, known)}")
        return list(dict.fromkeys(names))


class FittedStep:
    """A learned change of table. A subclass writes `apply`.

    Attributes
    ----------
    supervised : the columns that were built or chosen with sight of the outcomes
    removed : the columns that were dropped, along with the formula's terms that use them
    unusable : the training rows that it could not learn from, which the model then drops too
    """

    removed: frozenset[str] = frozenset()
    unusable: Bools | None = None

    @property
    def supervised(self) -> Sequence[str]:
        return ()

    def apply(self, table: Table) -> Table:
        """The same rows in the same order, with columns changed, added or removed."""
        raise NotImplementedError

    def choices(self) -> dict[str, Any]:
        """What it chose, for the record of a cross-validation."""
        return {}

    def remarks(self) -> list[str]:
        """Sentences for the summary of a regression that uses its columns."""
        return []


@runtime_checkable
class Step(Protocol):
    """Anything in a model's ``steps=``. Learning must leave the step itself unchanged.

    So that earlier steps can serve it, a step may also have ``reads(training)`` and
    ``grouping()``, which list the columns that it takes as covariates and as groups.
    """

    def learn(self, training: Training) -> FittedStep: ...


def _is_step(step: object) -> bool:
    return isinstance(step, Step) and not isinstance(step, type)


def check_steps(steps: object) -> None:
    if not isinstance(steps, list | tuple) or not all(map(_is_step, steps)):
        raise OptionError(
            'steps must be a list of steps, such as [PartialSIR.spec(columns="genes", ...)].'
        )
