"""What all figures share: axes, the palette, and users' text drawn as typed."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from pysurvstat.core import limits
from pysurvstat.core.errors import OptionError

# Okabe and Ito's colour-blind-safe palette; dashes and markers tell series apart in greyscale.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^Dv<>"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
GUIDE: dict[str, Any] = {"color": "0.4", "ls": ":", "lw": 0.8, "zorder": 0}
SIZE = 8
WIDTH = 3.5
"""Inches: one column of a journal."""


def figure(width: float = WIDTH, height: float = 2.8) -> Any:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def axes(ax: Any, width: float = WIDTH, height: float = 2.8) -> Any:
    ax = figure(width, height).subplots() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SIZE)
    return ax


def require(given: Any, attribute: str, wanted: str) -> None:
    if not hasattr(given, attribute):
        raise OptionError(f"This figure needs {wanted}, not {type(given).__name__}.")


def line_style(k: int) -> dict[str, Any]:
    return {"color": COLOURS[k % len(COLOURS)], "ls": DASHES[k % len(DASHES)], "lw": 1.3}


def wrapped(text: Any, width: int) -> str:
    return textwrap.fill(str(text), width, break_on_hyphens=False)


def name_axes(ax: Any, x: str, y: str) -> Any:
    ax.set_xlabel(wrapped(x, 50), size=SIZE + 1, **LITERAL)
    ax.set_ylabel(wrapped(y, 34), size=SIZE + 1, **LITERAL)
    return ax


def legend(
    ax: Any, handles: Sequence[Any], names: Sequence[str], *, above: bool = False, title: str = ""
) -> None:
    """Long or many names go above the panel, where they can cover nothing."""
    long = max(map(len, names)) > 18
    place: dict[str, Any] = {"loc": "best"}
    if above or long or len(names) > 4:
        columns = max(1, 36 // (7 + max(map(len, names))))
        place = {
            "loc": "lower left",
            "bbox_to_anchor": (0, 1),
            "ncols": columns,
            "borderaxespad": 0.2,
        }
    # The names are set afterwards, since matplotlib hides one that starts with an underscore.
    box = ax.legend(
        handles, ["x"] * len(names), frameon=False, fontsize=SIZE, columnspacing=1, **place
    )
    box.set_title(title, {"size": SIZE})
    box.set_alignment("left")
    for text, name in zip(box.get_texts(), names):
        text.set(text=wrapped(name, 34), **LITERAL)


def band(ax: Any, x: Any, lower: Any, upper: Any, k: int, *, stepped: bool = False) -> None:
    step = "post" if stepped else None
    ax.fill_between(x, lower, upper, step=step, color=line_style(k)["color"], alpha=0.15, lw=0)


def series(given: Any) -> dict[str, Any]:
    """One thing, or several by name."""
    named = {str(k): v for k, v in given.items()} if isinstance(given, Mapping) else {"": given}
    check_series(len(named))
    return named


def check_series(count: int) -> None:
    limits.enforce(count, limits.PLOTTED_GROUPS, "series in one panel", "Draw them in several.")


def ratio_axis(axis: Any, low: float, high: float) -> None:
    """Plain numbers on a log scale, few enough to fit."""
    from matplotlib import ticker

    reach = high / low
    subs = (1, 1.5, 2, 3, 5, 7) if reach < 6 else (1, 2, 5) if reach < 60 else (1,)
    narrow = ticker.MaxNLocator(4, steps=[1, 2, 5, 10])
    axis.set_major_locator(narrow if reach < 3 else ticker.LogLocator(subs=subs, numticks=6))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())
