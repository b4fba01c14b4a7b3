# The study of docs/examples/breast_cancer.py, in R.
packages <- c("survival", "cmprsk", "riskRegression")
suppressMessages({ library(cmprsk); library(riskRegression) })

run <- function(case, data) {
  rott <- transform(rotterdam, years = rtime / 365.25, high = grade == 3)
  died_free <- with(rott, recur == 0 & death == 1 & dtime <= rtime)
  rott$cause <- factor(ifelse(rott$recur == 1, 2, died_free), 0:2, c("none", "death", "recurrence"))
  rott$rfs <- as.integer(rott$cause != "none")
  new <- transform(gbsg, years = rfstime / 365.25, rfs = status, high = grade == 3)
  new$size <- cut(new$size, c(0, 20, 50, Inf), labels = levels(rott$size))
  out <- list()

  km <- survfit(Surv(years, rfs) ~ size, rott)
  out$`Survival at 5 years` <- with(summary(km, times = 5), cbind(surv, lower, upper))
  out$`Restricted means` <- summary(km, rmean = 5)$table[, c("rmean", "se(rmean)")]
  out$`Log-rank chi-square` <- survdiff(Surv(years, rfs) ~ size, rott)$chisq

  small <- coxph(Surv(years, rfs) ~ size + high + log1p(nodes), rott, control = TIGHT, x = TRUE, model = TRUE)
  cox <- update(small, ~ . + ns(age, 3) + hormon * meno)
  out$`Cox model` <- coef(summary(cox))[, c(1, 3, 5)]
  out$`Gain over the basic model` <- unlist(anova(small, cox)[2, 2:4])
  ratios <- function(a, b) {
    gap <- model.matrix(cox, a) - model.matrix(cox, b)
    exp(c(gap %*% coef(cox)) + outer(sqrt(diag(gap %*% vcov(cox) %*% t(gap))), c(0, -1, 1) * qnorm(0.975)))
  }
  four <- rott[rep(1, 4), ]
  out$`Age against 55` <- ratios(transform(four, age = c(35, 45, 65, 75)), transform(four, age = 55))
  two <- transform(four[1:2, ], meno = 0:1)
  out$`Hormones, by menopause` <- ratios(transform(two, hormon = 1), transform(two, hormon = 0))
  out$`Proportional hazards` <- cox.zph(cox)$table

  rows <- tmerge(rott[c("pid", "age")], rott, id = pid, event = event(dtime, death),
                 relapsed = tdc(ifelse(recur == 1, rtime, NA)))
  later <- coxph(Surv(tstart, tstop, event) ~ relapsed + age, rows, control = TIGHT)
  out$`Death after recurrence` <- coef(summary(later))[, c(1, 3)]

  incidence <- summary(survfit(Surv(years, cause) ~ 1, rott), times = 5)
  out$`Incidence at 5 years` <- cbind(incidence$pstate[-1], incidence$std.err[-1])
  gray <- crr(rott$years, as.integer(rott$cause) - 1, cbind(rott$age, rott$high), failcode = 2, gtol = 1e-13, maxiter = 50)
  out$`Fine-Gray model of recurrence` <- cbind(gray$coef, sqrt(diag(gray$var)))

  # ate needs the spline's columns spelled out, and its errors hold only without ties.
  flat <- cbind(transform(rott, high = high + 0, nodes = log1p(nodes)), age = unclass(ns(rott$age, 3))[, 1:3])
  flat$years <- flat$years + flat$pid / 2e6
  untied <- coxph(Surv(years, rfs) ~ size + high + nodes + age.1 + age.2 + age.3 + hormon * meno, flat, control = TIGHT, x = TRUE)
  adjusted <- ate(untied, treatment = "size", data = flat, times = 5, verbose = FALSE)$meanRisk
  out$`Adjusted survival at 5 years` <- cbind(1 - adjusted$estimate, adjusted$se)

  curves <- lapply(list(small, cox), survfit, newdata = new, se.fit = FALSE)
  risks <- lapply(curves, function(own) 1 - c(summary(own, times = 5)$surv))
  score <- Score(risks, Surv(years, rfs) ~ 1, new, times = 5, null.model = FALSE)
  lp <- sapply(list(small, cox), function(fit) round(predict(fit, new), 11))
  index <- lapply(c("n", "n/G2"), function(own) concordancefit(with(new, Surv(years, rfs)), lp, ymax = 5, timewt = own, reverse = TRUE))
  blend <- function(own, w) c(sum(own$concordance * w), sqrt(c(w %*% own$var %*% w)))
  observed <- summary(survfit(Surv(years, rfs) ~ 1, new), times = 5)
  slope <- coxph(Surv(pmin(years, 5), rfs & years <= 5) ~ log(-log1p(-risks[[2]])), new, control = TIGHT)
  out$Validation <- rbind(
    t(sapply(index, blend, 0:1)), unlist(score$AUC$score[2, c("AUC", "se")]), unlist(score$Brier$score[2, c("Brier", "se")]),
    c(1 - observed$surv, observed$std.err) / mean(risks[[2]]), c(coef(slope), sqrt(slope$var))
  )
  out$`Full less basic` <- rbind(
    t(sapply(index, blend, c(-1, 1))), unlist(score$AUC$contrasts[1, c("delta.AUC", "se")]),
    unlist(score$Brier$contrasts[1, c("delta.Brier", "se")])
  )
  lapply(out, unname)
}
