# Answers for differential.py: Rscript differential.R problems.json answers.json
suppressMessages(library(survival))
files <- commandArgs(trailingOnly = TRUE)

attempt <- function(expression) {
  warned <- ""
  found <- tryCatch(
    withCallingHandlers(expression, warning = function(w) {
      warned <<- conditionMessage(w)
      invokeRestart("muffleWarning")
    }),
    error = function(e) list(failure = conditionMessage(e))
  )
  c(found, warning = warned)
}

regression <- function(fit) {
  list(coef = unname(coef(fit)), se = unname(sqrt(diag(fit$var)))[seq_along(coef(fit))], loglik = tail(fit$loglik, 1))
}

answer <- function(problem) {
  d <- as.data.frame(problem$data)
  formulas <- lapply(problem$formulas, as.formula, env = environment())
  list(
    cox = attempt(regression(coxph(formulas$cox, d, weights = w, ties = problem$ties,
                                   control = coxph.control(eps = 1e-11, toler.chol = 1e-13, iter.max = 100)))),
    aft = attempt(regression(survreg(formulas$aft, d, weights = w, dist = problem$dist,
                                     control = survreg.control(rel.tolerance = 1e-13, maxiter = 200)))),
    km = attempt({
      found <- summary(survfit(formulas$km, d, weights = w, id = seq_len(nrow(d)), robust = any(d$w %% 1 != 0)))
      list(survival = found$surv, error = ifelse(found$surv > 0, found$std.err, 0))
    }),
    logrank = attempt(list(statistic = survdiff(formulas$logrank, d, rho = problem$rho)$chisq)),
    concordance = attempt({
      found <- concordance(formulas$concordance, d, weights = w, reverse = TRUE)
      list(estimate = unname(found$concordance), error = sqrt(unname(found$var)))
    })
  )
}

problems <- jsonlite::read_json(files[1], simplifyVector = TRUE, simplifyDataFrame = FALSE)
jsonlite::write_json(lapply(problems, answer), files[2], digits = I(17), na = "null", auto_unbox = TRUE)
