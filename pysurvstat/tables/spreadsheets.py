"""A table as CSV or an Excel workbook. No text is ever written as a formula."""

import csv
import re
from typing import TYPE_CHECKING, Any

import pandas as pd
import xlsxwriter

if TYPE_CHECKING:
    from pysurvstat.tables.table import Table

_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.]*(?:e[+-]?\d+)?$))")


def write_csv(table: "Table", path: Any) -> None:
    lines = [table.flat_header(), *table.flat_rows("  "), *([note] for note in table.notes)]
    # The byte-order mark tells Excel the encoding.
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        rows = (["'" * bool(_FORMULA.match(cell)) + cell for cell in line] for line in lines)
        csv.writer(file).writerows(rows)


def write_excel(table: "Table", path: Any) -> None:
    with xlsxwriter.Workbook(path, {"in_memory": True}) as book:

        def style(**options: Any) -> Any:
            return book.add_format({"num_format": "@", **options})

        sheet, top = book.add_worksheet("Table"), bool(table.title) * 1
        if table.title:
            sheet.write_string(0, 0, table.title, style(bold=True))
        for k, row in enumerate([table.flat_header(), *table.rows], -1):
            for j, text in enumerate(row):
                look = style(
                    align="left" if j < table.stubs else "right",
                    indent=int(j == 0 and k in table.indented),
                    bold=k < 0,
                    bottom=int(k in (-1, len(table.rows) - 1)),
                )
                sheet.write_string(top + 1 + k, j, text, look)
        for j, column in enumerate(zip(table.flat_header(), *table.rows)):
            sheet.set_column(j, j, min(max(map(len, column)), 60) + 3)
        for k, note in enumerate(table.notes, top + 1 + len(table.rows)):
            sheet.write_string(k, 0, note, style())
        sheet.fit_to_pages(1, 0)

        sheet, frame = book.add_worksheet("Numbers"), table.frame
        if not isinstance(frame.index, pd.RangeIndex) and frame.index.name != "row":
            frame = frame.reset_index(allow_duplicates=True)
        for k, values in enumerate([frame.columns, *frame.to_numpy(object)]):
            for j, value in enumerate(values):
                if pd.api.types.is_number(value) and abs(value) < float("inf"):
                    sheet.write_number(k, j, value)
                elif not pd.isna(value):
                    sheet.write_string(k, j, str(value))
        sheet.autofit()
        sheet.fit_to_pages(1, 0)
