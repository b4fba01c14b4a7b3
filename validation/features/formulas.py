"""Model matrices, on the training rows and replayed on others."""

from typing import Any

import numpy as np

import pysurvstat as ps
from validation.case import Case, Feature


def terms(right: str, **options: Any) -> Case:
    return Case("veteran_mixed", f"Surv(time, status) ~ {right}", **options)


CASES = [
    terms("age + karno + celltype"),
    terms("celltype * age"),
    terms("age * celltype * old"),
    terms("celltype:arm"),
    terms("age:celltype"),
    terms("celltype:age + arm:age"),
    terms("celltype + celltype:arm"),
    terms("arm + celltype:arm"),
    terms("karno:age:celltype + age:karno + trt"),
    terms("age:karno + karno:celltype"),
    terms("celltype / age"),
    terms("(celltype + old) / age"),
    terms("celltype / arm / age"),
    terms("age %in% celltype + celltype"),
    terms("(age + karno) %in% arm"),
    terms("age %in% (arm + old)"),
    terms("(age + karno + arm)^2"),
    terms("(age + karno + arm + old)^3 - age:karno"),
    terms("(age + arm) * (karno + old)"),
    terms("(age + arm):(karno + old) + 1"),
    terms("celltype + age - 1"),
    terms("0 + age + celltype"),
    terms("age + dose - dose"),
    terms("age + age + karno:age + age:karno"),
    terms(". - outcome"),
    terms("karno + . - outcome - arm"),
    terms("old * (. - outcome - arm - old)"),
    Case("ovarian", "Surv(futime, fustat) ~ .^2"),
    Case("veteran_mixed", 'Surv(time, outcome == "Dead") ~ . - status'),
    Case("veteran_mixed", "Surv(time, `prior therapy`) ~ ."),
    terms("ki.67 + `prior therapy` + class + C"),
    terms("log(ki.67 + 1) + sqrt(`prior therapy`):C"),
    terms("arm + old"),
    terms("factor(trt) + as.factor(class)"),
    terms("factor(class, levels = c(3, 1, 0))"),
    terms('factor(trt, labels = c("standard", "test"))'),
    terms('factor(class, 0:3, c("a", "b", "b", "c"))'),
    terms('relevel(celltype, ref = "adeno") + relevel(factor(class), 2)'),
    terms('relevel(factor(class), "2") * age'),
    terms("ordered(class) + ordered(celltype):age"),
    terms("factor(C, ordered = TRUE)"),
    terms("interaction(trt, celltype)"),
    terms("interaction(arm, old, drop = TRUE)"),
    terms("C(celltype, contr.sum) + C(factor(class), contr.helmert)"),
    terms("C(celltype, contr.treatment, base = 3) + C(factor(class), contr.SAS)"),
    terms("ns(age, df = 3)"),
    terms("ns(age) + ns(dose, 4)"),
    terms("ns(karno, knots = c(40, 70), Boundary.knots = c(30, 80))"),
    terms("splines::ns(age, 2, intercept = TRUE):arm"),
    terms("ns(pmax(diagtime, 3), 5)"),
    terms("ns(log(diagtime), 3) * old", subset="karno > 40"),
    terms("bs(age, df = 5)"),
    terms("bs(dose) + bs(karno, degree = 1, knots = 60)"),
    terms("bs(age, df = 6, degree = 2, Boundary.knots = c(40, 70))"),
    terms("poly(age, 3) + poly(karno, 2, raw = TRUE)"),
    terms("poly(karno, degree = 2):celltype"),
    terms("scale(dose) + scale(age, scale = FALSE) + scale(karno, FALSE)"),
    terms("scale(age, center = 60, scale = 10)"),
    terms("cut(age, c(0, 50, 65, Inf))"),
    terms("cut(karno, seq(0, 100, by = 25), right = FALSE)"),
    terms('cut(karno, c(20, 50, 90), labels = c("low", "high"), include.lowest = TRUE)'),
    terms("cut(age, c(30, 60, 70, 90), labels = FALSE)"),
    terms("cut(C, 3)"),
    terms("ifelse(dose > 10, dose, 0) + ifelse(old, karno, -karno)"),
    terms('ifelse(dose > 10, "high", "Low")'),
    terms("pmin(age, 60) + pmax(dose, ki.67, 3) + pmin(dose, 5, na.rm = TRUE)"),
    terms("log(dose, 2) + log(age, karno) + exp(-age / 50) + log10(karno) + abs(age - 60)"),
    terms("floor(age / 10) + ceiling(age / 7) + round(age / 9, 1) + log1p(prior) + sign(C - 2)"),
    terms("I(age^2) + I(-class^2) + I(2^C^0.5) + I(age * karno / 100 - 1)"),
    terms("I(age %% 7) + I(-age %/% 7) + I(2^-class)"),
    terms("I(dose > 10) + (age >= 60)"),
    terms("I(dose > 10 & old) + I(dose > 10 | karno < 50)"),
    terms("I(!old & karno > 50 | !dose == 3)"),
    terms('I(arm == "beta") + I(celltype != "large")'),
    terms('I(arm %in% c("beta", "Gamma")) + I(class %in% 1:2)'),
    terms("is.na(dose) + as.numeric(celltype) + as.integer(age > 50) + I(old * 2)"),
    terms("age + strata(celltype) + cluster(class) + offset(log(karno))"),
    terms("age * strata(trt)"),
    terms("age:strata(celltype) + karno"),
    terms("arm + celltype", subset='arm != "Alpha" & celltype != "adeno"'),
]


def digest(matrix: np.ndarray) -> np.ndarray:
    """Two blends of the rows, in which a change to any cell shows."""
    row = np.arange(1, len(matrix) + 1)
    return np.array([np.sin(row), np.cos(row / 3)]) @ matrix


def compute(case: Case, given: dict[str, Any]) -> dict[str, Any]:
    data = case.data
    held_out = np.isin(np.arange(len(data)), given["held_out"])
    design = ps.CoxPH.from_formula(case.formula, data[~held_out], **case.options).design()
    return {
        "shape": design.X.shape,
        "matrix": digest(design.X),
        "replayed": digest(design.rows(data.iloc[given["new"]]).X),
    }


FEATURE = Feature("formulas", "Model matrices", "`model.matrix`", CASES, compute, 1e-10)
