packages <- "survival"

run <- function(case, data) {
  penalised <- !is.null(case$options$l2)
  dist <- option(case, "dist", "weibull")
  fit <- call_model(
    "survreg", case, data, dist = dist, model = TRUE,
    control = survreg.control(rel.tolerance = 1e-13, maxiter = 200),
    formula = if (penalised) ridge_formula(case) else case$formula
  )
  picked <- round(c(0.1, 0.5, 0.9) * nrow(fit$model))
  coef <- c(coef(fit), if (dist != "exponential") log(fit$scale))
  time <- abs(median(fit$y[, 1]))
  # Predictions for the rows of the fit, since for new rows R forgets an offset.
  quantile <- if (anyNA(coef)) list() else predict(fit, type = "quantile", p = 0.3, se.fit = TRUE)
  strata <- grep("^strata", names(fit$model))
  scale <- fit$scale[if (length(strata)) as.integer(fit$model[picked, strata]) else rep(1, 3)]
  curve <- function(t, i) 1 - psurvreg(t, fit$linear.predictors[picked[i]], scale[i], dist)
  list(
    given = list(rows = as.integer(rownames(fit$model))[picked] - 1, time = time),
    coef = unname(coef), se = unname(ifelse(is.na(coef), NA, sqrt(diag(fit$var)))),
    loglik = fit$loglik[2], loglik_null = fit$loglik[1],
    # R counts an aliased term as a parameter, and has its own rule for a penalised fit.
    aic = if (!penalised && !anyNA(coef)) AIC(fit),
    response = unname(predict(fit)[picked]),
    quantile = unname(quantile$fit[picked]), quantile_se = unname(quantile$se.fit[picked]),
    survival = unname(curve(time, 1:3)),
    rmst = sapply(1:3, function(i) integrate(curve, 0, time, i = i, rel.tol = 1e-11)$value)
  )
}
