packages <- "survival"

curves <- function(fit, new, times, stype) {
  each <- lapply(seq_len(nrow(new)), function(i) {
    if (length(coef(fit))) return(survfit(fit, newdata = new[i, ], stype = stype))
    curve <- survfit(fit, stype = stype)
    if (is.null(curve$strata)) curve else curve[new$sex[i]]
  })
  at <- function(part) {
    t(sapply(each, function(curve) c(1, curve[[part]])[findInterval(times, curve$time) + 1]))
  }
  list(
    survival = at("surv"), lower = at("lower"), upper = at("upper"),
    median = sapply(each, function(curve) unname(quantile(curve, 0.5, conf.int = FALSE))),
    rmst = sapply(each, function(curve) {
      early <- curve$time < max(times)
      sum(diff(c(0, curve$time[early], max(times))) * c(1, curve$surv[early]))
    })
  )
}

run <- function(case, data) {
  penalised <- !is.null(case$options$l2)
  fit <- call_model(
    "coxph", case, data, ties = option(case, "ties", "efron"), model = TRUE, x = TRUE,
    control = TIGHT,
    formula = if (penalised) ridge_formula(case) else case$formula
  )
  # R's exact fit of (start, stop] rows comes back without its class.
  if (!inherits(fit, "coxph")) fit <- structure(modifyList(fit, list(method = "exact")), class = "coxph")
  used <- as.integer(rownames(fit$model))
  rows <- used[round(c(0.1, 0.5, 0.9) * length(used))]
  stop_time <- fit$y[, ncol(fit$y) - 1]
  times <- some_times(stop_time, c(0, 0.1, 0.3, 0.5, 0.7, 0.9))
  ph <- curves(fit, data[rows, ], times, 2)
  kp <- curves(fit, data[rows, ], times, 1)[1:4]
  out <- c(
    list(given = list(rows = rows - 1, times = times), counts = c(fit$n, fit$nevent)),
    setNames(ph, paste0("ph_", names(ph))), setNames(kp, paste0("kp_", names(kp))),
    list(loglik = tail(fit$loglik, 1), loglik_null = fit$loglik[1])
  )
  if (!length(coef(fit))) return(out)
  # R's own figure lets rounding in the linear predictor break ties between equal rows.
  index <- concordancefit(
    fit$y, round(fit$linear.predictors, 11), if (!is.null(fit$strata)) fit$strata,
    if (is.null(fit$weights)) rep(1, fit$n) else fit$weights,
    cluster = fit$model[["(cluster)"]], reverse = TRUE
  )
  c(out, list(
    coef = unname(coef(fit)),
    se = unname(ifelse(is.na(coef(fit)), NA, sqrt(diag(fit$var)))),
    df = if (penalised) sum(fit$df) else sum(!is.na(coef(fit))),
    aic_bic = c(AIC(fit), BIC(fit)),
    wald = unname(fit$wald.test), score = if (!penalised) fit$score,
    # R's robust score test forgets an offset.
    robust_score = if (is.null(fit$offset)) c(fit$rscore),
    concordance = index$concordance, concordance_se = sqrt(c(index$var)),
    lp = unname(predict(fit, data[rows, ]))
  ))
}
