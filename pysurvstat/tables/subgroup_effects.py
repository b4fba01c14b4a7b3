"""A treatment's effect within subgroups."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks, limits
from pysurvstat.core.columns import Factor, to_factor
from pysurvstat.core.errors import DataError, OptionError
from pysurvstat.core.slips import check_text
from pysurvstat.models.term_data import events_of
from pysurvstat.tables.footnotes import footnotes
from pysurvstat.tables.labels import Labels
from pysurvstat.tables.regressions import by_name, effect_heading
from pysurvstat.tables.styles import read_style
from pysurvstat.tables.table import Table


def _levels(res: Any, name: str) -> Factor:
    column = res.model.source.table[name]
    check_text(column, name)
    return to_factor(column)[res.design.positions].without_unused()


def _treatment_term(res: Any, treatment: str) -> str:
    recipe = res.design.recipe
    parts = [
        part
        for part in recipe.coding.parts
        if any(treatment in recipe.nodes[v].names() for v, _ in part)
    ]
    if len(parts) != 1 or len(parts[0]) != 1:
        raise OptionError(f"{treatment!r} must be in the model once, and in no interaction.")
    return recipe.coding.variables[parts[0][0][0]].name or f"`{treatment}`"


def _interaction(fit: Any, treatment: str) -> str:
    nodes, coding = fit.design.recipe.nodes, fit.design.recipe.coding
    (part,) = (
        p for p in coding.parts if len(p) > 1 and any(treatment in nodes[v].names() for v, _ in p)
    )
    return ":".join(coding.variables[v].name for v, _ in part)


def subgroups(
    res: Any,
    treatment: str,
    by: str | Iterable[str],
    *,
    labels: Mapping[str, str] | None = None,
    levels: Mapping[str, Any] | None = None,
    style: str = "plain",
    digits: int = 2,
    alpha: float = 0.05,
    title: str = "",
    notes: str | Iterable[str] = (),
) -> Table:
    """The effect of a two-level `treatment` overall, and at each level of each column in `by`.

    For each of those columns in turn, the model is refitted with it and its interaction with the
    treatment; the p-value is that interaction's Wald test. The other parameters are those of
    `regression`.
    """
    by_name(res)
    if not res.model.formula:
        raise OptionError("Subgroup effects need a model made from a formula.")
    by, form, model = checks.texts(by), read_style(style, digits), res.model
    words, term = Labels(labels, levels, model.source.table.names), _treatment_term(res, treatment)
    arms = _levels(res, treatment).levels
    if len(arms) != 2:
        raise DataError(f"{treatment} has {len(arms)} levels; subgroup effects need two.")
    pair = {treatment: arms[1]}, {treatment: arms[0]}
    rows, records = list[list[str]](), list[dict[str, Any]]()

    def add(name: str, text: str, fit: Any, inside: Any, effect: pd.Series) -> None:
        values = effect[["estimate", "lower", "upper"]].to_numpy(float)
        # A subgroup with no events in an arm makes every coefficient that involves it drift.
        values = values * (
            1 if fit.converged and not (fit.diverging and effect["se"] > 100) else np.nan
        )
        n, events = inside.sum(), events_of(fit)[inside].sum()
        numbers = dict(zip(("estimate", "lower", "upper"), values))
        records.append(
            {"term": name, "label": text, "kind": "effect", "n": n, "events": events} | numbers
        )
        rows.append([text, f"{events:,}/{n:,}", form.interval(*values), ""])

    add("", "Overall", res, np.ones(res.nobs, bool), res.contrast(*pair, alpha=alpha).iloc[0])
    for name in by:
        remedy = f"Cut {name} into groups first."
        limits.enforce(len(_levels(res, name).levels), limits.TABLE_LEVELS, "subgroups", remedy)
        formula = f"{model.formula} + {term} * factor(`{name}`)"
        fit = type(model).from_formula(formula, model.source.table, **model.options.as_dict()).fit()
        groups, interaction = _levels(fit, name), _interaction(fit, treatment)
        pvalue = (
            np.nan
            if fit.problems()
            else fit.wald_test_terms().table["pvalue"].get(interaction, np.nan)
        )
        records.append(
            {"term": name, "label": words.name(name), "kind": "heading", "pvalue": pvalue}
        )
        rows.append([words.name(name), "", "", form.pvalue(pvalue)])
        effects = fit.contrast(*pair, at={name: list(groups.levels)}, alpha=alpha)
        for k, level in enumerate(groups.levels):
            add(name, words.level(name, level), fit, groups.codes == k, effects.iloc[k])
    compared = " vs ".join(words.level(treatment, arm) for arm in arms[::-1])
    notes = [f"{words.name(treatment)}: {compared}.", *footnotes({"": res}), *checks.texts(notes)]
    header = ["Subgroup", "Events/N", effect_heading(res, alpha), "P for interaction"]
    indented = frozenset(k for k, own in enumerate(records) if k and own["kind"] == "effect")
    return Table(header, rows, pd.DataFrame(records).rename_axis("row"), 1, title, notes, indented)
