"""The layout of ``results.summary()``."""

import textwrap
from collections.abc import Mapping
from html import escape

import pandas as pd

from pysurvstat.core.columns import label
from pysurvstat.core.report import Report, Section
from pysurvstat.tables.table import TEXT_WIDTH, Table, html_notes, wrap


class Summary:
    """A model's summary. It prints as text, and shows as HTML in a notebook.

    Attributes
    ----------
    tables : list of Table
    """

    def __init__(self, report: Report) -> None:
        self.report = report
        self.tables = [_table(section) for section in report.sections if len(section.frame)]

    def as_text(self) -> str:
        report = self.report
        lines = [report.title, "=" * len(report.title), *_aligned(report.facts)]
        lines += [table.to_text() for table in self.tables]
        lines += _aligned(report.closing)
        return "\n".join(lines + [""] * bool(report.notes) + wrap(report.notes, TEXT_WIDTH))

    def as_html(self) -> str:
        report = self.report
        tables = [_facts(report.facts), *self.tables, _facts(report.closing)]
        body = "\n".join(table.to_html() for table in tables if table.rows)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><h4>{escape(report.title)}</h4>\n'
            f"{body}{html_notes(report.notes)}</div>"
        )

    _repr_html_ = as_html
    __repr__ = as_text


def _table(section: Section) -> Table:
    frame = section.frame
    position = {name: j for j, name in enumerate(frame.columns)}
    shown = [(position[name], form) for name, (_, form) in section.columns.items()]
    rows = [
        [label(name), *(form(values[j]) for j, form in shown)]
        for name, values in zip(frame.index.tolist(), frame.to_numpy().tolist())
    ]
    corner = ", ".join(str(name) for name in frame.index.names if name is not None)
    header = [corner, *(heading for heading, _ in section.columns.values())]
    return Table(header, rows, frame, title=section.title)


def _facts(facts: Mapping[str, str]) -> Table:
    return Table(["", ""], [list(pair) for pair in facts.items()], pd.DataFrame(), stubs=2)


def _aligned(facts: Mapping[str, str]) -> list[str]:
    indent, lines = max(map(len, facts), default=0) + 2, []
    for name, text in facts.items():
        parts = [text]
        if indent + len(text) > TEXT_WIDTH:
            parts = textwrap.wrap(text, TEXT_WIDTH - indent, max_lines=6, placeholder=" ...")
        lines += [f"{name}:".ljust(indent) + parts[0]] + [" " * indent + p for p in parts[1:]]
    return lines
