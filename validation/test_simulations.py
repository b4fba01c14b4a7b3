"""Simulations with a known truth, and the examples that are built on them."""

import runpy

import numpy as np
import pytest

from validation import dlbcl, simulations

pytestmark = pytest.mark.slow
EXAMPLES = dlbcl.EXAMPLE.parent


def test_only_the_permutation_test_has_its_size():
    fitted, _, permuted = (simulations.null_pvalues(600, 99, seed=1) <= 0.05).mean(axis=0)
    assert abs(permuted - 0.05) < 3 * np.sqrt(0.05 * 0.95 / 600)
    assert fitted > 0.3


def test_mae_margin_rewards_shrinking_and_the_brier_score_does_not():
    _, found = simulations.shrinkage(5000, seed=1)
    assert found[0.5][0] < found[1.0][0]
    assert found[0.5][1] > found[1.0][1]


def test_table_s2_shows_each_design_as_it_should():
    areas = runpy.run_path(str(EXAMPLES / "table_s2.py"))["main"]().mean(axis=3)
    median = np.median(areas, axis=1)
    # Three standard errors of the difference of two medians.
    error = 3 * np.sqrt(2) * 1.253 * areas.std(axis=1).mean() / np.sqrt(areas.shape[1])
    for design, useless in ((0, 1), (1, 0)):
        assert abs(median[design, useless] - 0.5) < error
        assert np.ptp(np.delete(median[design], useless)) < error
    assert median[2, 2:].min() > median[2, :2].max() + error
    assert np.ptp(median[2, 2:]) < error
    assert median[3, 3] > median[3, :3].max() + error


def test_the_als_example_on_a_reduced_grid(tmp_path, capsys):
    example = runpy.run_path(str(EXAMPLES / "als.py"))
    data, blocks = example["simulate_cohort"]()
    assert (len(data), round(1 - data.event.mean(), 2)) == (172, 0.45)
    assert [len(columns) for columns in blocks.values()] == [68, 30]
    results = example["main"](["--quick", "--jobs", "1", "--output", str(tmp_path)])
    image, clinical, _ = (run.scores.c_index.mean() for run in results.values())
    assert image < 0.6 < clinical
    assert "Simulated ALS cohort" in capsys.readouterr().out
    assert (tmp_path / "als_curves.png").exists()


@pytest.mark.skipif(not dlbcl.FOLDER.is_dir(), reason="the lymphoma data are not here")
def test_the_same_function_runs_on_the_lymphoma_study():
    example = runpy.run_path(str(EXAMPLES / "als.py"))
    data, blocks = example["read_lymphoma"](dlbcl.FOLDER)
    table, results = example["compare_blocks"](
        data, blocks | {"Genes": blocks["Genes"][:300]}, example["QUICK"], 1
    )
    assert [row[0] for row in table.rows] == ["Genes", "Clinical", "Genes + Clinical"]
    assert [(run.nobs, len(run.failures)) for run in results.values()] == [(240, 0)] * 3
