"""What a summary says, apart from how it is laid out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from pysurvstat.tables.summary import Summary


@dataclass(frozen=True)
class Section:
    """A table of unrounded numbers, and the heading and format of each column to show."""

    frame: pd.DataFrame
    columns: Mapping[str, tuple[str, Callable[[float], str]]]
    title: str = ""


@dataclass
class Report:
    """A title, facts about the data, tables, closing facts about the fit, and notes.

    A fact with no text is left out.
    """

    title: str
    facts: Mapping[str, str]
    sections: list[Section]
    closing: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.facts = {name: text for name, text in self.facts.items() if text}


class Summarised(ABC):
    """Something with a summary."""

    @abstractmethod
    def report(self, alpha: float = 0.05) -> Report:
        """The content of the summary."""

    def summary(self, alpha: float = 0.05) -> "Summary":
        """A summary that prints as text, and shows as HTML in a notebook."""
        from pysurvstat.tables.summary import Summary

        return Summary(self.report(alpha))


def describe_rows(used: int, dropped: Mapping[str, int]) -> str:
    """The rows that were used and dropped, in words."""
    reasons = "; ".join(f"{n:,} with {reason}" for reason, n in dropped.items())
    return f"{used:,}" + (f" (dropped: {reasons})" if reasons else "")
