packages <- "survival"

run <- function(case, data) {
  assign("data", data, globalenv())
  fit <- call_model(
    "survreg", case, data, dist = option(case, "dist", "weibull"), model = TRUE,
    control = survreg.control(rel.tolerance = 1e-13, maxiter = 200)
  )
  kinds <- c("response", "deviance", "working", "dfbeta", "dfbetas", "ldcase", "ldresp", "ldshape")
  # Under interval censoring R's derivatives by the scale are wrong.
  if (ncol(fit$y) == 3) kinds <- "working"
  out <- lapply(setNames(nm = kinds), function(kind) digest(residuals(fit, kind)))
  c(out, list(anova = if (length(fit$scale) == 1) anova(fit)$Deviance[-1]))
}
