"""Likelihood-ratio tests between regressions."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.errors import DataError, NotAvailableError, OptionError
from pysurvstat.core.inference import chi2_pvalue
from pysurvstat.core.types import Floats, Ints
from pysurvstat.models.options import Controls


def _require_likelihood(res: Any) -> None:
    options = res.model.options
    if res.estimates.robust or getattr(options, "l2", 0) or getattr(options, "firth", False):
        raise NotAvailableError(
            "Likelihood-ratio tests are not valid with a robust variance or a penalty. "
            "Use wald_test_terms() or wald_test()."
        )


def refit(res: Any, keep: Ints) -> Any:
    """The fit with some of the columns, on the same rows. It has no terms, and cannot predict."""
    design, coding = res.design, res.design.recipe.coding
    recipe = replace(
        design.recipe,
        coding=replace(coding, names=[coding.names[j] for j in keep], parts=[], spans=[]),
    )
    smaller = replace(design, _matrix=design.X.T[keep].T, recipe=recipe, shared=False)
    return res.model.fit_design(smaller, Controls())


def _refit(res: Any, keep: Ints) -> tuple[float, float]:
    fitted = refit(res, keep)
    return fitted.llf, fitted.df_model


def _table(
    names: list[str], fits: list[tuple[float, float]], statistic: Floats, df: Floats
) -> pd.DataFrame:
    llf, size = np.reshape(fits, (-1, 2)).T
    columns = {"llf": llf, "aic": 2 * (size - llf), "statistic": statistic, "df": df}
    return pd.DataFrame(columns | {"pvalue": chi2_pvalue(statistic, df)}, names)


def _in_turn(names: list[str], fits: list[tuple[float, float]]) -> pd.DataFrame:
    gain, df = np.diff(fits, axis=0, prepend=np.nan).T
    return _table(names, fits, 2 * gain * np.where(df < 0, -1, 1), np.abs(df))


def sequential(res: Any) -> pd.DataFrame:
    _require_likelihood(res)
    slices = res.design.recipe.coding.slices
    fits = [_refit(res, np.arange(span.start)) for span in slices.values()]
    return _in_turn(["NULL", *slices], [*fits, (res.llf, res.df_model)])


def drop_one(res: Any) -> pd.DataFrame:
    _require_likelihood(res)
    coding = res.design.recipe.coding
    parts = {span.start: {v for v, _ in part} for part, span in zip(coding.parts, coding.spans)}
    inner = {start for start, own in parts.items() if any(own < other for other in parts.values())}
    spans = {term: span for term, span in coding.slices.items() if span.start not in inner}
    fits = [_refit(res, np.delete(np.arange(len(coding.names)), span)) for span in spans.values()]
    loss, df = (np.array([res.llf, res.df_model]) - np.reshape(fits, (-1, 2))).T
    return _table(list(spans), fits, 2 * loss, df)


def _same(a: Any, b: Any) -> bool:
    return a is b or (a is not None and b is not None and np.array_equal(a, b))


def _within(small: Floats, large: Floats) -> bool:
    """Whether each column of `small` is a combination of those of `large` and a constant."""
    small, large = (X - X.mean(axis=0) for X in (small, large))
    large = large / np.maximum(np.abs(large).max(axis=0, initial=0), 1e-300)
    rest = small - large @ np.linalg.lstsq(large, small)[0]
    return bool((np.abs(rest).max(axis=0) <= 1e-7 * np.abs(small).max(axis=0) + 1e-12).all())


def nested(fits: list[Any]) -> pd.DataFrame:
    for res, before in zip(fits[1:], fits):
        a, b = res.design, before.design
        if not (a.index.equals(b.index) and all(map(_same, a.y.bounds(), b.y.bounds()))):
            raise DataError(
                f"These fits used different rows or outcomes ({before.nobs:,} and {res.nobs:,} "
                "rows). Fit both on the rows that are complete for the larger one."
            )
        kinds = [
            (own.effect, *(getattr(own.model.options, k, "") for k in ("ties", "dist")))
            for own in (res, before)
        ]
        fixed = zip(*((d.weights, d.offset, d.strata_codes, d.y.start) for d in (a, b)))
        if kinds[0] != kinds[1] or not all(_same(*pair) for pair in fixed):
            raise OptionError(
                "Compared fits must share their family, ties, weights, strata and offset."
            )
        if not (_within(a.X, b.X) or _within(b.X, a.X)):
            raise OptionError("These fits are not nested. Compare their aic instead.")
    for res in fits:
        _require_likelihood(res)
    names = [
        res.model.formula.partition("~")[2].strip() or f"Model {k}" for k, res in enumerate(fits, 1)
    ]
    return _in_turn(names, [(res.llf, res.df_model) for res in fits])
