import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pysurvstat as ps


def design(right, data, left="time, event", **options):
    return ps.CoxPH.from_formula(f"Surv({left}) ~ {right}", data, **options).design()


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("np.log(w) + np.sqrt(k)", "log(w) + sqrt(k)"),
        ("I(x**2) + {z * 2}", "I(x^2) + I(z * 2)"),
        ("(x + z + k)**2", "(x + z + k)^2"),
        ("C(k)", "factor(k)"),
        ("C(g, Treatment('b'))", 'relevel(factor(g), "b")'),
        ("C(k, Treatment(reference=3))", 'relevel(factor(k), "3")'),
        ("C(g, contr.treatment(base='c'))", "C(g, contr.SAS)"),
        ("C(g, contr.treatment(3, base = 2))", 'relevel(factor(g), "b")'),
        ("C(g, levels=['c', 'a', 'b'])", 'factor(g, levels = c("c", "a", "b"))'),
        ("C(g, Sum)", "C(g, contr.sum)"),
        ("Q('x') + center(z) + standardize(w)", "x + I(z - mean(z)) + I((w - mean(w)) / sd(w))"),
        ("np.where(x > 0, 1, 0) + np.maximum(z, 0)", "as.numeric(x > 0) + pmax(z, 0)"),
    ],
)
def test_statsmodels_spellings_equal_r_spellings(simulated, python, r):
    assert_allclose(design(python, simulated).X, design(r, simulated).X, atol=1e-14)


@pytest.mark.parametrize(
    "right",
    [
        "ns(x, 3) + bs(z, 4) + poly(w, 2) + scale(k)",
        "cut(x, 3) + cut(z, quantile(z), include.lowest = TRUE) + I(w > median(w))",
        "factor(k) + relevel(g, 'c'):x + interaction(g, x > 0)",
        "ordered(k) + as.numeric(factor(g)) + factor(g, labels = c('p', 'q', 'r')):z",
        "ifelse(x > 0, 'up', 'down') + C(k, Treatment(4)) + I(g == 'b'):z",
    ],
)
def test_one_new_row_is_coded_as_it_was_in_training(simulated, right):
    found = design(right, simulated)
    for i in range(0, 60, 7):
        assert_allclose(found.rows(simulated.iloc[[i]]).X[0], found.X[i], atol=1e-14)
        assert_allclose(found.rows(simulated.iloc[i]).X[0], found.X[i], atol=1e-14)


def test_names_follow_formulaic(simulated):
    assert design("g * x + ns(z, df=2) + ordered(g):w", simulated).names == [
        *["g[T.b]", "g[T.c]", "x", "ns(z, df=2)[1]", "ns(z, df=2)[2]", "g[T.b]:x", "g[T.c]:x"],
        *["ordered(g)[a]:w", "ordered(g)[b]:w", "ordered(g)[c]:w"],
    ]


def test_an_ordered_categorical_gets_treatment_contrasts(simulated):
    d = simulated.assign(band=pd.cut(simulated.k, [0, 1, 3, 5], labels=["low", "mid", "high"]))
    assert design("band", d).names == ["band[T.mid]", "band[T.high]"]
    assert design("ordered(band)", d).names == ["ordered(band)[.L]", "ordered(band)[.Q]"]
    assert_array_equal(design("I(band >= 'mid')", d).X[:, 0], d.k > 1)


def test_context_adds_functions_and_constants(simulated):
    context = {
        "twice": lambda v: np.column_stack([v, 2 * v]),
        "knots": np.array([0, 2, 5]),
        "c0": 1,
    }
    found = design("twice(x) + cut(k, knots) + I(z + c0)", simulated, context=context)
    d = simulated
    assert_array_equal(found.X.T, [d.x, 2 * d.x, d.k > 2, d.z + 1])


