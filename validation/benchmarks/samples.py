"""Simulated data, in the form that each library reads fastest."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import pysurvstat as ps


@dataclass(frozen=True, eq=False)
class Sample:
    """Proportional hazards with a third censored, and columns for every structure of data."""

    n: int
    p: int
    tied: bool
    seed: int

    def __str__(self) -> str:
        columns = f" × {self.p:,}" * (self.p > 1)
        return f"{self.n:,}{columns}" + ", tied" * self.tied

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        n, p, rng = self.n, self.p, np.random.default_rng([self.seed, self.n, self.p])
        X = rng.normal(size=(p, n))
        risk = rng.normal(scale=p**-0.5, size=p) @ X
        death, lost = 365 * rng.weibull(1.3, n) * np.exp(-risk / 1.3), rng.exponential(1000, n)
        time, event = np.minimum(death, lost), (death <= lost) * 1
        time = np.ceil(time) if self.tied else time
        return dict(zip(self.names, X)) | {
            "time": time,
            "event": event,
            "start": np.floor(time * rng.integers(3, size=n) / 3),
            "cause": event * rng.integers(1, 3, n),
            "arm": rng.integers(2, size=n),
            "unit": rng.permutation(n) // 10,
        }

    @cached_property
    def names(self) -> list[str]:
        return [f"x{j + 1}" for j in range(self.p)]

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns)

    @cached_property
    def X(self) -> np.ndarray:
        return np.column_stack([self[name] for name in self.names])

    @cached_property
    def terms(self) -> str:
        return " + ".join(self.names)

    @property
    def formula(self) -> str:
        return f"Surv(time, event) ~ {self.terms}"

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def y(self) -> ps.Surv:
        return ps.Surv(self["time"], self["event"])

    def causes(self) -> ps.Surv:
        return ps.Surv(self["time"], self["cause"], type="mstate")

    def part(self, *others: str) -> pd.DataFrame:
        """The covariates, the outcome and `others`: lifelines fits every column that it gets."""
        return self.frame[[*self.names, "time", "event", *others]]

    @cached_property
    def structured(self) -> Any:
        """The outcome as scikit-survival takes it."""
        return np.rec.fromarrays([self["event"] == 1, self["time"]], names="event,time")


@dataclass(frozen=True)
class Shapes:
    """Makes samples. Any seed but 0 also changes their sizes, to test for tuning to a shape."""

    seed: int = 0

    def __call__(self, n: int, p: int = 1, *, tied: bool = False) -> Sample:
        if self.seed:
            rows, columns = np.random.default_rng([self.seed, n, p]).uniform(0.6, 1.4, 2)
            n, p = round(n * rows), max(round(p * columns), 1)
        return Sample(n, p, tied, self.seed)
