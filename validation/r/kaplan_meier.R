packages <- "survival"

run <- function(case, data) {
  fit <- call_model("survfit", case, data, conf.type = option(case, "conf_type", "log"))
  times <- some_times(fit$time, c(0.05, 0.2, 0.4, 0.6, 0.8))
  table <- summary(fit, times = times, extend = TRUE)
  means <- rbind(summary(fit, rmean = max(times))$table)
  quantiles <- lapply(c(0.25, 0.5, 0.75), function(p) unname(do.call(cbind, quantile(fit, p))))
  robust <- !fit$logse
  list(
    given = list(times = times), event_rows = sum(fit$n.event > 0),
    # With delayed entry R reports those at risk at the next observed time, not at this one.
    n_risk = if (fit$type == "right") table$n.risk,
    n_event = table$n.event,
    survival = table$surv, se = table$std.err, lower = table$lower, upper = table$upper,
    hazard = table$cumhaz, hazard_se = table$std.chaz, quantiles = quantiles,
    rmst = unname(means[, "rmean"]),
    # R keeps Greenwood's form here even when the curve's variance is robust.
    rmst_se = if (!robust) unname(means[, "se(rmean)"])
  )
}
