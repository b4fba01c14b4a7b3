packages <- "survival"

run <- function(case, data) {
  data <- data[complete.cases(data[all.vars(as.formula(case$formula))]), ]
  assign("data", data, globalenv())
  fit <- call_model("coxph", case, data, ties = option(case, "ties", "efron"), control = TIGHT, model = TRUE, x = TRUE)
  new <- data[round(c(0.1, 0.5, 0.9) * nrow(data)), ]
  out <- list(given = list(rows = as.integer(rownames(new)) - 1))
  for (kind in c("martingale", "deviance", "score", "schoenfeld", "scaledsch", "dfbeta", "dfbetas")) {
    out[[sub("scaledsch", "scaled_schoenfeld", kind)]] <- digest(residuals(fit, kind))
  }
  for (transform in c("km", "rank", "identity", "log")) {
    out[[paste0("zph_", transform)]] <- unname(cox.zph(fit, transform)$table)
  }
  for (kind in c("lp", "risk", "terms", "expected")) {
    found <- predict(fit, new, kind, se.fit = TRUE)
    # R multiplies the error of a risk by its square root, not by the risk.
    error <- if (kind == "risk") found$se.fit / sqrt(found$fit) * predict(fit, new, kind) else found$se.fit
    # R centres an offset only when it is also asked for errors.
    found$fit <- predict(fit, new, kind)
    # For (start, stop] rows R subtracts the variances of the expected events at the two ends.
    if (kind != "expected" || ncol(fit$y) == 2) out[[paste0(kind, "_error")]] <- unname(error)
    # R's expected events for new rows mishandle an offset.
    if (kind != "expected" || is.null(fit$offset)) out[[kind]] <- unname(found$fit)
  }
  if (!is.null(fit$offset)) out$expected_error <- NULL
  if (is.null(fit$naive.var)) {
    # R's sequential table stops with an error on these strata.
    if (is.null(fit$strata)) out$anova <- unname(as.matrix(anova(fit))[-1, ])
    labels <- grep("^strata", drop.scope(fit), value = TRUE, invert = TRUE)
    out$drop1 <- unname(as.matrix(drop1(fit, labels, test = "Chisq"))[-1, 1:3])
  }
  c(out, list(
    zph_columns = unname(cox.zph(fit, terms = FALSE)$table),
    own_expected = digest(predict(fit, type = "expected")),
    last_baseline = if (is.null(fit$offset)) {
      sapply(c(TRUE, FALSE), function(own) tail(suppressWarnings(basehaz(fit, centered = own))$hazard, 1))
    }
  ))
}
