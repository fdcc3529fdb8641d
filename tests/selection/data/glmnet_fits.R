# Writes glmnet_fits.csv from the simulated glmnet_study.csv. Run it in this folder.
study <- read.csv("glmnet_study.csv")
x <- as.matrix(study[, 1:12])
outcomes <- list(binomial = study$case, cox = survival::Surv(study$time, study$event))
fits <- NULL
for (family in names(outcomes)) for (alpha in c(1, 0.5)) for (lambda in c(0.08, 0.01)) {
  fit <- glmnet::glmnet(x, outcomes[[family]], family = family, alpha = alpha, lambda = lambda,
                        control = list(thresh = 1e-22, maxit = 1e7), cox.ties = "breslow")
  fits <- rbind(fits, data.frame(family, alpha, lambda, intercept = c(fit$a0, 0)[1],
                                 t(as.matrix(fit$beta))))
}
write.csv(format(fits, digits = 10), "glmnet_fits.csv", row.names = FALSE, quote = FALSE)
