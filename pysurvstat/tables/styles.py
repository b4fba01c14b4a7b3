"""How journals print estimates and p-values."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from pysurvstat.core import checks
from pysurvstat.core.formatting import format_pvalue


def _bounded(p: float, decimals: int, floor: float, ceiling: float) -> str:
    if p < floor:
        return f"<{floor:g}"
    if p > ceiling:
        return f">{ceiling:g}"
    # Rounding must not carry a value up to the usual threshold.
    while p < 0.05 <= round(p, decimals) and decimals < 4:
        decimals += 1
    return f"{p:.{decimals}f}"


def _plain(p: float) -> str:
    return _bounded(p, 3, 0.001, 0.999)


def _nejm(p: float) -> str:
    return _bounded(p, 2 + (p < 0.01), 0.001, 0.99)


def _jama(p: float) -> str:
    return _nejm(p).replace("0.", ".", 1)


def _lancet(p: float) -> str:
    return _bounded(p, 2 + (p < 0.1) + (p < 0.01), 0.0001, 0.99)


@dataclass(frozen=True)
class Style:
    """A p-value's form, the dash of an interval, the decimal point and the number of decimals."""

    write_pvalue: Callable[[float], str]
    dash: str = "–"
    point: str = "."
    digits: int = 2

    def pvalue(self, p: float) -> str:
        return "NA" if math.isnan(p) else self.write_pvalue(p).replace(".", self.point)

    def number(self, value: float, digits: int | None = None, missing: str = "NA") -> str:
        if math.isnan(value):
            return missing
        form = ".1e" if abs(value) >= 1e7 else f"z.{self.digits if digits is None else digits}f"
        return format(value, form).replace("inf", "∞").replace(".", self.point)

    def decimals(self, value: float) -> int:
        """Enough to show the value's first figure, as for an effect per day."""
        size = abs(value) if math.isfinite(value) else 0
        return max(self.digits, min(math.ceil(-math.log10(size)), 8)) if size else self.digits

    def span(
        self, lower: float, upper: float, digits: int | None = None, missing: str = "NA"
    ) -> str:
        ends = [self.number(end, digits, missing) for end in (lower, upper)]
        return (" to " if "-" in "".join(ends) else self.dash).join(ends)

    def interval(
        self,
        value: float,
        lower: float,
        upper: float,
        digits: int | None = None,
        missing: str = "NA",
    ) -> str:
        if math.isnan(value) and math.isnan(lower):
            return missing
        return f"{self.number(value, digits, missing)} ({self.span(lower, upper, digits, missing)})"


STYLES = {
    "plain": Style(_plain),
    "nejm": Style(_nejm),
    "jama": Style(_jama, dash="-"),
    "lancet": Style(_lancet, point="·"),
    "scientific": Style(partial(format_pvalue, scientific=True)),
}


def read_style(name: str, digits: int = 2) -> Style:
    checks.choice("style", name, STYLES)
    checks.count("digits", digits, 0)
    return replace(STYLES[name], digits=digits)
