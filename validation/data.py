"""The bundled data sets, and variations of them that exercise more of a formula."""

from pathlib import Path

import numpy as np
import pandas as pd

import pysurvstat as ps

INPUTS = Path(__file__).parent / "reference" / "inputs"


def _mixed() -> pd.DataFrame:
    """veteran with text, booleans, gaps and awkward names."""
    data = ps.datasets.load("veteran")
    row = np.arange(len(data))
    return data.assign(
        outcome=np.where(data.status == 1, "Dead", "Alive"),
        arm=pd.Series(np.array(["beta", "Alpha", "Gamma"])[row % 3]).where(row % 17 != 5),
        old=data.age > 62,
        dose=pd.Series(row * 7 % 23 + 1.0).where(row % 13 != 4),
        **{"ki.67": row * 5 % 11, "prior therapy": data.prior / 10, "C": row % 5, "class": row % 4},
    )


def _lung_by_age() -> pd.DataFrame:
    """lung on the scale of age, with times that are tied only up to rounding."""
    data = ps.datasets.load("lung")
    data["entry"] = data.age + np.arange(len(data)) % 7 / 10
    data["exit"] = data.entry + np.ceil(data.time / 36.525) / 10
    return data


def _lung_visits() -> pd.DataFrame:
    """lung as if most deaths were found at a quarterly visit."""
    data = ps.datasets.load("lung")
    seen, dead, before = np.arange(len(data)) % 4 == 0, data.status == 2, data.time // 90 * 90
    data["lower"] = data.time.where(seen | ~dead, before.where(before > 0))
    data["upper"] = data.time.where(seen, before + 90).where(dead)
    return data


def _mgus_causes() -> pd.DataFrame:
    """mgus2 with progression (1) and death before it (2) as competing causes."""
    data = ps.datasets.load("mgus2")
    return data.assign(time=data.ptime, status=np.where(data.pstat == 1, 1, 2 * data.death))


def _untied(name: str, time: str) -> pd.DataFrame:
    data = ps.datasets.load(name)
    return data.assign(time=data[time] + np.arange(len(data)) / (2 * len(data)))


_DERIVED = {
    "veteran_untied": lambda: _untied("veteran", "time"),
    "mgus2_untied": lambda: _untied("mgus2", "futime"),
    "mgus_causes": _mgus_causes,
    "lung_visits": _lung_visits,
    "veteran_mixed": _mixed,
    "lung_by_age": _lung_by_age,
}


def load(name: str) -> pd.DataFrame:
    if (path := INPUTS / f"{name}.csv").exists():
        return pd.read_csv(path, float_precision="round_trip")
    return _DERIVED[name]() if name in _DERIVED else ps.datasets.load(name)
