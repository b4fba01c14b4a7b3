packages <- "survival"

run <- function(case, data) {
  # The extremes of age are held out, so that splines are replayed beyond their boundary.
  held_out <- seq_len(nrow(data)) %% 7 == 0 | data$age %in% range(data$age)
  fit <- call_model("coxph", case, data[!held_out, ], iter.max = 0, x = TRUE)
  inside <- if (is.null(case$options$subset)) TRUE else eval(str2lang(case$options$subset), data)
  new <- suppressWarnings(model.matrix(fit, data = data[which(held_out & inside), ]))
  list(
    given = list(held_out = which(held_out) - 1, new = as.integer(rownames(new)) - 1),
    shape = dim(fit$x), matrix = digest(fit$x), replayed = digest(new)
  )
}
