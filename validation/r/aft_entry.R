packages <- "flexsurv"
suppressMessages(library(flexsurv))

run <- function(case, data) {
  dist <- c(weibull = "weibull", exponential = "exp", lognormal = "lnorm", loglogistic = "llogis")
  dist <- dist[[case$options$dist]]
  # From its own start flexsurv can stop far from the maximum, so it starts from an untruncated fit.
  rough <- call_model("flexsurvreg", case, data, dist = dist, formula = sub("\\([^,]*, ", "(", case$formula))
  fit <- call_model(
    "flexsurvreg", case, data, dist = dist, inits = rough$res[, 1],
    control = list(reltol = 1e-16, maxit = 5000, ndeps = rep(1e-5, length(coef(rough))))
  )
  # flexsurv puts the distribution's own parameters first, and has shapes and rates for scales.
  own <- seq_along(fit$dlist$pars)
  location <- match(fit$dlist$location, fit$dlist$pars)
  order <- c(location, seq_along(coef(fit))[-own], own[-location])
  sign <- ifelse(names(coef(fit)) == "shape" | dist == "exp", -1, 1)
  list(
    coef = unname((sign * coef(fit))[order]), se = unname(sqrt(diag(vcov(fit)))[order]),
    loglik = fit$loglik
  )
}
