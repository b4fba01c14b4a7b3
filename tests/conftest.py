import matplotlib
import numpy as np
import pandas as pd
import pytest

import pysurvstat as ps

matplotlib.use("Agg")


@pytest.fixture
def lung():
    return ps.datasets.load("lung")


@pytest.fixture
def veteran():
    return ps.datasets.load("veteran")


@pytest.fixture
def simulated():
    """Tied times, delayed entry, groups and weights, all in 60 simulated rows."""
    rng = np.random.default_rng(7)
    x, z = rng.normal(size=(2, 60))
    time = np.ceil(rng.exponential(8 * np.exp(-0.5 * x)))
    return pd.DataFrame(
        {
            "start": np.floor(time * rng.uniform(0, 0.7, 60)).clip(0, 3) * (np.arange(60) % 3 == 0),
            "time": time,
            "event": (rng.uniform(size=60) < 0.7) * 1,
            "x": x,
            "z": z,
            "g": rng.choice(["a", "b", "c"], 60),
            "k": rng.integers(1, 6, 60),
            "w": rng.uniform(0.5, 2, 60),
        }
    )
