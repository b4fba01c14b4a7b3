"""What people see and keep: tables, figures and model files."""

import io
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import lifelines
from lifelines.plotting import add_at_risk_counts
from matplotlib import pyplot

import pysurvstat as ps
from validation.benchmarks.harness import Job, Peer
from validation.benchmarks.samples import Sample, Shapes


def _written(ax: Any) -> int:
    ax.figure.savefig(io.BytesIO(), format="png", dpi=100)
    pyplot.close(ax.figure)
    return 0


def _kaplan_meier(s: Sample) -> Job:
    """Both draw limits, censoring marks and numbers at risk. There is no answer to compare."""
    res = ps.KaplanMeier(s.y(), s["arm"]).fit()
    arms = [s["arm"] == k for k in (0, 1)]
    fits = [lifelines.KaplanMeierFitter().fit(s["time"][own], s["event"][own]) for own in arms]

    def peer() -> int:
        ax = pyplot.subplots(layout="constrained")[1]
        for fit in fits:
            fit.plot_survival_function(ax=ax, show_censors=True)
        return _written(add_at_risk_counts(*fits, ax=ax, rows_to_show=["At risk"]))

    def ours() -> int:
        return _written(ps.plots.kaplan_meier(res))

    return Job("Kaplan-Meier figure", s, ours, None, [Peer("lifelines", peer)])


def _unrivalled(s: Sample, folder: Path) -> dict[str, Callable[[], Any]]:
    tables, plots, data = ps.tables, ps.plots, s.part("arm").assign(site=s["unit"] % 4)
    res = ps.CoxKP.from_formula(f"{s.formula} + arm", data).fit()
    groups, curves = ps.KaplanMeier(s.y(), s["arm"]).fit(), res.predict_survival()
    table, path = tables.regression(res), folder / "model.zip"
    return {
        "Baseline table": lambda: len(tables.baseline(data, by="arm").to_latex()),
        "Survival table": lambda: len(tables.survival(groups, [100, 300]).to_latex()),
        "Univariable table": lambda: len(tables.univariable(res).to_latex()),
        "Subgroup table": lambda: len(tables.subgroups(res, "arm", "site").to_latex()),
        "A regression table in Word": lambda: table.to_docx(folder / "table.docx") or 0,
        "A regression table in Excel": lambda: table.to_excel(folder / "table.xlsx") or 0,
        "Forest plot": lambda: _written(plots.forest(res)),
        "Schoenfeld plot": lambda: _written(plots.schoenfeld(res, "x1")),
        "Effect curve": lambda: _written(plots.effect_curve(res, "x1")),
        "Calibration plot": lambda: _written(plots.calibration(s.y(), curves, 300)),
        "ROC plot": lambda: _written(plots.roc(s.y(), curves, 300)),
        "Saving and loading": lambda: res.save(path) or ps.load(path).params,
    }


def jobs(shape: Shapes) -> Iterator[Job]:
    pyplot.switch_backend("Agg")
    large = shape(100_000, 10)
    yield from map(_kaplan_meier, (shape(200, tied=True), shape(100_000)))
    with tempfile.TemporaryDirectory() as folder:
        yield from (Job(t, large, work) for t, work in _unrivalled(large, Path(folder)).items())
