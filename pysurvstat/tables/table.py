"""One table model, and its renderings. Cells are plain text in every format."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass, field
from html import escape
from os import PathLike, fspath

import pandas as pd

TEXT_WIDTH = 88
_UNBROKEN = re.compile(r"\((N = [\d,]+|[\d.]+% CI)\)$")
_MARKDOWN = re.compile(r"[\\`*_\[\]|~$#<>&]")


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """Formatted cells, and the unrounded numbers behind them.

    The first `stubs` columns are labels, which align left; the others align right. `indented` holds
    the positions of rows that stand under another, and `spanners` the headings above the header,
    each with its number of columns.
    """

    header: list[str]
    rows: list[list[str]]
    frame: pd.DataFrame
    stubs: int = 1
    title: str = ""
    notes: list[str] = field(default_factory=list)
    indented: frozenset[int] = frozenset()
    spanners: list[tuple[str, int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Control characters break a line of text, and XML forbids them.
        cleaned = {
            "header": [*map(_one_line, self.header)],
            "rows": [[*map(_one_line, row)] for row in self.rows],
            "title": _one_line(self.title),
            "notes": [*map(_one_line, self.notes)],
            "spanners": [(_one_line(text), n) for text, n in self.spanners],
        }
        for name, value in cleaned.items():
            object.__setattr__(self, name, value)

    def flat_header(self) -> list[str]:
        """The header, with the spanners folded in."""
        above = [text for text, n in self.spanners for _ in range(n)] or [""] * len(self.header)
        return [(over and f"{over}: ") + own for over, own in zip(above, self.header)]

    def unbroken_header(self) -> list[str]:
        """The header for a page, where a line should not break inside "(95% CI)"."""
        return [_UNBROKEN.sub(lambda m: m[0].replace(" ", "\xa0"), text) for text in self.header]

    def flat_rows(self, indent: str) -> list[list[str]]:
        """The rows, with this text as their indent."""
        return [
            [indent * (k in self.indented) + a, *rest] for k, (a, *rest) in enumerate(self.rows)
        ]

    def to_frame(self) -> pd.DataFrame:
        """The unrounded numbers."""
        return self.frame.copy()

    def _padded(self, lines: list[list[str]], least: int = 0) -> list[list[str]]:
        columns = []
        for k, cells in enumerate(zip(*lines)):
            widths = [*map(len if "".join(cells).isascii() else _width, cells)]
            room, pad = max(least, *widths), str.ljust if k < self.stubs else str.rjust
            columns.append([pad(cell, room - own + len(cell)) for cell, own in zip(cells, widths)])
        return [*map(list, zip(*columns))]

    def to_text(self) -> str:
        """Aligned text for a terminal."""
        heads, rows, at, above = list(self.header), self.flat_rows("  "), 0, []
        for text, n in self.spanners:
            padded = self._padded([heads, *rows])[0]
            room = _width("  ".join(padded[at : at + n]))
            heads[at] = " " * (_width(text) - room) + padded[at]
            above.append(text.center(room))
            at += n
        header, *body = ("  ".join(line) for line in self._padded([heads, *rows]))
        rule, over = "-" * _width(header), ["  ".join(above)] * bool(above)
        lines = [self.title] * bool(self.title) + [rule, *over, header, rule, *body, rule]
        return "\n".join([line.rstrip() for line in lines] + wrap(self.notes, len(rule)))

    def to_markdown(self) -> str:
        """A pipe table, with the notes as paragraphs below."""
        cells = [
            [_markdown(cell) for cell in line]
            for line in (self.flat_header(), *self.flat_rows("\u2003"))
        ]
        header, *body = self._padded(cells, least=3)
        dashes = ["-" * (_width(cell) - 1) for cell in header]
        rule = [f":{d}" if k < self.stubs else f"{d}:" for k, d in enumerate(dashes)]
        table = "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *body))
        title = [f"**{_markdown(self.title.strip())}**"] * bool(self.title)
        return "\n\n".join([*title, table, *map(_markdown, self.notes)])

    def to_html(self) -> str:
        """An HTML table."""

        def row(cells: list[str], tag: str, indented: bool = False) -> str:
            sides = ["left"] * self.stubs + ["right"] * len(cells)
            sides[0] += ";padding-left:2em" * indented
            parts = (
                f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides)
            )
            return f"<tr>{''.join(parts)}</tr>"

        caption = self.title and f"<caption>{escape(self.title)}</caption>"
        above = "".join(
            f'<th colspan="{n}" style="text-align:center">{escape(text)}</th>'
            for text, n in self.spanners
        )
        above = above and f"<tr>{above}</tr>"
        head = f"<thead>{above}{row(self.header, 'th')}</thead>" if any(self.header) else ""
        body = "\n".join(row(cells, "td", k in self.indented) for k, cells in enumerate(self.rows))
        # The classes stop a notebook from typesetting text between dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table>{caption}{head}\n'
            f"<tbody>\n{body}\n</tbody></table>{html_notes(self.notes)}</div>"
        )

    def to_latex(self) -> str:
        """A booktabs table that fits the width of the text, or a longtable past 40 rows."""
        from pysurvstat.tables import latex

        return latex.render(self)

    def to_docx(self, path: str | PathLike[str]) -> None:
        """Write a Word document with an editable table."""
        from pysurvstat.tables import word

        word.write(self, fspath(path))

    def to_excel(self, path: str | PathLike[str]) -> None:
        """Write a workbook with the table on one sheet and its unrounded numbers on another."""
        from pysurvstat.tables import spreadsheets

        spreadsheets.write_excel(self, fspath(path))

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write the cells and notes. A cell that would run as a formula gets an apostrophe."""
        from pysurvstat.tables import spreadsheets

        spreadsheets.write_csv(self, path)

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
    return _MARKDOWN.sub(r"\\\g<0>", text)


def _width(text: str) -> int:
    """The columns that text takes in a terminal."""
    if text.isascii():
        return len(text)
    spacing = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
