packages <- c("survival", "riskRegression")
suppressMessages(library(riskRegression))

run <- function(case, data) {
  first <- coxph(as.formula(case$formula), data, eps = 1e-12, toler.chol = 1e-13, model = TRUE)
  second <- update(first, paste("~", case$options$against))
  y <- data.frame(time = first$y[, 1], status = first$y[, 2])
  risks <- function(fit, times) {
    curves <- survfit(fit, data, se.fit = FALSE)
    1 - t(rbind(1, curves$surv)[findInterval(times, curves$time) + 1, , drop = FALSE])
  }
  score <- function(times, ...) {
    Score(list(risks(second, times), risks(first, times)), Surv(time, status) ~ 1, y,
          times = times, null.model = FALSE, ...)
  }
  times <- option(case, "times")
  found <- score(times)
  out <- list()
  for (name in c("Brier", "AUC")) {
    own <- tail(found[[name]]$score, length(times))
    gap <- found[[name]]$contrasts
    values <- list(own[[name]], own$se, gap[[paste0("delta.", name)]], gap$se, gap$p)
    out[paste0(tolower(name), c("", "_se", "_gap", "_gap_se", "_gap_pvalue"))] <- values
  }
  every <- sort(unique(c(y$time[y$time < max(times)], max(times))))
  integral <- score(every, metrics = "brier", summary = "ibs", se.fit = FALSE)
  marker <- log(-log1p(-risks(second, times[2])[, 1]))
  slope <- coxph(Surv(pmin(time, times[2]), status & time <= times[2]) ~ marker, y, eps = 1e-11)
  c(out, list(ibs = tail(integral$Brier$score$IBS, 1), slope = unname(c(coef(slope), sqrt(slope$var)))))
}
