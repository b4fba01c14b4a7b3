import pandas as pd
import pytest

import pysurvstat as ps
from pysurvstat.core.formatting import format_number, format_pvalue


@pytest.fixture
def models(lung):
    return {
        name: ps.CoxPH.from_formula(f"Surv(time, status) ~ {right}", lung).fit()
        for name, right in {"Crude": "sex", "Adjusted": "sex + ph.ecog"}.items()
    }


def test_markdown_has_r_figures_and_counts_the_rows(models):
    assert ps.tables.regression(models, labels={"ph.ecog": "ECOG"}).to_markdown() == (
        "| Model    | Term | Coefficient | S.E. | P-value |\n"
        "| :------- | :--- | ----------: | ---: | ------: |\n"
        "| Crude    | sex  |       -0.53 | 0.17 | 1.5e-03 |\n"
        "| Adjusted | sex  |       -0.55 | 0.17 | 9.7e-04 |\n"
        "|          | ECOG |        0.49 | 0.11 | 1.4e-05 |\n\n"
        "Crude. Rows: 228; events: 165.\n\n"
        "Adjusted. Rows: 227 (dropped: 1 with missing covariates); events: 164.\n\n"
        "Ties: Efron.\n\n"
        "The models were fitted on different rows."
    )


def test_the_frame_is_unrounded(models):
    frame = ps.tables.regression(models).to_frame()
    assert frame["Coefficient"].tolist() == pd.concat([m.params for m in models.values()]).tolist()


def test_labels_stay_text(models):
    table = ps.tables.regression(models, labels={"sex": "<b>a|b_$&\n"})
    assert r"\<b\>a\|b\_\$\& " in table.to_markdown()
    assert "&lt;b&gt;a|b_$&amp;" in table.to_html()
    assert "<b>a|b_$& " in table.to_text()


def test_mistakes_are_named(models):
    with pytest.raises(ps.OptionError, match="Did you mean 'ph.ecog'"):
        ps.tables.regression(models, labels={"ph_ecog": "ECOG"})
    with pytest.raises(ps.OptionError, match=r"\.fit\(\)"):
        ps.tables.regression([models["Crude"].model])


def test_no_number_misleads():
    assert [format_pvalue(p) for p in (0.0, 1e-20, 0.0456)] == ["<1e-300", "1.0e-20", "0.046"]
    assert [format_number(x, 2) for x in (-0.0, -0.001, 12.345, 1e9)] == [
        "0.00",
        "-1.0e-03",
        "12.35",
        "1.0e+09",
    ]


def test_levels_given_one_name_keep_their_own_rows(veteran):
    res = ps.CoxPH.from_formula("Surv(time, status) ~ celltype", veteran).fit()
    levels = {"celltype": dict.fromkeys(veteran["celltype"].unique(), "Same")}
    named, plain = (ps.tables.regression(res, layout="side", levels=own) for own in (levels, None))
    assert [row[1:] for row in named.rows] == [row[1:] for row in plain.rows]
