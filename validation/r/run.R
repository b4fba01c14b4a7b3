# Usage: Rscript run.R <feature script> <folder with cases.json and the data>
# The feature script names its `packages` and defines run(case, data).
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages({
  library(survival)
  library(splines)
})
stopifnot(packageVersion("survival") >= "3.8", order(c("B", "a"))[1] == 2)

# Call a modelling function with the options that are expressions in the data.
call_model <- function(fun, case, data, ..., formula = case$formula) {
  given <- case$options[intersect(c("weights", "subset", "cluster"), names(case$options))]
  extra <- c(lapply(given, str2lang), case$options[intersect("robust", names(case$options))])
  formula <- as.formula(formula, env = environment())
  eval(as.call(c(as.name(fun), formula, data = quote(data), extra, list(...))))
}

TIGHT <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 100)

option <- function(case, name, default = NULL) {
  if (is.null(case$options[[name]])) default else unlist(case$options[[name]])
}

# Observed times at which to compare curves. Fractions move up a hair, to survive printing.
some_times <- function(times, probs) {
  chosen <- unique(unname(quantile(times, probs, type = 1)))
  chosen + 1e-9 * (chosen %% 1 != 0)
}

# Two blends of the rows, in which a change to any cell shows.
digest <- function(values) {
  row <- seq_len(NROW(values))
  unname(rbind(sin(row), cos(row / 3)) %*% values)
}

# The formula with all its covariates inside ridge().
ridge_formula <- function(case) {
  parts <- strsplit(case$formula, " ~ ")[[1]]
  labels <- attr(terms(as.formula(case$formula)), "term.labels")
  special <- grepl("^(strata|cluster)", labels)
  inside <- sprintf("ridge(%s, theta = %s)", toString(labels[!special]), case$options$l2)
  paste(parts[1], "~", paste(c(inside, labels[special]), collapse = " + "))
}

source(arguments[1])
answers <- list()
for (case in jsonlite::read_json(file.path(arguments[2], "cases.json"))) {
  data <- read.csv(file.path(arguments[2], paste0(case$dataset, ".csv")), check.names = FALSE)
  for (name in names(data)) {
    if (name %in% names(case$levels)) {
      data[[name]] <- factor(data[[name]], unlist(case$levels[[name]]))
    } else if (all(data[[name]] %in% c("True", "False"))) {
      data[[name]] <- data[[name]] == "True"
    }
  }
  answers[[case$key]] <- withCallingHandlers(
    Filter(length, run(case, data)),
    error = function(e) message("In the case ", case$key)
  )
}
versions <- lapply(setNames(nm = packages), function(p) as.character(packageVersion(p)))
jsonlite::write_json(
  list(versions = c(R = as.character(getRversion()), versions), cases = answers),
  file.path(arguments[2], "answers.json"),
  digits = I(15), na = "null", auto_unbox = TRUE
)
