"""A whole study: develop on the Rotterdam tumour bank, and validate on the German trial.

validation/r/breast_cancer.R does the same in R, and every figure here is compared with it.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import pysurvstat as ps

rott, gbsg = ps.datasets.load("rotterdam"), ps.datasets.load("gbsg")
# Recurrence-free survival. A death after follow-up for recurrence has ended is censored there.
died_free = (rott.recur == 0) & (rott.death == 1) & (rott.dtime <= rott.rtime)
rott["cause"] = np.select([rott.recur == 1, died_free], ["recurrence", "death"], "none")
rott = rott.assign(years=rott.rtime / 365.25, rfs=rott.cause != "none", high=rott.grade == 3)
gbsg = gbsg.assign(years=gbsg.rfstime / 365.25, rfs=gbsg.status == 1, high=gbsg.grade == 3)
gbsg["size"] = pd.cut(gbsg["size"], [0, 20, 50, np.inf], labels=rott["size"].cat.categories)
out = {}

km = ps.KaplanMeier.from_formula("Surv(years, rfs) ~ size", rott).fit()
out["Survival at 5 years"] = km.summary_frame(5)[["survival", "lower", "upper"]]
out["Restricted means"] = km.rmst(5)[["estimate", "se"]]
out["Log-rank chi-square"] = ps.logrank("Surv(years, rfs) ~ size", rott).statistic

basic = "Surv(years, rfs) ~ size + high + log1p(nodes)"
small = ps.CoxPH.from_formula(basic, rott).fit()
cox = ps.CoxPH.from_formula(basic + " + ns(age, 3) + hormon * meno", rott).fit()
out["Cox model"] = cox.summary_frame()[["coef", "se", "pvalue"]]
out["Gain over the basic model"] = small.anova(cox)[["statistic", "df", "pvalue"]][1:]
ratios = ["estimate", "lower", "upper"]
out["Age against 55"] = cox.contrast({"age": [35, 45, 65, 75]}, {"age": 55})[ratios]
out["Hormones, by menopause"] = cox.contrast({"hormon": 1}, {"hormon": 0}, at={"meno": [0, 1]})[
    ratios
]
out["Proportional hazards"] = cox.test_ph()

relapse = {"relapsed": rott.rtime.where(rott.recur == 1)}
rows = ps.build_intervals("Surv(dtime, death)", rott, id="pid", switches=relapse)
later = ps.CoxPH.from_formula("Surv(start, stop, event) ~ relapsed + age", rows).fit()
out["Death after recurrence"] = later.summary_frame()[["coef", "se"]]

causes = 'Surv(years, cause, type="mstate", censored="none") ~ '
incidence = ps.AalenJohansen.from_formula(causes + "1", rott).fit().summary_frame(5)
out["Incidence at 5 years"] = incidence.set_index("cause")[["incidence", "se"]]
gray = ps.FineGray.from_formula(causes + "age + high", rott, cause="recurrence").fit()
out["Fine-Gray model of recurrence"] = gray.summary_frame()[["coef", "se"]]

# Ties are broken here only so that R's ate, whose errors need that, can check the result.
untied = rott.assign(years=rott.years + rott.pid / 2e6)
adjusted = ps.CoxPH.from_formula(cox.model.formula, untied).fit().adjusted_survival("size", 5)
out["Adjusted survival at 5 years"] = adjusted.curves[["estimate", "se"]]
check = ps.validate({"basic": small, "full": cox}, gbsg, 5)
out["Validation"] = check.scores.loc["full", ["estimate", "se"]]
out["Full less basic"] = check.differences[["estimate", "se"]]

if __name__ == "__main__":
    for title, figures in out.items():
        print(f"\n{title}\n{np.round(figures, 4)}")
    Path("output").mkdir(exist_ok=True)
    ps.tables.univariable(cox).to_docx("output/breast_cancer.docx")
    ps.plots.kaplan_meier(km, xlabel="Years").figure.savefig("output/breast_cancer.png", dpi=300)
