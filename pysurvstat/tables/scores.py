"""The table of cross-validated models."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.errors import OptionError
from pysurvstat.tables.styles import read_style
from pysurvstat.tables.table import Table


def comparison(
    results: Mapping[str, Any],
    *,
    style: str = "plain",
    digits: int = 3,
    title: str = "",
    notes: str | Iterable[str] = (),
) -> Table:
    """Results of `cross_validate`, by name, as mean ± SD over their folds."""
    from pysurvstat.selection.scoring import METRICS

    if (
        not isinstance(results, Mapping)
        or not all(hasattr(cv, "folds") for cv in results.values())
        or not results
    ):
        raise OptionError("comparison() needs a dict of the results of cross_validate.")
    form = read_style(style, digits)
    summaries = {name: cv.summary_frame() for name, cv in results.items()}
    frame = pd.concat(summaries, names=["model", "metric"])
    metrics, rows, own = frame.index.unique("metric"), [], ["Mean ± SD over the held-out folds."]
    for name, found in summaries.items():
        cells = []
        for mean, sd, _ in found.reindex(metrics).to_numpy():
            # A time needs fewer decimals than a probability does.
            shown = max(form.digits - len(f"{abs(mean):.0f}") * (abs(mean) >= 1), 0)
            cells.append(
                "NA" if np.isnan(mean) else " ± ".join(form.number(v, shown) for v in (mean, sd))
            )
        rows.append([str(name), *cells])
        if lost := int(results[name].scores.isna().any(axis=1).sum()):
            own.append(
                f"{name}: a score is missing in {lost} of {len(results[name].scores)} folds."
            )
    first, *others = results.values()
    if not all(cv.folds.equals(first.folds) and cv.tau == first.tau for cv in others):
        own.append("The models were judged on different rows, folds or horizons.")
    header = ["Model", *(METRICS[metric][0] for metric in metrics)]
    return Table(header, rows, frame, 1, title, own + checks.texts(notes))
