"""The step protocol: a change of table that is learned in training and replayed at prediction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from pysurvstat.core.errors import FormulaError, OptionError, suggest
from pysurvstat.core.surv import Surv
from pysurvstat.core.table import Table
from pysurvstat.core.types import Floats


@dataclass(frozen=True)
class Training:
    """What a step may learn from: the training rows, none of them with a missing response.

    `blocks` names groups of columns, and `reserved` the columns that are no covariates: those
    of the response, the weights, the strata, the clusters and the offset.
    """

    table: Table
    y: Surv
    weights: Floats | None = None
    blocks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    reserved: frozenset[str] = frozenset()

    def resolve(self, columns: str | Iterable[str] | None) -> list[str]:
        """The columns that block and column names stand for; None means all covariates."""
        if columns is None:
            return [name for name in self.table.names if name not in self.reserved]
        names: list[str] = []
        for name in [columns] if isinstance(columns, str) else map(str, columns):
            if name in self.blocks:
                names += [member for member in self.blocks[name] if member in self.table]
            elif name in self.table:
                names.append(name)
            else:
                known = [*self.blocks, *self.table.names]
                raise FormulaError(f"There is no block or column {name!r}.{suggest(name, known)}")
        return list(dict.fromkeys(names))


class FittedStep(Protocol):
    """A learned change of table."""

    @property
    def supervised(self) -> Sequence[str]:
        """The columns that were built or chosen with sight of the outcomes."""

    def apply(self, table: Table) -> Table:
        """The same rows in the same order, with columns changed, added or removed."""


@runtime_checkable
class Step(Protocol):
    """Anything in a model's ``steps=``. Learning must leave the step itself unchanged."""

    def learn(self, training: Training) -> FittedStep: ...


def check_steps(steps: object) -> None:
    if not isinstance(steps, list | tuple) or not all(
        isinstance(step, Step) and not isinstance(step, type) for step in steps
    ):
        raise OptionError(
            'steps must be a list of steps, such as [PartialSIR.spec(columns="genes", ...)].'
        )
