"""One fit of each kind, and what a loaded copy must give back.

``python tests/storage/zoo.py FOLDER`` writes the fixtures of a new format version.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import pysurvstat as ps

DEATH, CAUSES = "Surv(time, status == 2) ~ ", 'Surv(time, status, type="mstate") ~ '
BLOCKS = {"lab": ["bili", "albumin", "ast", "protime"]}
TIMES = [400, 1000, 2000]


def patients():
    data = ps.datasets.load("pbc")[:131]
    names = [f"secret-{k}" for k in range(len(data))]
    return data.assign(who=names, band=pd.cut(data.age, [0, 50, 99])).set_axis(names)


def models():
    def make(family, formula, **options):
        return family.from_formula(formula, patients(), **options)

    psir = ps.PartialSIR.spec(columns="lab", strata="sex", pca=3)
    steps = [ps.Impute(), ps.Standardize(), ps.SelectUnivariate(k=4), ps.SelectCoxNet()]
    learners = {"cox": ps.CoxPH.spec(), "aft": ps.AFT.spec(), "mtlr": ps.MTLR.spec()}
    cox = "ns(age, 2) + sex + scale(bili) + strata(ascites) + cluster(factor(who))"
    return {
        "cox": make(ps.CoxKP, DEATH + cox, weights=1 + patients().id % 2),
        "cox_offset": make(ps.CoxPH, DEATH + "band * sex + offset(albumin / 9)", l2=1),
        "firth": make(ps.CoxPH, DEATH + "age + factor(edema)", firth=True),
        "aft": make(ps.AFT, DEATH + "poly(age, 2) + factor(stage) + strata(sex)"),
        "kaplan_meier": make(ps.KaplanMeier, DEATH + "sex + band", cluster="who"),
        "aalen_johansen": make(ps.AalenJohansen, CAUSES + "band", cluster="who", cause=2),
        "fine_gray": make(ps.FineGray, CAUSES + "age + sex", cause=2),
        "cause_specific": make(ps.CauseSpecificCox, CAUSES + "age", cause=2),
        "mtlr": make(ps.MTLR, DEATH + "age + log(bili)"),
        "forest": make(ps.RandomSurvivalForest, DEATH + "age + chol + sex", n_trees=5),
        "coxnet": make(ps.CoxNet, DEATH + "age + bili + strata(sex)", n_penalties=8),
        "sir": make(ps.PartialSIR, DEATH + "age + bili + albumin", strata="sex", pca=2),
        "psir_step": make(ps.CoxKP, DEATH + "PSIR + sex", blocks=BLOCKS, steps=[psir]),
        "steps": make(ps.CoxPH, DEATH + "lab + chol + sex", blocks=BLOCKS, steps=steps),
        "tuned": ps.tune(make(ps.CoxPH, DEATH + "age + bili"), {"l2": [1, 2]}),
        "super_learner": make(
            ps.SuperLearner, DEATH + "age + bili", learners=learners, method="stack"
        ),
    }


def texts(res):
    found = [str(res.summary())]
    if hasattr(res, "fitted_terms") or hasattr(res, "fits"):
        found += [str(ps.tables.regression(res, layout=layout)) for layout in ("side", "stacked")]
    if hasattr(res, "groups"):
        found.append(str(ps.tables.survival(res, TIMES)))
    return found


def numbers(res):
    new = patients()[:9]
    predict = getattr(res, "predict_incidence", None) or res.predict_survival
    found = [predict(new).at(TIMES)]
    found += [getattr(res, name)(new) for name in ("predict", "transform") if hasattr(res, name)]
    found += [getattr(res, name) for name in ("params", "bse") if hasattr(res, name)]
    return np.concatenate([np.ravel(own) for own in found])


if __name__ == "__main__":
    folder, answers = Path(sys.argv[1]), {}
    folder.mkdir(parents=True)
    for name, model in models().items():
        (res := model.fit()).save(folder / f"{name}.zip")
        answers[name] = numbers(res).tolist()
    (folder / "answers.json").write_text(json.dumps(answers), "utf-8")
