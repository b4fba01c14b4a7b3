"""A table as a Word document."""

from typing import TYPE_CHECKING, Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH as Align
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt

if TYPE_CHECKING:
    from pysurvstat.tables.table import Table

_POINTS = 9
_PORTRAIT_CHARACTERS = 105


def _rule(cell: Any, side: str) -> None:
    properties = cell._tc.get_or_add_tcPr()
    if (borders := properties.find(qn("w:tcBorders"))) is None:
        properties.append(borders := OxmlElement("w:tcBorders"))
    borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"}))


def _write(paragraph: Any, text: str, align: Any = Align.LEFT, *, bold: bool = False) -> None:
    paragraph.add_run(text).bold = bold
    paragraph.alignment = align


def write(table: "Table", file: Any) -> None:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    normal, page = document.styles["Normal"], document.sections[0]
    normal.font.name, normal.font.size = "Times New Roman", Pt(_POINTS)
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = Pt(1.5)
    normal.paragraph_format.line_spacing = 1
    # Headings and long labels may wrap; numbers may not.
    sizes = [
        5 + max(min(max(map(len, cells), default=0), 40), *map(len, head.split()), len(head) * 0.55)
        for head, *cells in zip(table.header, *table.rows)
    ]
    page.left_margin = page.right_margin = Cm(2)
    if sum(sizes) > _PORTRAIT_CHARACTERS:
        page.orientation = WD_ORIENT.LANDSCAPE
        page.page_width, page.page_height = page.page_height, page.page_width
    room = (page.page_width or 0) - 2 * Cm(2)
    widths = [Emu(int(size * min(room / sum(sizes), Pt(_POINTS * 0.7)))) for size in sizes]
    if table.title:
        _write(document.add_paragraph(), table.title, bold=True)
    grid = document.add_table(0, len(sizes))
    grid.autofit = False
    for column, width in zip(grid.columns, widths):
        column.width = width
    top = bool(table.spanners)
    rows = [grid.add_row() for _ in range(top + 1 + len(table.rows))]
    for row in rows[: top + 1]:
        row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    at, spanned = 0, []
    for text, n in table.spanners:
        cell = rows[0].cells[at].merge(rows[0].cells[at + n - 1])
        _write(cell.paragraphs[0], text, Align.CENTER, bold=True)
        spanned.append(cell)
        at += n
    for cell in spanned or rows[0].cells:
        _rule(cell, "top")
    header = table.unbroken_header()
    for k, (row, texts) in enumerate(zip(rows[top:], [header, *table.rows]), -1):
        for j, (cell, text) in enumerate(zip(row.cells, texts)):
            paragraph = cell.paragraphs[0]
            _write(paragraph, text, Align.LEFT if j < table.stubs else Align.RIGHT, bold=k < 0)
            if j == 0 and k in table.indented:
                paragraph.paragraph_format.left_indent = Pt(10)
            if k in (-1, len(table.rows) - 1):
                _rule(cell, "bottom")
    for note in table.notes:
        _write(document.add_paragraph(), note)
    document.save(file)
