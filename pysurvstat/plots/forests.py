"""Forest plots: a table's cells, with its intervals drawn among them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pysurvstat import tables
from pysurvstat.core import limits
from pysurvstat.core.errors import OptionError
from pysurvstat.plots import canvas
from pysurvstat.plots.canvas import LITERAL, SIZE
from pysurvstat.tables.footnotes import FITTED_MARK

_GAP = 9


def forest(res: Any, *, ax: Any = None, **options: Any) -> Any:
    """Draw a regression's effects, with the cells of ``tables.regression(layout="side")``.

    The options are that table's. The text stands on both sides of the axes, which are returned.
    """
    table = tables.regression(res, layout="side", **options)
    if table.spanners:
        raise OptionError("A forest plot shows one model. Draw each on its own axes.")
    return _draw(table, res, ax)


def subgroups(
    res: Any, treatment: str, by: str | Iterable[str], *, ax: Any = None, **options: Any
) -> Any:
    """Draw `tables.subgroups`, with its options, as a forest plot."""
    return _draw(tables.subgroups(res, treatment, by, **options), res, ax)


def _points(cells: list[str]) -> float:
    """The width of a column."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    fonts = [FontProperties(size=SIZE, weight="bold")] + [FontProperties(size=SIZE)] * len(cells)
    return _GAP + max(
        text_to_path.get_text_width_height_descent(line, font, False)[0]
        for cell, font in zip(cells, fonts)
        for line in cell.split("\n")
    )


def _draw(table: tables.Table, res: Any, ax: Any) -> Any:
    limits.enforce(len(table.rows), limits.PLOTTED_ROWS, "rows in a forest plot", "Use a table.")
    header = [canvas.wrapped(text, 15) for text in table.unbroken_header()]
    rows = [[canvas.wrapped(first, 32), *rest] for first, *rest in table.rows]
    heights = np.array([1 + 0.7 * row[0].count("\n") for row in rows])
    places, indent = np.cumsum(heights) - heights / 2, 8 * bool(table.indented)
    widths = [_points(list(column)) for column in zip(header, *rows)]
    widths[0] += indent
    warnings = res.problems() + [note for note in table.notes if note.startswith(FITTED_MARK)]
    remark = "\n".join(canvas.wrapped(note, 70) for note in warnings)
    height = 0.19 * heights.sum() + 0.9 + 0.15 * len(remark.splitlines())
    ax = canvas.axes(ax, sum(widths) / 72 + 2, height)

    def write(cells: list[str], y: float, system: str, shift: float, **look: Any) -> None:
        spots = [(0, shift - sum(widths[:-2]), "left")]
        spots += [(0, -_GAP, "right")] * (len(cells) > 3)
        spots += [(1, widths[-2], "right"), (1, sum(widths[-2:]), "right")]
        for text, (x, offset, side) in zip(cells, spots):
            ax.annotate(
                text, (x, y), (offset, 0), ("axes fraction", system), "offset points",
                annotation_clip=False, size=SIZE, ha=side, **look, **LITERAL,
            )  # fmt: skip

    write(header, 1, "axes fraction", 0, weight="bold", va="bottom")
    for k, (row, y) in enumerate(zip(rows, places)):
        write(row, y, "data", indent * (k in table.indented), va="center")
    frame, null = table.frame, float(bool(res.effect))
    effects, references = (frame[frame["kind"] == kind] for kind in ("effect", "reference"))
    colour = canvas.COLOURS[0]
    ax.set_xscale("log" if res.effect else "linear")
    ax.hlines(places[effects.index], effects["lower"], effects["upper"], colour, lw=1.2)
    ax.plot(effects["estimate"], places[effects.index], "s", color=colour, ms=4)
    ax.plot(references["estimate"], places[references.index], "s", color=colour, ms=4, mfc="white")
    ax.axvline(null, **canvas.GUIDE)
    ax.set(ylim=(heights.sum(), -0.2), yticks=[])
    ax.spines["left"].set_visible(False)
    if res.effect:
        canvas.ratio_axis(ax.xaxis, *ax.get_xlim())
    canvas.name_axes(ax, canvas.wrapped((res.effect or "coefficient").capitalize(), 24), "")
    if remark:
        ax.annotate(
            remark, (0, 0), (-sum(widths[:-2]), -3), ("axes fraction", ax.xaxis.label),
            "offset points", size=SIZE - 1, va="top", **LITERAL,
        )  # fmt: skip
    return ax
