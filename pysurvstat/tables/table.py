"""One table model, and its renderings. Cells are plain text in every format."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass, field
from html import escape

import pandas as pd

TEXT_WIDTH = 88
_MARKDOWN = re.compile(r"[\\`*_\[\]|~$#<>&]")


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """Formatted cells, and the unrounded numbers behind them.

    The first `stubs` columns are labels, which align left; the others align right.
    """

    header: list[str]
    rows: list[list[str]]
    frame: pd.DataFrame
    stubs: int = 1
    title: str = ""
    notes: list[str] = field(default_factory=list)

    def to_frame(self) -> pd.DataFrame:
        """The unrounded numbers."""
        return self.frame.copy()

    def _padded(self, lines: list[list[str]], least: int = 0) -> list[list[str]]:
        widths = [max(least, *map(_width, column)) for column in zip(*lines)]
        return [
            [
                cell + " " * (width - _width(cell))
                if k < self.stubs
                else " " * (width - _width(cell)) + cell
                for k, (cell, width) in enumerate(zip(line, widths))
            ]
            for line in lines
        ]

    def to_text(self) -> str:
        """Aligned text for a terminal."""
        cells = [[_one_line(cell) for cell in line] for line in (self.header, *self.rows)]
        header, *body = ("  ".join(line) for line in self._padded(cells))
        rule = "-" * _width(header)
        lines = [self.title] * bool(self.title) + [rule, header, rule, *body, rule]
        return "\n".join([line.rstrip() for line in lines] + wrap(self.notes, len(rule)))

    def to_markdown(self) -> str:
        """A pipe table, with the notes as paragraphs below."""
        cells = [[_markdown(cell) for cell in line] for line in (self.header, *self.rows)]
        header, *body = self._padded(cells, least=3)
        dashes = ["-" * (_width(cell) - 1) for cell in header]
        rule = [f":{d}" if k < self.stubs else f"{d}:" for k, d in enumerate(dashes)]
        table = "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *body))
        title = [f"**{_markdown(self.title.strip())}**"] * bool(self.title)
        return "\n\n".join([*title, table, *map(_markdown, self.notes)])

    def to_html(self) -> str:
        """An HTML table."""

        def row(cells: list[str], tag: str) -> str:
            sides = ["left"] * self.stubs + ["right"] * len(cells)
            parts = (
                f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides)
            )
            return f"<tr>{''.join(parts)}</tr>"

        caption = self.title and f"<caption>{escape(self.title)}</caption>"
        head = f"<thead>{row(self.header, 'th')}</thead>" if any(self.header) else ""
        body = "\n".join(row(cells, "td") for cells in self.rows)
        # The classes stop a notebook from typesetting text between dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table>{caption}{head}\n'
            f"<tbody>\n{body}\n</tbody></table>{html_notes(self.notes)}</div>"
        )

    _repr_html_ = to_html
    __repr__ = to_text


def wrap(notes: list[str], width: int) -> list[str]:
    width = max(min(width, TEXT_WIDTH), 60)
    return [
        line
        for note in notes
        for line in textwrap.wrap(note, width, subsequent_indent="  ", break_on_hyphens=False)
    ]


def html_notes(notes: list[str]) -> str:
    return "".join(f"<p><small>{escape(note)}</small></p>" for note in notes)


def _one_line(text: str) -> str:
    return text if text.isprintable() else re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def _width(text: str) -> int:
    """The columns that text takes in a terminal."""
    if text.isascii():
        return len(text)
    spacing = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
