packages <- "survival"

run <- function(case, data) {
  if (grepl("start", case$formula)) {
    # survdiff takes no (start, stop] rows, but the test is the exact likelihood's score test.
    score <- call_model("coxph", case, data, ties = "exact", iter.max = 0)$score
    return(list(given = list(tau = 0), test = c(score, 1, pchisq(score, 1, lower.tail = FALSE))))
  }
  test <- function(rows) call_model("survdiff", case, data[rows, ], rho = option(case, "rho", 0))
  fit <- test(TRUE)
  observed <- rowSums(cbind(fit$obs))
  expected <- rowSums(cbind(fit$exp))
  k <- seq_along(observed)
  curves <- call_model("survfit", case, data)
  tau <- some_times(curves$time, 0.3)
  out <- list(
    given = list(tau = tau), test = c(fit$chisq, length(k) - 1, fit$pvalue),
    counts = cbind(observed, expected, deparse.level = 0),
    trend = sum(k * (observed - expected))^2 / c(k %*% fit$var %*% k)
  )
  right <- attr(terms(as.formula(case$formula)), "term.labels")
  if (length(right) > 1) return(out)
  group <- as.integer(factor(data[[right]]))
  pairs <- combn(k, 2, function(own) test(group %in% own)$pvalue)
  against_first <- function(value, se, back = identity) {
    unname(back(value[-1] - value[1] + outer(sqrt(se[-1]^2 + se[1]^2), c(0, -1, 1) * qnorm(0.975))))
  }
  means <- summary(curves, rmean = tau)$table
  at <- summary(curves, times = tau)
  reverse <- call_model("survfit", case, data, formula = sub("status)", "status < max(status))", case$formula))
  c(out, list(
    pairwise = p.adjust(pairs, "holm"), follow_up = c(quantile(reverse, 0.5, conf.int = FALSE)),
    rmst_difference = against_first(means[, "rmean"], means[, "se(rmean)"]),
    rmst_ratio = against_first(log(means[, "rmean"]), means[, "se(rmean)"] / means[, "rmean"], exp),
    survival_difference = against_first(at$surv, at$std.err)
  ))
}
