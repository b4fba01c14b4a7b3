import runpy
from itertools import combinations
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import pysurvstat as ps

GALLERY = Path(__file__).parents[2] / "docs" / "examples" / "gallery.py"


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def at_risk(ax):
    return [(text.xy[0], int(text.get_text())) for text in ax.texts if text.get_gid() == "at-risk"]


def assert_legible(ax):
    ax.figure.canvas.draw()
    legend = ax.get_legend()
    texts = [*ax.texts, ax.xaxis.label, ax.yaxis.label, *(legend.get_texts() if legend else ())]
    boxes = {text: text.get_window_extent() for text in texts if text.get_text()}
    page = ax.figure.bbox.padded(1)
    assert [t for t, box in boxes.items() if page.count_contains(box.corners()) < 4] == []
    assert [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])] == []


def test_numbers_at_risk_are_those_of_r(lung):
    km, ticks = (
        ps.KaplanMeier.from_formula("Surv(time, status) ~ sex", lung).fit(),
        range(0, 1001, 250),
    )
    ax = ps.plots.kaplan_meier(km, ticks=ticks)
    assert at_risk(ax) == list(zip([*ticks] * 2, [138, 62, 20, 7, 2, 90, 53, 21, 3, 0]))
    assert list(ax.get_xticks()) == list(ticks)
    assert ax.get_legend().get_title().get_text() == "Log-rank P = 0.001"


def test_numbers_at_risk_under_delayed_entry_are_those_of_r():
    heart = ps.datasets.load("heart")
    km = ps.KaplanMeier.from_formula(
        "Surv(start, stop, event) ~ surgery", heart, cluster="id"
    ).fit()
    ax = ps.plots.kaplan_meier(km, ticks=[0, 50, 400, 1000])
    assert [n for _, n in at_risk(ax)] == [87, 56, 17, 6, 16, 12, 9, 3]
    marks = np.concatenate([line.get_xdata() for line in ax.lines if line.get_marker() == "|"])
    last = heart.groupby("id").last()
    assert set(marks) == set(last.stop[last.event == 0])


def test_users_text_is_drawn_as_typed(veteran):
    names = [r"$\nonsense{$", "_hidden", "a long name for a group " * 3, "<b>5%</b>"]
    levels = {"celltype": dict(zip(veteran.celltype.cat.categories, names))}
    formula = "Surv(time, status) ~ celltype"
    ax = ps.plots.kaplan_meier(ps.KaplanMeier.from_formula(formula, veteran).fit(), levels=levels)
    shown = [text.get_text().split() for text in ax.get_legend().get_texts()]
    assert shown == [name.split() for name in names]
    assert_legible(ax)
    assert_legible(ps.plots.forest(ps.CoxPH.from_formula(formula, veteran).fit(), levels=levels))


def test_a_figure_draws_on_the_given_axes(lung):
    res = ps.CoxPH.from_formula("Surv(time, status) ~ age", lung).fit()
    ax = pyplot.subplots()[1]
    assert ps.plots.effect_curve(res, "age", ax=ax, reference=60) is ax
    age, ratio = ax.lines[0].get_data()
    np.testing.assert_allclose(ratio, np.exp(0.01872017921 * (age - 60)), rtol=1e-7)  # R's slope


def test_the_gallery_is_legible_and_changes_no_setting():
    before, gallery = dict(matplotlib.rcParams), runpy.run_path(str(GALLERY))
    figures = gallery["figures"]()
    assert set(figures) == set(ps.plots.__all__)
    for ax in figures.values():
        assert_legible(ax)
    assert all(table.rows and table.to_latex() for table in gallery["tables"]().values())
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize(
    "name", ["adjusted", "coxnet_path", "importance", "log_log", "mtlr_weights"]
)
def test_the_wrong_kind_of_fit_is_named(lung, name):
    with pytest.raises(ps.OptionError, match="needs"):
        getattr(ps.plots, name)(ps.CoxPH.from_formula("Surv(time, status) ~ age", lung).fit())
