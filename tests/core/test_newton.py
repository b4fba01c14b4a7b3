import numpy as np
from numpy.testing import assert_allclose

from pysurvstat.core.newton import Derivatives, maximize

COUNTS, FREE = np.array([1.5, 1.4, 1.45]), np.ones(3, dtype=bool)


def poisson(params, counts=COUNTS):
    """Its maximum is at the logs of the counts."""
    mean = np.exp(params)
    return Derivatives(counts @ params - mean.sum(), counts - mean, np.diag(mean))


def test_the_third_order_correction_saves_an_iteration():
    params, plain = np.zeros(3), 0
    while np.abs(step := COUNTS / np.exp(params) - 1).max() > 1e-7:
        params, plain = params + step, plain + 1
    found = maximize(poisson, np.zeros(3), FREE, maxiter=20, tol=1e-7)
    assert_allclose(found.params, np.log(COUNTS), rtol=1e-12)
    assert found.iterations == plain - 1


def test_a_parameter_with_no_maximum_leaves_the_others_exact():
    counts = np.array([3, 0, 0.5])
    found = maximize(lambda b: poisson(b, counts), np.zeros(3), FREE, maxiter=99, tol=1e-9)
    assert (found.converged, found.moving.tolist()) == (True, [False, True, False])
    assert_allclose(found.params[[0, 2]], np.log([3, 0.5]), rtol=1e-12)
