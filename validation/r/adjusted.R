packages <- c("survival", "riskRegression")
suppressMessages(library(riskRegression))

run <- function(case, data) {
  assign("data", data, globalenv())
  fit <- call_model("coxph", case, data, ties = option(case, "ties"), control = TIGHT, x = TRUE)
  treatment <- all.vars(formula(fit)[[3]])[1]
  found <- ate(fit, treatment = treatment, data = data, times = option(case, "times"), verbose = FALSE)
  levels <- levels(data[[treatment]])
  means <- found$meanRisk[order(match(found$meanRisk$treatment, levels), found$meanRisk$time), ]
  gaps <- found$diffRisk[found$diffRisk$A == levels[1], ]
  gaps <- gaps[order(match(gaps$B, levels), gaps$time), ]
  list(given = list(treatment = treatment), survival = 1 - means$estimate, se = means$se, gap = -gaps$estimate, gap_se = gaps$se)
}
