"""What tables say about a regression's rows, in a form that a saved model can keep."""

from typing import Any

import numpy as np

SPLINES = ("ns", "bs", "cr", "rcs", "poly")


def events_of(res: Any) -> Any:
    """Which rows have the event that a regression is about."""
    y = res.design.y
    return y.is_cause(res.model.options.cause) if y.type == "mstate" else y.event


def describe_terms(res: Any) -> dict[int, Any]:
    """By variable: a factor's events at each level, or a spline's quartiles and its basis there."""
    design, table, found = res.design, res.model.source.table, dict[int, Any]()
    coding = design.recipe.coding
    for ((v, reduced), *others), span in zip(coding.parts, coding.spans):
        variable, node = coding.variables[v], design.recipe.nodes[v]
        if not others and (marked := variable.marked_levels(reduced)) is not None:
            # A fit's matrix is rebuilt from scaled columns, so its indicators need rounding.
            by_column = np.rint(design.X[events_of(res), span]).sum(axis=0).astype(int)
            found[v] = np.full(len(variable.labels), res.n_events - by_column.sum())
            found[v][marked] = by_column
        elif not others and node.is_call(*SPLINES) and node.args and node.args[0].kind == "name":
            name = node.args[0].value
            if name in table and isinstance(table[name], np.ndarray):
                values = table[name][design.positions]
                rows = np.argsort(values)[np.ceil(len(values) * np.r_[1:4] / 4).astype(int) - 1]
                found[v] = values[rows], design.X[rows, span]
    return found
