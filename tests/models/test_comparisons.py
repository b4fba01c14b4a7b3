import numpy as np
import pytest
from statsmodels.iolib.summary2 import summary_col

import pysurvstat as ps


def cox(terms, data, **options):
    return ps.CoxPH.from_formula(f"Surv(time, status) ~ {terms}", data, **options).fit()


def test_a_subgroup_effect_equals_the_coefficient_of_the_nested_coding(veteran):
    levels = list(veteran.celltype.cat.categories)
    found = cox("celltype * trt", veteran).contrast({"trt": 2}, {"trt": 1}, at={"celltype": levels})
    nested = cox("celltype + celltype:trt", veteran).summary_frame()[3:]
    np.testing.assert_allclose(found[["coef", "se"]], nested[["coef", "se"]], rtol=1e-7)


def test_a_contrast_asks_for_what_it_depends_on(veteran):
    res = cox("celltype * trt", veteran)
    with pytest.raises(ps.OptionError, match="depends on"):
        res.contrast({"trt": 2}, {"trt": 1})
    with pytest.raises(ps.OptionError, match="not in the model"):
        res.contrast({"age": 2}, {"age": 1})


@pytest.mark.parametrize(
    ("terms", "options", "message"),
    [
        ("age + wt.loss", {}, "different rows"),
        ("sex", {}, "not nested"),
        ("age + sex", {"ties": "breslow"}, "must share"),
        ("age + sex", {"robust": True}, "not valid"),
    ],
)
def test_invalid_comparisons_are_refused(lung, terms, options, message):
    with pytest.raises(ps.SurvivalError, match=message):
        cox("age", lung).anova(cox(terms, lung, **options))


def test_statsmodels_tables_take_a_fit_with_an_aliased_term(lung):
    res = cox("age + sex + I(2 * sex)", lung)
    assert "-0.5132" in str(summary_col([cox("age", lung), res]))  # R's coefficient of sex
    aft = ps.AFT.from_formula("Surv(time, status) ~ age", lung).fit()
    assert {"age", "Log(scale)"} <= set(summary_col([aft, res]).tables[0].index)
    assert res.wald_test_terms().table["df_constraint"].sum() == 2


def test_clusters_that_span_groups_pair_the_curves(lung):
    twice = lung.loc[lung.index.repeat(2)].reset_index().assign(arm=[0, 1] * len(lung))
    res = ps.KaplanMeier.from_formula("Surv(time, status) ~ arm", twice, cluster="index").fit()
    for found in (res.rmst_difference(500), res.survival_difference(365)):
        np.testing.assert_allclose(found[["estimate", "se"]], 0, atol=1e-6)
