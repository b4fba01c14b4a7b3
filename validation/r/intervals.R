packages <- "survival"

run <- function(case, data) {
  formula <- as.formula(case$formula)
  names <- all.vars(formula[[3]])
  y <- eval(formula[[2]], data)
  rows <- data.frame(start = if (ncol(y) == 3) y[, 1] else 0, stop = y[, ncol(y) - 1], event = y[, ncol(y)], data[names])
  split <- survSplit(Surv(start, stop, event) ~ ., rows, cut = option(case, "cuts"), episode = "period")
  fit <- function(right, table, ...) {
    coxph(as.formula(paste("Surv(start, stop, event) ~", right)), table, control = TIGHT, ...)
  }
  both <- paste(names, collapse = " + ")
  steps <- fit(paste0(names[1], ":strata(period)"), split)
  smooth <- fit(sprintf("%s + tt(%s)", both, names[1]), rows, tt = function(x, t, ...) x * log(t + 20))
  path <- transform(split[c(1, 1), ], start = c(0, 50), stop = c(50, 200), id = 1)
  path[[names[1]]] <- split[c(1, nrow(split)), names[1]]
  curve <- summary(survfit(fit(both, split, model = TRUE), path, id = id), times = c(20, 50, 120, 200), extend = TRUE)
  table <- function(own) unname(cbind(coef(own), sqrt(diag(own$var))))
  list(
    rows = digest(as.matrix(split[c("start", "stop", "event", "period")])),
    steps = table(steps), smooth = table(smooth), path = curve$surv, path_limits = c(curve$lower, curve$upper)
  )
}
