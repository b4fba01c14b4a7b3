"""Write a manuscript's tables and figures for the German breast cancer trial into a folder."""

import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot

import pysurvstat as ps

gbsg = ps.datasets.load("gbsg")
gbsg = gbsg.assign(years=gbsg.rfstime / 365.25, large=gbsg["size"] > 20)
LABELS = {
    "age": "Age, years",
    "meno": "Menopause",
    "grade": "Grade",
    "nodes": "Positive nodes",
    "hormon": "Tamoxifen",
}
LEVELS = {"hormon": {0: "No", 1: "Yes"}, "meno": {0: "Before", 1: "After"}}
WORDS = {"labels": LABELS, "levels": LEVELS}
ARMS = {"levels": {"hormon": {0: "No tamoxifen", 1: "Tamoxifen"}}}
RFS = "Surv(years, status) ~ "
ALL = RFS + "age + meno + size + grade + log(nodes) + log1p(pgr) + log1p(er) + hormon"

km = ps.KaplanMeier.from_formula(RFS + "hormon", gbsg).fit()
terms = "factor(hormon) + ns(age, 3) + factor(meno) + factor(grade) + log(nodes)"
cox = ps.CoxPH.from_formula(RFS + terms, gbsg).fit()


def tables():
    weibull = ps.AFT.from_formula(RFS + "factor(hormon) * factor(grade) + log(nodes)", gbsg).fit()
    families = {"Cox": ps.CoxPH, "Weibull": ps.AFT, "MTLR": ps.MTLR}
    scores = {k: ps.cross_validate(v.from_formula(ALL, gbsg)) for k, v in families.items()}
    return {
        "baseline": ps.tables.baseline(
            gbsg,
            ["age", "meno", "grade", "nodes"],
            by="hormon",
            mean=["age"],
            categorical=["grade"],
            tests=True,
            labels=LABELS,
            levels=LEVELS | ARMS["levels"],
            title="Baseline characteristics",
        ),
        "survival": ps.tables.survival(km, [2, 5], title="Recurrence-free survival, years", **ARMS),
        "univariable": ps.tables.univariable(cox, style="nejm", title="Cox models", **WORDS),
        "models": ps.tables.regression(
            {"Cox": cox, "Weibull": weibull}, layout="side", title="Two models", **WORDS
        ),
        "subgroups": ps.tables.subgroups(cox, "hormon", ["meno", "grade"], style="lancet", **WORDS),
        "comparison": ps.tables.comparison(scores, title="Five-fold cross-validation"),
    }


def figures():
    plots, years = ps.plots, {"xlabel": "Years"}
    train, test = gbsg[::2], gbsg[1::2]
    y = ps.Surv(test.years, test.status)
    forest = ps.RandomSurvivalForest.from_formula(ALL, train).fit()
    fits = {"Cox": ps.CoxPH.from_formula(ALL, train).fit(), "Forest": forest}
    curves = {name: res.predict_survival(test) for name, res in fits.items()}
    pbc = ps.datasets.load("pbc")
    pbc["end"] = np.array(["alive", "transplant", "death"])[pbc.status]
    causes = 'Surv(time / 365.25, end, type="mstate", censored="alive") ~ edema'
    edema = {
        "edema": {0: "No oedema", 0.5: "Untreated or treated with success", 1: "Despite diuretics"}
    }
    incidence = ps.AalenJohansen.from_formula(causes, pbc).fit()
    return {
        "kaplan_meier": plots.kaplan_meier(km, **ARMS, **years),
        "cumulative_incidence": plots.cumulative_incidence(
            incidence, "death", levels=edema, **years
        ),
        "forest": plots.forest(cox, **WORDS),
        "subgroups": plots.subgroups(cox, "hormon", ["meno", "grade"], **WORDS),
        "schoenfeld": plots.schoenfeld(cox, "factor(grade)[T.3]", **WORDS, **years),
        "log_log": plots.log_log(km, **ARMS, **years),
        "effect_curve": plots.effect_curve(cox, "age", xlabel="Age, years"),
        "adjusted": plots.adjusted(cox.adjusted_survival("hormon"), **ARMS, **years),
        "survival_curves": plots.survival_curves(
            curves["Cox"][[200, 250, 300]], medians=True, **years
        ),
        "calibration": plots.calibration(y, curves, 3, groups=5),
        "d_calibration": plots.d_calibration(y, curves["Cox"]),
        "roc": plots.roc(y, curves, 3),
        "auc": plots.auc(y, curves, np.arange(1, 5.5, 0.5), **years),
        "coxnet_path": plots.coxnet_path(ps.CoxNet.from_formula(ALL, gbsg).fit()),
        "mtlr_weights": plots.mtlr_weights(ps.MTLR.from_formula(ALL, gbsg).fit(), **years),
        "importance": plots.importance(forest),
    }


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables().items():
        print(table, end="\n\n")
        (folder / f"{name}.tex").write_text(table.to_latex(), "utf-8")
        table.to_docx(folder / f"{name}.docx")
        table.to_excel(folder / f"{name}.xlsx")
    for name, ax in figures().items():
        ax.figure.savefig(folder / f"{name}.png", dpi=150)
        pyplot.close(ax.figure)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "output"))
