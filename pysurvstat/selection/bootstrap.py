"""A model's optimism, for when there is no new cohort to validate it on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.errors import DataError, collected_warnings, warn
from pysurvstat.core.parallel import one_blas_thread, parallel_map
from pysurvstat.core.types import Floats, Ints
from pysurvstat.models.base import Model
from pysurvstat.selection.batches import check_models
from pysurvstat.selection.resampling import describe_error
from pysurvstat.selection.validating import measures


@dataclass(frozen=True, eq=False)
class _Bootstrap:
    model: Model
    units: Ints
    times: Floats

    def measure(self, res: Any, model: Model) -> pd.Series:
        return measures(model.y, res.predict_survival(model.source.table), self.times)["estimate"]

    def __call__(self, seed: np.random.SeedSequence) -> Any:
        size = self.units.max() + 1
        drawn = np.bincount(np.random.default_rng(seed).integers(size, size=size), minlength=size)
        rows = np.repeat(np.arange(len(self.units)), drawn[self.units])
        # Copies of one subject stay together in any inner fold.
        sample = self.model.update(rows).grouped(self.units[rows])
        try:
            with collected_warnings(), one_blas_thread():
                res = sample.fit(n_jobs=1, progress=False)
                return self.measure(res, sample) - self.measure(res, self.model)
        except Exception as error:
            return describe_error(error)


def optimism(
    model: Any,
    times: Any,
    *,
    n: int = 200,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Correct a model's apparent performance by the bootstrap (Harrell, Lee and Mark 1996).

    The whole model, steps and tuning included, is refitted on `n` samples of its rows or
    clusters. The optimism is how much better, on average, a refit does on its own sample than on
    the original rows. It suits regressions; a forest fits its own rows too well, so
    `cross_validate` that.

    Returns
    -------
    DataFrame
        For the metrics of `validate`: ``apparent``, ``optimism``, ``corrected``, and the ``n``
        samples in which each was defined.
    """
    model = model if isinstance(model, Model) else model.model
    checks.count("n", n)
    checks.count("seed", seed, 0)
    checked = check_models([model.grouped(None)])
    whole = checked.batches[0].models[0].update(checked.rows)
    units = (
        np.arange(len(checked.rows))
        if checked.units is None
        else np.unique(checked.units, return_inverse=True)[1]
    )
    task = _Bootstrap(whole, units, np.unique(read_times(times)))
    apparent = task.measure(whole.fit(), whole)
    found = parallel_map(
        task,
        np.random.SeedSequence(seed).spawn(n),
        n_jobs=n_jobs,
        progress=progress,
        label="Samples",
    )
    failures = [own for own in found if isinstance(own, str)]
    if len(failures) == n:
        raise DataError(f"Every bootstrap fit failed. {failures[0]}")
    if failures:
        warn(f"{len(failures)} of {n} bootstrap fits failed. The first: {failures[0]}")
    gaps = pd.concat([own for own in found if not isinstance(own, str)], axis=1)
    mean = gaps.mean(axis=1)
    return pd.DataFrame(
        {
            "apparent": apparent,
            "optimism": mean,
            "corrected": apparent - mean,
            "n": gaps.count(axis=1),
        }
    )
