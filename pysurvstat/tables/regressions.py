"""Regression tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.errors import OptionError, suggest
from pysurvstat.core.formatting import format_number, format_pvalue
from pysurvstat.tables.table import Table

FITTED_MARK = "†"
FITTED_NOTE = "The p-value of a term fitted or selected on the same outcomes is no valid test."


def regression(
    models: Any,
    *,
    labels: Mapping[str, str] | None = None,
    digits: int = 2,
    title: str = "",
    notes: str | Iterable[str] = (),
) -> Table:
    """Regression models stacked in one table: Model, Term, Coefficient, S.E. and P-value.

    Footnotes count each model's rows, and repeat any problem with its fit. A term that a step
    built from the outcomes is marked.

    Parameters
    ----------
    models : dict, list or results
        Fitted regressions by name. A list is numbered.
    labels : dict, optional
        Names to show in place of the coefficients' own.
    digits : int
        Decimals of the coefficients and standard errors.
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
    """
    checks.count("digits", digits)
    models, labels = _by_name(models), labels or {}
    known = {term for res in models.values() for term in res.params.index}
    for unknown in labels.keys() - known:
        raise OptionError(f"labels names {unknown!r}, which is no term.{suggest(unknown, known)}")
    records, rows = [], []
    for name, res in models.items():
        numbers = res.summary_frame()[["coef", "se", "pvalue"]]
        for k, (term, coef, se, pvalue) in enumerate(numbers.itertuples()):
            shown = str(labels.get(term, term))
            records.append((name, shown, coef, se, pvalue))
            cells = [format_number(coef, digits), format_number(se, digits)]
            cells.append(format_pvalue(pvalue, scientific=True))
            mark = f" {FITTED_MARK}" * (term in res.fitted_terms)
            rows.append(["" if k else name, shown + mark, *cells])
    header = ["Model", "Term", "Coefficient", "S.E.", "P-value"]
    footnotes = _footnotes(models) + ([notes] if isinstance(notes, str) else list(notes))
    return Table(header, rows, pd.DataFrame(records, columns=header), 2, title, footnotes)


def _by_name(models: Any) -> dict[str, Any]:
    if not isinstance(models, Mapping):
        listed = models if isinstance(models, list | tuple) else [models]
        models = {f"Model {k}": res for k, res in enumerate(listed, 1)}
    if not models or not all(hasattr(res, "fitted_terms") for res in models.values()):
        raise OptionError("regression() needs fitted regression models: call .fit() on each.")
    return {str(name): res for name, res in models.items()}


def _footnotes(models: dict[str, Any]) -> list[str]:
    """Each note once, headed by the models that it is about unless that is all of them."""
    about: dict[str, list[str]] = {}
    for name, res in models.items():
        facts = res.facts()
        own = [f"Rows: {facts['Rows']}; events: {res.n_events:,}."]
        own += [
            f"{key}: {facts[key]}." for key in ("Strata", "Variance", "Penalty") if key in facts
        ]
        own += (
            res.step_remarks()
            + res.problems()
            + ["NA: not estimable, being constant or aliased."] * bool(res.aliased)
        )
        for note in own:
            about.setdefault(note, []).append(name)
    notes = [
        note if len(names) == len(models) else f"{', '.join(names)}. {note}"
        for note, names in about.items()
    ]
    first, *others = (res.design.index for res in models.values())
    if not all(len(index) == len(first) and index.isin(first).all() for index in others):
        notes.append("The models were fitted on different rows.")
    if any(res.fitted_terms for res in models.values()):
        notes.append(f"{FITTED_MARK} {FITTED_NOTE}")
    return notes
