"""Sizes past which input is refused at once. docs/data.md lists them."""

from pysurvstat.core.errors import LimitError

FORMULA_CHARACTERS = 1_000_000
FORMULA_NESTING = 100
FORMULA_PRODUCTS = 200_000
DESIGN_CELLS = 1_000_000_000
DESIGN_COLUMNS = 200_000
SQUARE_COLUMNS = 10_000
SPLINE_COLUMNS = 1_000
CURVE_CELLS = 500_000_000
TIME_POINTS = 1_000
FOREST_ROWS = 1_000_000_000
CANDIDATES = 10_000
GROUPS = 1_000
GROUP_CELLS = 200_000_000
PROFILED_COLUMNS = 200
FILE_BYTES = 8_000_000_000
FILE_TEXT_BYTES = 200_000_000
TABLE_LEVELS = 200
PLOTTED_GROUPS = 14
PLOTTED_ROWS = 200
PLOTTED_CURVES = 10_000
EXACT_TIE_WORK = 20_000_000_000


def enforce(size: float, limit: int, what: str, remedy: str) -> None:
    """Refuse `size` units of `what` if that is more than `limit`."""
    if size > limit:
        raise LimitError(f"This needs {size:,.0f} {what}; the limit is {limit:,}. {remedy}")
