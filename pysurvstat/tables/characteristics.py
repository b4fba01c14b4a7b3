"""The table of baseline characteristics."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pysurvstat.core import checks, limits
from pysurvstat.core.columns import Factor, is_missing, to_factor, to_numbers
from pysurvstat.core.errors import DataError, OptionError
from pysurvstat.core.slips import check_not_identifier, check_text
from pysurvstat.core.table import Table as Data
from pysurvstat.core.types import Bools, Floats
from pysurvstat.tables import balance
from pysurvstat.tables.labels import Labels
from pysurvstat.tables.styles import Style, read_style
from pysurvstat.tables.table import Table


class _Line(NamedTuple):
    """A cell and its numbers for each group."""

    label: str
    cells: list[str]
    numbers: list[dict[str, float]]


def _numbers(samples: list[Floats], mean: bool, form: Style) -> _Line:
    cells, numbers = [], []
    # Small measurements keep two figures.
    digits = form.decimals(pd.Series(samples[0]).abs().mean() / 10)
    for own in samples:
        if mean:
            center, sd = pd.Series(own).agg(["mean", "std"])
            numbers.append({"mean": center, "sd": sd})
            cells.append(f"{form.number(center, digits)} ({form.number(sd, digits)})")
        else:
            low, center, high = pd.Series(own).quantile([0.25, 0.5, 0.75])
            numbers.append({"median": center, "q1": low, "q3": high})
            cells.append(f"{form.number(center, digits)} [{form.span(low, high, digits)}]")
    return _Line("mean (SD)" if mean else "median [IQR]", cells, numbers)


def _level(text: str, counts: Any, totals: Any, form: Style) -> _Line:
    shares = 100 * counts / np.where(totals > 0, totals, np.nan)
    cells = [f"{n:,} ({form.number(share, 1)})" for n, share in zip(counts, shares)]
    return _Line(text, cells, [{"n": n, "percent": share} for n, share in zip(counts, shares)])


def _factor(column: Any, name: str) -> Factor:
    check_text(column, name)
    factor, remedy = to_factor(column), f"Leave {name} out, or merge its levels."
    limits.enforce(len(factor.levels), limits.TABLE_LEVELS, "levels in a table", remedy)
    return factor


def _members(table: Data, by: str | None, words: Labels) -> tuple[list[str], list[Bools]]:
    """The rows overall, and then those of each group."""
    if by is None:
        return ["Overall"], [np.ones(len(table), bool)]
    groups = _factor(table[by], by).without_unused()
    if len(groups.levels) < 2:
        raise DataError(f"{by} has fewer than two groups.")
    names = [words.group([by], level) for level in groups.levels]
    return ["Overall", *names], [groups.codes >= 0, *(groups.codes == k for k in range(len(names)))]


def baseline(
    data: Any,
    columns: Iterable[str] | None = None,
    *,
    by: str | None = None,
    mean: bool | Iterable[str] = (),
    categorical: Iterable[str] = (),
    tests: bool = False,
    labels: Mapping[str, str] | None = None,
    levels: Mapping[str, Any] | None = None,
    style: str = "plain",
    digits: int = 1,
    title: str = "",
    notes: str | Iterable[str] = (),
) -> Table:
    """A paper's "Table 1", overall and by group, with standardised mean differences (SMD).

    Parameters
    ----------
    data : table
    columns : list of str, optional
        By default all but `by`.
    by : str, optional
    mean : bool or list of str
        Numeric columns to show as mean (SD), not median [IQR]; True for all.
    categorical : list of str
        Numeric columns to count by level. Those in `levels`, or with two values, always are.
    tests : bool
        Add p-values. The footnote names the tests.
    labels, levels, style, digits, title, notes : optional
        As in `regression`.
    """
    table, form = Data(data), read_style(style, digits)
    words = Labels(labels, levels, table.names)
    chosen = [n for n in table.names if n != by] if columns is None else checks.texts(columns)
    means = chosen * mean if isinstance(mean, bool) else checks.texts(mean)
    counted = [*checks.texts(categorical), *words.levels]
    for name in (*means, *counted):
        table[name]
    if tests and by is None:
        raise OptionError("Tests compare groups: give by=.")
    groups, members = _members(table, by, words)
    rows, records = list[list[str]](), list[dict[str, Any]]()
    indented, used = set[int](), dict[str, None]()
    for name in chosen:
        column = table[name]
        if columns is None:
            check_not_identifier(column, name)
        known = ~is_missing(column)
        two = isinstance(column, np.ndarray) and 0 < len(pd.unique(column[known])) <= 2
        if isinstance(column, Factor) or name in counted or (two and name not in means):
            factor = _factor(column, name)
            counts = np.array([factor[own].counts() for own in members])
            totals = counts.sum(axis=1)
            lines = [_Line("n (%)", [""] * len(groups), [])]
            lines += [
                _level(words.level(name, level), own, totals, form)
                for level, own in zip(factor.levels, counts.T)
            ]
            centers = list(counts[1:] / np.where(totals > 0, totals, np.nan)[1:, None])
            spreads = [np.diag(p) - np.outer(p, p) for p in centers]
            tested = tests and balance.compare_counts(counts[1:])
        else:
            values = to_numbers(column, name)
            checks.finite(name, np.where(known, values, 0), table.index)
            samples = [values[own & known] for own in members]
            lines = [_numbers(samples, name in means, form)]
            centers = [np.array([pd.Series(own).mean()]) for own in samples[1:]]
            spreads = [np.array([[pd.Series(own).var()]]) for own in samples[1:]]
            tested = tests and balance.compare_numbers(samples[1:], name not in means)
        if any(missing := [int((own & ~known).sum()) for own in members]):
            lines.append(
                _Line("Missing", [f"{n:,}" for n in missing], [{"missing": n} for n in missing])
            )
        compared = {"smd": balance.standardised_difference(centers, spreads)} if by else {}
        extra = [form.number(value, 2) for value in compared.values()]
        if tested:
            compared["pvalue"], used[tested[1]] = tested[0], None
            extra.append(form.pvalue(tested[0]))
        indented.update(range(len(rows) + 1, len(rows) + len(lines)))
        rows.append([f"{words.name(name)}, {lines[0].label}", *lines[0].cells, *extra])
        rows += [[line.label, *line.cells] + [""] * len(extra) for line in lines[1:]]
        records += [
            {"variable": name, "label": line.label, "group": group} | numbers | compared
            for line in lines
            for group, numbers in zip(groups, line.numbers)
        ]
    header = ["Characteristic", *(f"{g} (N = {own.sum():,})" for g, own in zip(groups, members))]
    header += ["SMD"] * bool(by) + ["P-value"] * tests
    own = ["Percentages leave out missing values."] * any("missing" in r for r in records)
    if by:
        own.append(
            "SMD: standardised mean difference" + ", averaged over pairs" * (len(groups) > 3) + "."
        )
        if lost := int((~members[0]).sum()):
            own.append(f"Left out: {lost:,} with {words.name(by)} missing.")
    own += [f"P-values: {'; '.join(used)}."] * bool(used)
    own += checks.texts(notes)
    return Table(header, rows, pd.DataFrame(records), 1, title, own, frozenset(indented))
