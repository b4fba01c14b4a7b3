"""Cox fits, their tests, and both kinds of predicted curve."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature

LUNG, VETERAN, PBC = "Surv(time, status) ~ ", "Surv(time, status) ~ ", "Surv(time, status == 2) ~ "
HEART, CGD = "Surv(start, stop, event) ~ ", "Surv(tstart, tstop, status) ~ "
GBSG, EYES = "Surv(rfstime, status) ~ ", "Surv(futime, status) ~ "

CASES = [
    Case("aml", "Surv(time, status) ~ x"),
    Case("aml", "Surv(time, status) ~ x", ties="breslow"),
    Case("aml", "Surv(time, status) ~ x", ties="exact"),
    Case("ovarian", "Surv(futime, fustat) ~ age + factor(rx) + ecog.ps"),
    Case("ovarian", "Surv(futime, fustat) ~ age + strata(rx)", robust=True),
    Case("ovarian", "Surv(futime, fustat) ~ age + resid.ds + ecog.ps", l2=1),
    Case("lung", LUNG + "age + sex"),
    Case("lung", LUNG + "age + sex", ties="breslow"),
    Case("lung", LUNG + "age + sex + ph.ecog", ties="exact"),
    Case("lung", LUNG + "."),
    Case("lung", LUNG + "age + wt.loss + strata(sex)"),
    Case("lung", LUNG + "age + ph.karno + strata(inst)"),
    Case("lung", LUNG + "age + ph.ecog + cluster(inst)"),
    Case("lung", LUNG + "ns(age, 3) + sex * ph.ecog"),
    Case("lung", LUNG + "sex + offset(age / 50)"),
    Case("lung", LUNG + "ph.ecog + offset(log(age)) + strata(sex)", weights="1 + age %% 3"),
    Case("lung", LUNG + "age + sex", weights="1 + age %% 4"),
    Case("lung", LUNG + "age + sex", weights="1 + age %% 4", ties="breslow"),
    Case("lung", LUNG + "age + sex + offset(ph.ecog / 3)", weights="age / 60"),
    Case("lung", LUNG + "age + sex", weights="age / 60", robust=False),
    Case("lung", LUNG + "age + sex + I(age - 2 * sex) + ph.ecog"),
    Case("lung", LUNG + "age + sex + strata(sex)"),
    Case("lung", LUNG + "age + sex + log(age)", l2=25),
    Case("lung", LUNG + "age + factor(ph.ecog)", subset="ph.ecog < 3"),
    Case("lung", LUNG + "1"),
    Case("lung", LUNG + "strata(sex)"),
    Case("lung", "Surv(ceiling(time / 30), status) ~ age + ph.ecog + strata(sex)", ties="exact"),
    Case("lung_by_age", "Surv(exit - entry, status) ~ age + sex"),
    Case("lung_by_age", "Surv(entry, exit, status) ~ sex + ph.ecog", subset="age > 54"),
    Case("lung_by_age", "Surv(entry, exit, status) ~ ph.karno + strata(sex)", subset="age > 54"),
    Case("veteran", VETERAN + "trt + celltype + karno + diagtime + age + prior"),
    Case("veteran", VETERAN + "karno * celltype", ties="breslow"),
    Case("veteran", VETERAN + "karno + age + strata(celltype, trt)"),
    Case("veteran", VETERAN + "karno + poly(age, 2)"),
    Case("veteran", VETERAN + "karno + age + strata(celltype)", l2=10),
    Case("veteran", VETERAN + "karno + ordered(celltype)", ties="exact"),
    Case("veteran_mixed", 'Surv(time, outcome == "Dead") ~ arm + old + `prior therapy` + dose'),
    Case("pbc", PBC + "age + edema + log(bili) + log(protime) + log(albumin)"),
    Case("pbc", PBC + "bs(bili, 4) + sex + factor(stage)"),
    Case("pbc", PBC + "age + chol + alk.phos + platelet + strata(ascites)", robust=True),
    Case("pbc", "Surv(time, status > 0) ~ cut(age, c(0, 45, 55, 100)) + I(bili > 2)"),
    Case("pbc", "Surv(age, age + time / 365.25, status == 2) ~ log(bili) + albumin"),
    Case("colon", "Surv(time, status) ~ rx + sex + nodes + factor(extent)", subset="etype == 2"),
    Case("colon", "Surv(time, status) ~ rx + node4 + strata(etype) + cluster(id)"),
    Case("colon", "Surv(time, status) ~ rx * sex + pmin(nodes, 10)", cluster="id", ties="breslow"),
    Case("rotterdam", "Surv(dtime, death) ~ ns(age, 4) + size + grade + log1p(nodes) + hormon"),
    Case("rotterdam", "Surv(rtime, recur) ~ size + pgr + er + strata(meno)", weights="0.5 + chemo"),
    Case("rotterdam", "Surv(rtime, recur) ~ year + I(year^2 / 1000) + nodes"),
    Case("gbsg", GBSG + "age + meno + size + factor(grade) + nodes + pgr + er + hormon"),
    Case("gbsg", GBSG + "(hormon + meno + sqrt(nodes))^2"),
    Case("gbsg", GBSG + "age + size + nodes + pgr + hormon", l2=100, weights="1 + meno"),
    Case("mgus2", "Surv(futime, death) ~ age + sex + hgb + creat + mspike"),
    Case("mgus2", "Surv(ptime, pstat) ~ age + sex + mspike", ties="exact"),
    Case("mgus2", "Surv(age * 12, age * 12 + futime, death) ~ sex + hgb", ties="breslow"),
    Case("flchain", "Surv(futime, death) ~ age + sex + log(kappa + lambda) + creatinine"),
    Case("nwtco", "Surv(edrel, rel) ~ factor(stage) * factor(histol) + I(age / 12)"),
    Case("heart", HEART + "age + year + surgery + transplant"),
    Case("heart", HEART + "(age + surgery) * transplant", ties="breslow"),
    Case("heart", HEART + "age + transplant", ties="exact"),
    Case("heart", HEART + "age + transplant + strata(surgery) + cluster(id)"),
    Case("heart", HEART + "age + year + offset(surgery / 2)", weights="1 + id %% 3"),
    Case("heart", HEART + "age + year + surgery", l2=5),
    Case("cgd", CGD + "treat + inherit + steroids + cluster(id)"),
    Case("cgd", CGD + "treat + age + strata(hos.cat) + cluster(id)", weights="weight / 40"),
    Case("cgd", CGD + "treat + strata(inherit) + cluster(id)", ties="breslow"),
    Case("kidney", "Surv(time, status) ~ age + sex + disease + cluster(id)"),
    Case("retinopathy", EYES + "trt * type + cluster(id)"),
    Case("retinopathy", EYES + "trt + risk + strata(id)"),
    Case("gse7390", "Surv(time, event) ~ er + grade + size + X219724_s_at + X202240_at"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    data, out = case.data, dict[str, Any]()
    new, times = data.iloc[given["rows"]], given["times"]
    for name, family in (("kp", ps.CoxKP), ("ph", ps.CoxPH)):
        res = family.from_formula(case.formula, data, **case.options).fit()
        curves = res.predict_survival(new)
        limits = curves.conf_int(times)
        out[f"{name}_survival"], out[f"{name}_median"] = curves.at(times), curves.median()
        out[f"{name}_lower"], out[f"{name}_upper"] = limits["lower"], limits["upper"]
    if res.cov_type != "nonrobust":
        out["robust_score"] = res.robust_score_test.statistic
    return out | {
        "counts": [res.nobs, res.n_events],
        "coef": res.params,
        "se": res.bse,
        "loglik": res.llf,
        "loglik_null": res.llnull,
        "df": res.df_model,
        "aic_bic": [res.aic, res.bic],
        "wald": res.global_wald_test.statistic,
        "score": res.score_test.statistic,
        "concordance": res.concordance.estimate,
        "concordance_se": res.concordance.se,
        "lp": res.predict(new),
        "ph_rmst": curves.rmst(times[-1]),
    }


FEATURE = Feature("cox", "Cox fits, tests and curves", "`coxph`, `survfit`", CASES, compute)
