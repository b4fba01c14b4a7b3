packages <- "survival"

run <- function(case, data) {
  timewt <- if (option(case, "method", "harrell") == "uno") "n/G2" else "n"
  fit <- call_model("concordance", case, data, reverse = TRUE, ymax = option(case, "tau"), timewt = timewt)
  if (length(fit$concordance) == 2) {
    return(list(estimate = sum(fit$concordance * c(1, -1)), se = sqrt(sum(fit$var * c(1, -1, -1, 1)))))
  }
  list(estimate = fit$concordance, se = sqrt(c(fit$var)), counts = unname(colSums(rbind(fit$count))))
}
