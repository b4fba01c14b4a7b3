"""Regression tables."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.errors import OptionError
from pysurvstat.core.formatting import format_level
from pysurvstat.tables.effects import Line, Terms, known_names
from pysurvstat.tables.footnotes import FITTED_MARK, footnotes
from pysurvstat.tables.labels import Labels
from pysurvstat.tables.styles import Style, read_style
from pysurvstat.tables.table import Table

_Key = tuple[str, str, bool, int]


def regression(
    models: Any,
    *,
    layout: str = "stacked",
    labels: Mapping[str, str] | None = None,
    levels: Mapping[str, Any] | None = None,
    style: str | None = None,
    digits: int = 2,
    alpha: float = 0.05,
    title: str = "",
    notes: str | Iterable[str] = (),
) -> Table:
    """One or several regression models in a table.

    Footnotes count each model's rows, and repeat any problem with its fit. A term that a step
    built from the outcomes is marked.

    Parameters
    ----------
    models : dict, list or results
        Fitted regressions by name. A list is numbered.
    layout : {"stacked", "side"}
        Model, Term, Coefficient, S.E. and P-value; or the models side by side, each with its
        ratios and intervals, and with factors' levels under their names.
    labels : dict, optional
        Names to show for columns, terms or coefficients.
    levels : dict, optional
        By column, names to show for its levels: ``{"sex": {1: "Male", 2: "Female"}}``.
    style : {"plain", "nejm", "jama", "lancet", "scientific"}, optional
        By default "scientific" when stacked, and otherwise "plain".
    digits : int
        Decimals. An effect that they would hide gets more.
    alpha : float
    title : str
    notes : str or list of str
        Further footnotes.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> lung = ps.datasets.load("lung")
    >>> res = ps.CoxPH.from_formula("Surv(time, status) ~ sex", lung).fit()
    >>> print(ps.tables.regression({"Model 1": res}))
    -----------------------------------------
    Model    Term  Coefficient  S.E.  P-value
    -----------------------------------------
    Model 1  sex         -0.53  0.17  1.5e-03
    -----------------------------------------
    Rows: 228; events: 165.
    Ties: Efron.
    """
    checks.choice("layout", layout, ("stacked", "side"))
    models = by_name(models)
    form = read_style(style or ("scientific" if layout == "stacked" else "plain"), digits)
    words = Labels(labels, levels, set().union(*map(known_names, models.values())))
    notes = footnotes(models) + checks.texts(notes)
    if layout == "stacked":
        return _stacked(models, words, form, title, notes)
    sides = {name: (res, Terms(res, words, alpha).lines()) for name, res in models.items()}
    return _side_by_side(sides, form, alpha, title, notes)


def univariable(
    res: Any,
    *,
    labels: Mapping[str, str] | None = None,
    levels: Mapping[str, Any] | None = None,
    style: str = "plain",
    digits: int = 2,
    alpha: float = 0.05,
    title: str = "",
    notes: str | Iterable[str] = (),
) -> Table:
    """Each main effect of a fitted model on its own, beside the whole model.

    The separate fits keep the model's rows, strata, weights and other options, so that the columns
    differ by the adjustment alone. The parameters are those of `regression`.
    """
    terms = Terms(res, Labels(labels, levels, known_names(*by_name(res).values())), alpha)
    sides = {"Univariable": (res, terms.lines(alone=True)), "Multivariable": (res, terms.lines())}
    notes = [*footnotes({"": res}), "All fits use the same rows.", *checks.texts(notes)]
    return _side_by_side(sides, read_style(style, digits), alpha, title, notes)


def by_name(models: Any) -> dict[str, Any]:
    models = getattr(models, "fits", models)
    if not isinstance(models, Mapping):
        listed = models if isinstance(models, list | tuple) else [models]
        models = {f"Model {k}": res for k, res in enumerate(listed, 1)}
    if not models or not all(hasattr(res, "fitted_terms") for res in models.values()):
        raise OptionError("This needs fitted regression models: call .fit() on each.")
    return {str(name): res for name, res in models.items()}


def _stacked(
    models: dict[str, Any], words: Labels, form: Style, title: str, notes: list[str]
) -> Table:
    records, rows = [], []
    for name, res in models.items():
        numbers = res.summary_frame()[["coef", "se", "pvalue"]]
        shown = Terms(res, words).coefficient_labels()
        for k, (term, coef, se, pvalue) in enumerate(numbers.itertuples()):
            records.append((name, shown[term], coef, se, pvalue))
            cells = [form.number(value, form.decimals(se)) for value in (coef, se)]
            mark = f" {FITTED_MARK}" * (term in res.fitted_terms)
            rows.append(["" if k else name, shown[term] + mark, *cells, form.pvalue(pvalue)])
    header = ["Model", "Term", "Coefficient", "S.E.", "P-value"]
    return Table(header, rows, pd.DataFrame(records, columns=header), 2, title, notes)


def effect_heading(res: Any, alpha: float) -> str:
    return f"{(res.effect or 'coefficient').capitalize()} ({format_level(alpha)} CI)"


def _keyed(lines: list[Line]) -> dict[_Key, Line]:
    """Lines by what matches them across models. Two that read alike stay two."""
    seen, keyed = Counter[tuple[str, str, bool]](), {}
    for line in lines:
        seen[text := (line.term, line.label, line.indented)] += 1
        keyed[(*text, seen[text])] = line
    return keyed


def _merged(sides: Iterable[dict[_Key, Line]]) -> dict[_Key, Line]:
    """Every line of any model, with those of one term together."""
    by_term: dict[str, dict[_Key, Line]] = {}
    for lines in sides:
        for key, line in lines.items():
            by_term.setdefault(line.term, {}).setdefault(key, line)
    return {key: line for own in by_term.values() for key, line in own.items()}


def _cells(line: Line, values: Any, form: Style) -> list[str]:
    if line.kind == "effect":
        digits = form.decimals(line.upper - line.lower)
        return [form.interval(values[0], values[1], values[2], digits), form.pvalue(line.pvalue)]
    joint = "" if isnan(line.pvalue) else form.pvalue(line.pvalue)
    return ["Reference" * (line.kind == "reference"), joint]


def _side_by_side(
    sides: dict[str, tuple[Any, list[Line]]],
    form: Style,
    alpha: float,
    title: str,
    notes: list[str],
) -> Table:
    keyed = {name: _keyed(lines) for name, (_, lines) in sides.items()}
    merged = _merged(keyed.values())
    place = {key: k for k, key in enumerate(merged)}
    marked = {key for lines in keyed.values() for key, line in lines.items() if line.fitted}
    rows = [[line.label + f" {FITTED_MARK}" * (key in marked)] for key, line in merged.items()]
    header, spanners, records, counted = ["Variable"], [("", 1)], [], None
    for name, (res, _) in sides.items():
        cells, counts = [["", ""]] * len(rows), [""] * len(rows)
        for key, line in keyed[name].items():
            values = np.array([line.coef, line.lower, line.upper])
            with np.errstate(over="ignore"):
                values = np.exp(values) if res.effect else values
            k = place[key]
            cells[k] = _cells(line, values, form)
            counts[k] = "" if isnan(line.n) else f"{line.events:,}/{line.n:,}"
            numbers = dict(zip(("estimate", "lower", "upper"), values))
            records.append({"row": k, "model": name} | asdict(line) | numbers)
        # Models that were fitted on the same rows share one column of counts.
        own = any(counts) and counts != counted
        counted = counts if own else counted
        header += ["Events/N"] * own + [effect_heading(res, alpha), "P-value"]
        spanners.append((name, 2 + own))
        rows = [row + [count] * own + pair for row, count, pair in zip(rows, counts, cells)]
    columns = "row model term label kind n events estimate lower upper pvalue"
    frame = pd.DataFrame(records, columns=columns.split()).set_index("row")
    if ((frame["kind"] == "heading") & frame["pvalue"].notna()).any():
        notes = [*notes, "A p-value beside a variable's name is the Wald test of all its terms."]
    if any(len(part) > 1 for res, _ in sides.values() for part in res.design.recipe.coding.parts):
        notes = [*notes, "In an interaction, a main effect is at the other's reference or zero."]
    explained = all(res.aliased and not res.problems() for res, _ in sides.values())
    if ((frame["kind"] == "effect") & frame["estimate"].isna()).any() and not explained:
        notes = [*notes, "NA: no finite estimate."]
    indented = frozenset(k for k, line in enumerate(merged.values()) if line.indented)
    return Table(header, rows, frame, 1, title, notes, indented, spanners if len(sides) > 1 else [])
