import json
import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose

from validation import dlbcl
from validation.case import REFERENCE

pytestmark = pytest.mark.skipif(
    not dlbcl.FOLDER.is_dir(),
    reason="the lymphoma data may not be redistributed; set PYSURVSTAT_DLBCL to their folder",
)
FITS = json.loads((REFERENCE / "dlbcl.json").read_text())["fits"]


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(dlbcl.EXAMPLE))


@pytest.fixture(scope="module")
def study():
    return dlbcl.load()


@pytest.mark.parametrize("fit", FITS, ids=lambda f: f"scale={f['scale']}, slices={f['slices']}")
def test_table_s1_and_auc_match_r(example, study, fit):
    data, genes = study
    settings = {name: fit[name] for name in ("scale", "pca", "slices")}
    models = example["fit_models"](data[data.training], genes, **settings)
    table = example["figures"](models)
    assert [res.nobs for res in models.values()] == [149] * 3
    # Every coefficient is positive: scores point to higher risk, and Low is the reference.
    assert_allclose(table["Coefficient"], fit["abs_coef"], rtol=1e-6)
    assert_allclose(table["S.E."], fit["se"], rtol=1e-6)
    assert_allclose(table["P-value"], fit["p"], rtol=1e-6)
    areas = example["held_out_auc"](models, data[~data.training])
    assert_allclose(areas.T, list(fit["test_auc_km_years_1_to_10"].values()), atol=1e-6, rtol=0)


def test_default_slices_survive_the_three_censored_high_risk_patients(example, study):
    data, genes = study
    res = example["fit_models"](data[data.training], genes, pca=40)["Model 3"]
    assert np.bincount(res.design.recipe.steps[0].slices).min() >= 5
    # With two slices everywhere, one patient is alone and R gives p = 0.65.
    assert res.pvalues["PSIR"] < 0.001


@pytest.mark.slow
def test_the_example_runs_and_the_paper_lies_in_range(example, tmp_path, capsys):
    check = example["main"]([str(dlbcl.FOLDER), "--output", str(tmp_path)])
    assert len(check) == 18
    assert check["inside"].sum() >= 16
    assert "Li (2006)" in capsys.readouterr().out
    assert (tmp_path / "figure_s1.png").read_bytes().startswith(b"\x89PNG")
