"""What a summary says, apart from how it is laid out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Section:
    """A table of unrounded numbers, and the heading and format of each column to show."""

    frame: pd.DataFrame
    columns: Mapping[str, tuple[str, Callable[[float], str]]]
    title: str = ""


@dataclass(frozen=True)
class Report:
    """A title, facts about the data, tables, closing facts about the fit, and notes."""

    title: str
    facts: Mapping[str, str]
    sections: list[Section]
    closing: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
