"""The closed set of functions and constants that a formula can name."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from pysurvstat.core.columns import Factor, is_missing, logical, text_factor, to_factor
from pysurvstat.formula import bases, factors
from pysurvstat.formula.operators import OPERATORS, sequence
from pysurvstat.formula.values import (
    Contrast,
    as_list,
    column,
    elementwise,
    numeric,
    observed,
    stateful,
)

_UNARY = ["exp", "expm1", "log1p", "log2", "log10", "sqrt", "abs", "sign", "floor", "trunc"]
_UNARY += ["sin", "cos", "tan", "tanh", "sinh", "cosh"]


def _unary(function: Callable[..., Any]) -> Callable[..., Any]:
    # One argument only: a second would be the ufunc's output array.
    return lambda x: elementwise(function)(x)


def _log(x: Any, base: Any = np.e) -> Any:
    return elementwise(lambda v, b: np.log(v) / np.log(b))(x, base)


def _round(x: Any, digits: Any = 0) -> Any:
    return elementwise(lambda v: np.round(v, int(digits)))(x)


def _parallel(strict: Any, skipping: Any, *xs: Any, na_rm: bool = False) -> Any:
    return elementwise(lambda *values: reduce(skipping if na_rm else strict, values))(*xs)


def _statistic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A summary of a column, fixed in training. Missing values are always skipped."""

    @stateful
    def learn(state: dict[str, Any], x: Any, *, na_rm: Any = None) -> Any:
        if not state:
            state["value"] = float(function(observed(x)))
        return state["value"]

    return learn


@stateful
def _quantile(
    state: dict[str, Any], x: Any, probs: Any = (0, 0.25, 0.5, 0.75, 1), *, na_rm: Any = None
) -> Any:
    if not state:
        state["value"] = np.quantile(observed(x), probs).tolist()
    return state["value"]


def _as_numeric(x: Any) -> Any:
    """As in R, text is read as numbers and a factor gives its levels' positions."""
    if not isinstance(x, Factor) or x.kind == "logical":
        return elementwise(lambda v: v)(x)
    if x.kind == "text":
        x = x.without_unused()
        return x.lookup([float(text) for text in x.labels])
    return x.lookup(np.arange(1.0, len(x.levels) + 1))


def _as_character(x: Any) -> Factor:
    factor = to_factor(column(x))
    return text_factor(factor.codes, factor.levels)


def _as_logical(x: Any) -> Factor:
    values = numeric(column(x))
    return logical(values != 0, np.isnan(values))


def _combine(*xs: Any) -> list[Any]:
    return [item for x in xs for item in as_list(x)]


def _identity(x: Any) -> Any:
    return x


_CONTRASTS = {"Sum": "sum", "Helmert": "helmert", "Poly": "poly", "Diff": "diff"}
_CONTRASTS |= {f"contr.{kind}": kind for kind in (*_CONTRASTS.values(), "SAS")}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _unary(getattr(np, name)) for name in _UNARY},
    **{name: _statistic(getattr(np, name)) for name in ("mean", "median", "min", "max")},
    **{name: (lambda n=None, kind=kind: Contrast(kind)) for name, kind in _CONTRASTS.items()},
    "log": _log,
    "atan": _unary(np.arctan),
    "ceiling": _unary(np.ceil),
    "round": _round,
    "pmin": partial(_parallel, np.minimum, np.fmin),
    "pmax": partial(_parallel, np.maximum, np.fmax),
    "sd": _statistic(partial(np.std, ddof=1)),
    "var": _statistic(partial(np.var, ddof=1)),
    "IQR": _statistic(lambda x: np.ptp(np.quantile(x, [0.25, 0.75]))),
    "quantile": _quantile,
    "I": _identity,
    "c": _combine,
    "seq": sequence,
    "is.na": lambda x: logical(is_missing(column(x))),
    "as.numeric": _as_numeric,
    "as.integer": lambda x: elementwise(np.trunc)(_as_numeric(x)),
    "as.character": _as_character,
    "as.logical": _as_logical,
    "ifelse": factors.ifelse,
    "factor": factors.factor,
    "as.factor": factors.as_factor,
    "ordered": factors.ordered,
    "as.ordered": factors.ordered,
    "relevel": factors.relevel,
    "interaction": factors.interaction,
    "strata": factors.strata,
    "cut": factors.cut,
    "C": factors.categorical,
    "Treatment": factors.treatment,
    "contr.treatment": factors.contr_treatment,
    "ns": bases.ns,
    "bs": bases.bs,
    "poly": bases.poly,
    "scale": bases.scale,
    "standardize": bases.scale,
    "center": bases.center,
    "np.log": _unary(np.log),
    "np.ceil": _unary(np.ceil),
    "np.square": _unary(np.square),
    "np.power": OPERATORS["^"],
    "np.clip": lambda x, low, high: elementwise(np.clip)(x, low, high),
    "np.where": factors.ifelse,
}
FUNCTIONS |= {f"np.{name}": FUNCTIONS[name] for name in (*_UNARY, "round", "mean", "median")}
FUNCTIONS |= {"np.minimum": FUNCTIONS["pmin"], "np.maximum": FUNCTIONS["pmax"]}

# A column of the same name comes first, so T can be a time.
CONSTANTS: dict[str, Any] = {
    **{name: Contrast(kind) for name, kind in _CONTRASTS.items()},
    **{kind: Contrast(kind) for kind in ("sum", "helmert", "poly", "SAS")},
    **dict.fromkeys(["Treatment", "contr.treatment"], Contrast()),
    **dict.fromkeys(["NA", "NaN", "np.nan"], np.nan),
    **dict.fromkeys(["Inf", "np.inf"], np.inf),
    **dict.fromkeys(["pi", "np.pi"], np.pi),
    "T": True,
    "F": False,
}

# What to do in place of R's special terms that are not offered.
INSTEAD = {
    "ridge": "Use the l2= option.",
    "frailty": "Use cluster() for a marginal model.",
    "pspline": "Use ns() or bs().",
    "rcs": "Use ns().",
    "cr": "Use ns().",
    "tt": "Use split_follow_up(cuts='events') and a term such as x:log(stop).",
    "offset": "offset() must be a term of its own.",
    "cluster": "cluster() must be a term of its own.",
    "Surv": "Surv() belongs on the left of ~.",
}
