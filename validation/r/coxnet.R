packages <- "glmnet"
suppressMessages(library(glmnet))

run <- function(case, data) {
  frame <- suppressWarnings(call_model("coxph", case, data, iter.max = 0, x = TRUE, model = TRUE))
  x <- frame$x
  fit <- glmnet(
    x, if (is.null(frame$strata)) frame$y else stratifySurv(frame$y, frame$strata),
    family = "cox", cox.ties = case$options$ties, alpha = option(case, "l1_ratio", 1),
    weights = model.weights(frame$model), offset = model.offset(frame$model),
    penalty.factor = as.numeric(!colnames(x) %in% option(case, "unpenalized")),
    control = list(thresh = 1e-20, maxit = 1e7, epsnr = 1e-14, mxitnr = 1000)
  )
  some <- unique(round(seq(2, min(length(fit$lambda), 50), length.out = 5)))
  deviation <- apply(x, 2, sd) * sqrt(1 - 1 / nrow(x))
  list(
    given = list(penalties = fit$lambda[some]), log_penalties = log(fit$lambda[1:3]),
    path = unname(t(as.matrix(fit$beta[, some]) * deviation))
  )
}
