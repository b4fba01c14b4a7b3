import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.multitest import multipletests

from pysurvstat.core.inference import adjust_pvalues


@pytest.mark.parametrize(
    ("ours", "theirs"), [("holm", "holm"), ("bonferroni", "bonferroni"), ("fdr", "fdr_bh")]
)
def test_adjusted_pvalues_equal_statsmodels_without_the_untested(ours, theirs):
    pvalues = np.array([0.04, np.nan, 0.001, 0.04, 0.9, 0.012, np.nan, 0.3])
    expected, tested = pvalues.copy(), ~np.isnan(pvalues)
    expected[tested] = multipletests(pvalues[tested], method=theirs)[1]
    assert_allclose(adjust_pvalues(pvalues, ours), expected)
