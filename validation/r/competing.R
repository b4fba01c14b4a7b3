packages <- c("survival", "cmprsk", "riskRegression")
suppressMessages({
  library(cmprsk)
  library(riskRegression)
  library(prodlim)
})

run <- function(case, data) {
  cause <- option(case, "cause")
  times <- option(case, "times")
  right <- sub(".*~", "~", case$formula)
  by <- option(case, "by")
  data$by <- if (is.null(by)) 1 else as.integer(eval(str2lang(by), data))
  group <- data[[all.vars(as.formula(right))[1]]]
  weights <- if (!is.null(by)) 1 + data$id %% 3 / 2
  curves <- summary(survfit(Surv(time, factor(status)) ~ group, data, weights = weights), times = times, extend = TRUE)
  gray <- cuminc(data$time, data$status, group, data$by, rho = option(case, "rho", 0))$Tests[cause, ]

  x <- model.matrix(as.formula(right), data)[, -1]
  used <- data[rownames(x), ]
  fit <- crr(used$time, used$status, x, failcode = cause, gtol = 1e-13, maxiter = 100)
  paths <- predict(fit, x)
  risks <- t(rbind(0, paths[, -1])[findInterval(times, paths[, 1]) + 1, ])
  # Score's errors of the AUC hold only when the cause comes first, so it is coded as 1.
  used$first <- ifelse(used$status == 0, 0, ifelse(used$status == cause, 1, 2))
  scores <- Score(list(risks), Hist(time, first) ~ 1, used, times = times, cause = 1, null.model = FALSE)
  rows <- round(c(0.1, 0.5, 0.9) * nrow(used))
  formula <- as.formula(paste("Hist(time, status)", right, if (!is.null(by)) "+ strata(by)"))
  specific <- CSC(formula, data = data, eps = 1e-11)
  list(
    given = list(rows = as.integer(rownames(used))[rows] - 1),
    incidence = curves$pstate[, cause + 1], incidence_se = curves$std.err[, cause + 1],
    lower = pmax(curves$lower[, cause + 1], 0, na.rm = TRUE), upper = pmax(curves$upper[, cause + 1], 0, na.rm = TRUE),
    gray = unname(gray[c("stat", "df")]),
    coef = unname(fit$coef), se = sqrt(diag(fit$var)), loglik = fit$loglik, fine_gray = unname(risks[rows, ]),
    cause_specific = unname(predictRisk(specific, used[rows, ], times, cause = cause)),
    brier = scores$Brier$score$Brier, brier_se = scores$Brier$score$se,
    auc = scores$AUC$score$AUC, auc_se = scores$AUC$score$se
  )
}