def test_a_context_function_cannot_change_the_table(simulated):
    def vandal(column):
        column[:] = 0
        return column

    before = simulated.copy()
    design("vandal(x)", simulated, context={"vandal": vandal})
    pd.testing.assert_frame_equal(simulated, before)


@pytest.fixture
def wide(simulated):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 100))).add_prefix("v")
    genes.loc[9, "v70"] = np.nan
    return pd.concat(
        [genes.iloc[:, :50], simulated[["g", "time", "event"]], genes.iloc[:, 50:]], axis=1
    )


def test_a_wide_dot_equals_the_columns_written_out(wide):
    names = [name for name in wide if name not in ("time", "event", "v3")]
    dotted, written = design(". - v3 + v5:g", wide), design(" + ".join(names) + " + v5:g", wide)
    assert dotted.names == written.names
    assert dotted.recipe.coding.slices == written.recipe.coding.slices
    assert_array_equal(dotted.X, written.X)
    assert_array_equal(dotted.rows(wide.iloc[:, ::-1]).X, written.X)


def test_a_block_stands_for_its_columns(wide):
    blocks = {"genes": [f"v{j}" for j in range(40)]}
    assert design("genes + g", wide, blocks=blocks).names[:40] == blocks["genes"]
    assert len(design("genes * g", wide, blocks=blocks).names) == 40 * 3 + 2


def test_the_dot_leaves_out_columns_that_options_name(simulated):
    assert design(".", simulated, "start, time, event", weights="w", strata=["g", "k"]).names == [
        "x",
        "z",
    ]


@pytest.mark.parametrize("ids", [np.arange(60), [f"P{i}" for i in range(60)]])
def test_the_dot_refuses_an_identifier(simulated, wide, ids):
    for data in (simulated, wide):
        with pytest.raises(ps.DataError, match="patient_id looks like an identifier"):
            design(".", data.assign(patient_id=ids))


def test_a_subset_can_exclude_impossible_rows(simulated):
    d = simulated.assign(event=simulated.event.where(simulated.index > 2, 9))
    model = ps.CoxPH.from_formula("Surv(time, event) ~ x", d, subset="event != 9")
    assert_array_equal(model.design().X[:, 0], d.x[3:])
    with pytest.raises(ps.DataError, match="invalid status"):
        model.update(subset=None)


def test_undefined_values_are_reported_but_unused_ones_are_not(simulated):
    with pytest.warns(ps.SurvivalWarning, match=r"log\(x\) is undefined in rows"):
        assert len(design("log(x)", simulated).X) == (simulated.x > 0).sum()
    assert len(design("ifelse(x > 0, log(x), 0)", simulated).X) == 60


def test_dates_can_be_subtracted_but_are_not_times(simulated):
    entry = pd.Timestamp("2020-03-01") + pd.to_timedelta(simulated.k, "D")
    d = simulated.assign(entry=entry, exit=entry + pd.to_timedelta(simulated.time, "D"))
    found = design("I(entry > '2020-03-04')", d, "exit - entry, event")
    assert_array_equal(found.y.time, d.time)
    assert_array_equal(found.X[:, 0], d.k > 3)
    assert found.y.unit == "days"
    with pytest.raises(ps.DataError, match="exit holds dates"):
        design("x", d, "exit, event")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("time ~ x", "must be Surv"),
        ("~ x", "has the form"),
        ("Surv(time, event) ~", "ends too early"),
        ("Surv(time, event) ~ (x + z", "ends too early"),
        ("Surv(time, event) ~ x z", "backticks"),
        ("Surv(time, event) ~ data$x", "Name the column alone"),
        ("Surv(time, event) ~ strat", "Did you mean 'start'"),
        ("Surv(time, event) ~ facter(k)", "Did you mean 'factor'"),
        ("Surv(time, event) ~ 2 * x", r"goes in I\(\)"),
        ("Surv(time, event) ~ x ~ z", "must be Surv"),
        ("Surv(time, event) ~ ridge(x)", "l2="),
        ("Surv(time, event) ~ x:cluster(k)", "interaction"),
        ("Surv(time, event) ~ cluster(g) + cluster(k)", "at most one"),
        ("Surv(time, event) ~ ns(x, dof = 3)", "Cannot evaluate"),
        ("Surv(time, event) ~ relevel(g, 'd')", "'d' is not among"),
        ("Surv(time, event) ~ I(x == c(1, 2))", "%in%"),
        ("Surv(time, event) ~ mean(x)", "not a column"),
        ("Surv(time, status = event) ~ x", "takes time"),
    ],
)
def test_a_bad_formula_says_what_is_wrong(simulated, formula, message):
    with pytest.raises(ps.FormulaError, match=message):
        ps.CoxPH.from_formula(formula, simulated).fit()


