"""The robust variance."""

import numpy as np

from pysurvstat.core.errors import OptionError
from pysurvstat.core.types import Floats, Ints


def wants_robust(robust: bool | None, cluster: Ints | None, weights: Floats | None) -> bool:
    """R's default: robust with clusters, or with weights that are not whole numbers."""
    if robust is None:
        return cluster is not None or (weights is not None and bool((weights % 1).any()))
    if not robust and cluster is not None:
        raise OptionError("robust=False would ignore the clusters. Remove one of the two.")
    return bool(robust)


def meat(influence: Floats, cluster: Ints | None) -> Floats:
    """The sum of squares of rows of weighted scores, after adding up each cluster's rows."""
    if cluster is not None and influence.size:
        influence = np.column_stack([np.bincount(cluster, column) for column in influence.T])
    return influence.T @ influence


def sandwich(bread: Floats, scores: Floats, cluster: Ints | None) -> Floats:
    return bread @ meat(scores, cluster) @ bread
