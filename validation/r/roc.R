packages <- c("survivalROC", "riskRegression")
suppressMessages(library(riskRegression))

run <- function(case, data) {
  frame <- model.frame(as.formula(case$formula), data)
  y <- data.frame(time = frame[[1]][, 1], status = frame[[1]][, 2])
  marker <- as.numeric(frame[[2]])
  times <- option(case, "times")
  if (case$options$method == "ipcw") {
    score <- Score(list(marker), Surv(time, status) ~ 1, y, times = times, metrics = "auc",
                   null.model = FALSE)$AUC$score
    return(list(estimate = score$AUC, se = score$se, lower = score$lower, upper = score$upper))
  }
  fits <- lapply(times, function(t) {
    survivalROC::survivalROC(y$time, y$status, marker, predict.time = t,
                             method = toupper(case$options$method), span = option(case, "span"))
  })
  last <- fits[[length(fits)]]
  list(estimate = sapply(fits, `[[`, "AUC"), false_positive = last$FP, true_positive = last$TP)
}
