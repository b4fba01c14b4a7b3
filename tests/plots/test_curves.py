from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import pysurvstat as ps


def test_a_plot_shows_the_curves_and_keeps_labels_as_text(lung):
    res = ps.CoxKP.from_formula("Surv(time, status) ~ age", lung).fit()
    curves = res.predict_survival(lung[:2].set_axis(["$a^$", "_b"]))
    ax = Figure().subplots()
    assert curves.plot(ax, conf_int=True) is ax
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["$a^$", "_b"]
    times, values = ax.lines[1].get_data()
    assert_allclose(values, curves.at(times).iloc[1])
    assert len(ax.collections) == 2
