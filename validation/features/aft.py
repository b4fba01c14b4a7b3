"""AFT fits, with their quantiles and curves."""

from typing import Any

import pysurvstat as ps
from validation.case import Case, Feature

TIME, VISITS = "Surv(time, status) ~ ", 'Surv(lower, upper, type = "interval2") ~ '
DISTS = ("weibull", "exponential", "lognormal", "loglogistic", "gaussian", "logistic")

CASES = [
    *(Case("lung", TIME + "age + sex + ph.ecog", dist=dist) for dist in DISTS),
    *(Case("lung_visits", VISITS + "age + sex", dist=dist) for dist in DISTS),
    *(
        Case("veteran", 'Surv(time, status, type = "left") ~ karno + celltype', dist=d)
        for d in DISTS
    ),
    Case("lung", TIME + "1"),
    Case("lung", TIME + "age + sex + strata(sex)"),
    Case("lung", TIME + "age + ph.ecog + cluster(inst)", dist="lognormal"),
    Case("lung", TIME + "age + sex", weights="age / 60"),
    Case("lung", TIME + "age + sex", weights="1 + age %% 3", robust=True, dist="exponential"),
    Case("lung", TIME + "sex + offset(age / 50)", dist="loglogistic"),
    Case("lung", TIME + "sex + offset(age)", dist="gaussian"),
    Case("lung", TIME + "age + sex + I(age + sex)"),
    Case("lung", TIME + "0 + factor(sex) + age"),
    Case("lung", TIME + "age + sex", l2=20),
    Case("lung", "Surv(time - 300, status) ~ age + sex", dist="logistic"),
    Case("lung_visits", VISITS + "ph.karno + strata(sex)", weights="age / 60"),
    Case("lung", TIME + "ph.karno + strata(sex)", weights="age / 60", cluster="inst"),
    Case("veteran", TIME + "karno + age + strata(celltype)", dist="loglogistic", robust=True),
    Case("veteran", TIME + "karno + age + diagtime", dist="gaussian", l2=0.001),
    Case("veteran", TIME + "karno + age + diagtime", dist="lognormal", l2=30, weights="trt"),
    Case("aml", TIME + "x"),
    Case("ovarian", "Surv(futime, fustat) ~ ecog.ps + rx + age", dist="lognormal"),
    Case("pbc", "Surv(time, status == 2) ~ ns(age, 3) + log(bili) + edema + alk.phos"),
    Case("gbsg", "Surv(rfstime, status) ~ hormon * meno + sqrt(nodes) + pgr", dist="lognormal"),
    Case("rotterdam", "Surv(dtime, death) ~ age + size + nodes", dist="loglogistic"),
    Case("mgus2", "Surv(ptime, pstat) ~ age + sex + mspike"),
    Case("nwtco", "Surv(edrel, rel) ~ factor(stage) + histol"),
    Case("kidney", TIME + "sex + disease + cluster(id)"),
    Case("flchain", "Surv(futime, death) ~ age + sex + kappa", subset="futime > 0"),
]


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    res = ps.AFT.from_formula(case.formula, case.data, **case.options).fit()
    new = case.data.iloc[given["rows"]]
    quantile, curves = res.predict_quantile(new, 0.3), res.predict_survival(new)
    return {
        "coef": res.params,
        "se": res.bse,
        "loglik": res.llf,
        "loglik_null": res.llnull,
        "aic": res.aic,
        "response": res.predict(new),
        "quantile": quantile["estimate"],
        "quantile_se": quantile["se"],
        "survival": curves.at(given["time"]),
        "rmst": curves.rmst(given["time"]),
    }


FEATURE = Feature("aft", "AFT fits, quantiles and curves", "`survreg`", CASES, compute)
