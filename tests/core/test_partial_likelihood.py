import numpy as np
import pytest
from numpy.testing import assert_allclose

import pysurvstat as ps
from pysurvstat.core import partial_likelihood
from pysurvstat.core.risksets import RiskSets


@pytest.mark.parametrize("block", [1, 7, 3072])
@pytest.mark.parametrize("delayed", [False, True])
def test_efron_derivatives_equal_their_definition_in_blocks_of_any_size(
    simulated, monkeypatch, block, delayed
):
    monkeypatch.setattr(partial_likelihood, "_BLOCK", block)
    d = simulated.assign(start=simulated.start * delayed, g=simulated.g.factorize()[0])
    d.loc[d.time == 1, "event"] = 0
    X, eta = d[["x", "z", "k"]].to_numpy(), (0.4 * d.x - 0.1 * d.k).to_numpy()
    value, gradient, information = 0, np.zeros(3), np.zeros((3, 3))
    for (g, t), dying in d[d.event == 1].groupby(["g", "time"]):
        at_risk = ((d.g == g) & (d.start < t) & (d.time >= t)).to_numpy()
        dead, share = d.index.isin(dying.index), dying.w.mean()
        value, gradient = value + dying.w @ eta[dead], gradient + dying.w @ X[dead]
        for k in range(len(dying)):
            risk = d.w.to_numpy() * np.exp(eta) * (at_risk - dead * k / len(dying))
            value -= share * np.log(risk.sum())
            gradient -= share * np.average(X, axis=0, weights=risk)
            information += share * np.cov(X.T, aweights=risk, bias=True)

    y = ps.Surv(d.start, d.time, d.event) if delayed else ps.Surv(d.time, d.event)
    sets = RiskSets(y, d.g.to_numpy())
    likelihood = partial_likelihood.PartialLikelihood(sets, sets.sort(d.w.to_numpy()), efron=True)
    Z = np.ascontiguousarray(sets.sort(X).T)
    for found, expected in zip(
        likelihood.derivatives(Z, sets.sort(eta)), (value, gradient, information)
    ):
        assert_allclose(found, expected, rtol=1e-10)
    scores = likelihood.scores(Z, likelihood.hazards(sets.sort(eta)))
    assert_allclose(scores.sum(axis=0), gradient, rtol=1e-10)
