"""Real data sets for comparing predictive models, as tables of time, event and covariates."""

from collections.abc import Iterator

import pandas as pd

import pysurvstat as ps

FORMULA = "Surv(time, event) ~ ."
# Name, rows, time, event, and the columns that are no covariates.
_STUDIES = [
    ("lung", None, "time", "status == 2", "status inst"),
    ("veteran", None, "time", "status", "status"),
    ("pbc", "id <= 312", "time", "status == 2", "status id"),
    ("gbsg", None, "rfstime", "status", "rfstime status pid"),
    ("colon", "etype == 2", "time", "status", "status id study etype"),
    ("mgus2", None, "futime", "death", "futime death id ptime pstat"),
    ("rotterdam", None, "dtime", "death", "dtime death pid rtime recur"),
    ("nwtco", None, "edrel", "rel", "edrel rel seqno in.subcohort"),
    ("retinopathy", "eye == 'left'", "futime", "status", "futime status id eye"),
    ("gse7390", None, "time", "event", ""),
]


def studies() -> Iterator[tuple[str, pd.DataFrame]]:
    """Complete rows only, so that every library sees the same ones."""
    for name, rows, time, event, others in _STUDIES:
        data = ps.datasets.load(name)
        data = data if rows is None else data.query(rows)
        outcome = {"time": data[time].astype(float), "event": data.eval(event).astype(int)}
        data = data.assign(**outcome).drop(columns=others.split()).dropna()
        yield name, data.reset_index(drop=True)