@pytest.mark.parametrize(
    ("right", "column", "message"),
    [
        ("v", ["1,5", "2,5", "3,0"], "numbers that arrived as text"),
        ("v", ["1.5", ".", "3"], "numbers that arrived as text: '.'"),
        ("v", ["1", "2", "3", "4", "5", "<0.1"], "'<0.1'"),
        ("log(v)", ["1.5", "n/a", "3"], "v must be numeric.*'n/a'"),
        ("I(v > 2)", ["1.5", "n/a", "3"], "v looks like numbers"),
        ("v", ["Male", "male ", "Female"], "differ only in letter case, spaces"),
        ("I(v == 'Dead')", ["Dead", "Dead.", "Alive"], "differ only"),
        ("I(v == 'Dead')", ["Dead", "Ｄｅａｄ", "Alive"], "differ only"),
        ("v", ["Dead", "<b>Dead</b>", "Alive"], "differ only"),
        ("x + strata(v)", ["Male", "male", "Female"], "differ only"),
        ("I(v == 'Male')", ["Male", "male", "Female"], "differ only"),
        ("I(v == 'male')", ["Male", "Female"], "never occurs.*Did you mean 'Male'"),
        ("I(v == 'Male')", [1, 2], "never occurs"),
        ("v", [1.0, np.inf], "v is infinite in rows 1, 3"),
        ("log(v)", [1.0, 0.0], r"log\(v\) is infinite"),
        ("v", ["same"], "only one level"),
        ("v", [np.nan], "v is missing in every row"),
    ],
)
def test_a_slip_in_the_data_is_named(simulated, right, column, message):
    with pytest.raises(ps.DataError, match=message):
        design(right, simulated.assign(v=column * (60 // len(column))))


def test_odd_categories_pass_when_declared_or_ordinary(simulated):
    d = simulated.assign(gene=["AA", "Aa", "aa"] * 20, nodes=["0", "1", "2+"] * 20)
    assert len(design("factor(gene) + nodes", d).names) == 4
    assert len(design("gene", d.astype({"gene": "category"})).names) == 2


def test_a_declared_level_with_no_rows_cannot_be_predicted(simulated):
    d = simulated.assign(g=pd.Categorical(simulated.g, [*"abcd"]))
    with pytest.raises(ps.DataError, match="unseen"):
        design("g", d).rows({"g": ["d"]})


@pytest.mark.parametrize(
    "right",
    [
        "(" * 200 + "x" + ")" * 200,
        "*".join(["x"] * 300),
        "x + " * 300_000 + "z",
        "(x+z+k+w+g+start+I(x))^7",
    ],
    ids=["nested", "chained", "long", "products"],
)
def test_limits(simulated, right):
    with pytest.raises(ps.LimitError):
        design(right, simulated)


def test_contrasts_take_rs_short_names(simulated):
    short, full = (
        ps.CoxPH.from_formula(f"Surv(time, event) ~ C(g, {name})", simulated).design().X
        for name in ("sum", "contr.sum")
    )
    assert short.tolist() == full.tolist()
    assert short[simulated.g == "c"].max() == -1
