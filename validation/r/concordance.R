packages <- "survival"

run <- function(case, data) {
  fit <- call_model("concordance", case, data, reverse = TRUE, ymax = option(case, "tau"))
  list(estimate = fit$concordance, se = sqrt(c(fit$var)), counts = unname(colSums(rbind(fit$count))))
}
