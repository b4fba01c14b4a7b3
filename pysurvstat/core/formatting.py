"""How numbers are printed."""

import math


def format_number(value: float, digits: int = 3) -> str:
    """`digits` decimals, or scientific notation where those would hide or bloat the value."""
    if math.isnan(value):
        return "NA"
    if value != 0 and not 10.0**-digits <= abs(value) < 1e7:
        return f"{value:.{min(digits - 1, 2)}e}"
    return f"{value:z.{digits}f}"


def format_count(value: float) -> str:
    """A count, which case weights can make fractional."""
    return f"{value:,.0f}" if value == round(value) else f"{value:,.2f}"


def format_time(value: float) -> str:
    """A quantile of time, which is "NR" if the curve has not reached it."""
    return "NR" if math.isnan(value) else f"{value:,.0f}" if abs(value) >= 1e5 else f"{value:.5g}"


def format_pvalue(value: float, *, relation: bool = False, scientific: bool = False) -> str:
    """A p-value that never reads as zero. `relation` puts "=" or "<" before it."""
    if value < 1e-300:
        return "< 1e-300" if relation else "<1e-300"
    if math.isnan(value):
        text = "NA"
    else:
        text = f"{value:.1e}" if scientific or value < 1e-3 else f"{value:.3f}"
    return f"= {text}" if relation else text


def format_level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"
