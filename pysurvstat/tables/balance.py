"""How groups differ at baseline: standardised differences and tests."""

from itertools import combinations

import numpy as np
from scipy import stats

from pysurvstat.core.types import Floats, Ints


def standardised_difference(means: list[Floats], covariances: list[Floats]) -> float:
    """Yang and Dalton's (2012) distance between two groups, averaged over all pairs."""
    distances = []
    for a, b in combinations(range(len(means)), 2):
        gap, pooled = means[a] - means[b], (covariances[a] + covariances[b]) / 2
        if not np.isfinite(pooled).all():
            return np.nan
        solved = np.linalg.pinv(pooled, rcond=1e-10, hermitian=True) @ gap
        # Groups that share no level, or have no spread, are infinitely far apart.
        apart = not np.allclose(pooled @ solved, gap, rtol=1e-6, atol=1e-9 * np.abs(means[a]).max())
        distances.append(np.inf if apart else np.sqrt(max(gap @ solved, 0)))
    return float(np.mean(distances))


def compare_numbers(samples: list[Floats], by_rank: bool) -> tuple[float, str]:
    samples = [own for own in samples if len(own)]
    name = "Kruskal-Wallis test" if by_rank else "Welch's test"
    if len(samples) < 2 or np.ptp(np.concatenate(samples)) == 0:
        return np.nan, name
    if by_rank:
        return stats.kruskal(*samples).pvalue, name
    from statsmodels.stats.oneway import anova_oneway

    return anova_oneway(samples).pvalue if all(map(np.ptp, samples)) else np.nan, name


def compare_counts(counts: Ints) -> tuple[float, str]:
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return np.nan, "chi-square test"
    found = stats.chi2_contingency(counts, correction=False)
    if found.expected_freq.min() >= 5:
        return found.pvalue, "chi-square test"
    if counts.shape == (2, 2):
        return stats.fisher_exact(counts).pvalue, "Fisher's exact test"
    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0)
    rarer = tables.logpmf(tables.rvs(9999)) <= tables.logpmf(counts) + 1e-7
    return (rarer.sum() + 1) / 10000, "Fisher's test on 9,999 random tables"
