library(gaston)

# The REML log-likelihood with the kernels of an n x n x k array.
reml <- function(y, covariates, kernels) {
  design <- cbind(1, covariates)
  matrices <- lapply(seq_len(dim(kernels)[3]), function(k) kernels[, , k])
  function() lmm.aireml(y, design, K = matrices, verbose = FALSE)$logL
}
