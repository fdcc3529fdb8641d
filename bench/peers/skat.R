library(SKAT)

# A p-value for each finished kernel in an n x n x k array. The null model is fitted beforehand.
overall <- function(y, covariates, kernels) {
  null <- SKAT_Null_Model(y ~ covariates, out_type = "C", Adjustment = FALSE)
  unused <- matrix(seq_along(y) %% 3)
  matrices <- asplit(kernels, 3)
  function() {
    sapply(matrices, function(kernel) {
      SKAT(unused, null, kernel = kernel, is_check_genotype = FALSE)$p.value
    })
  }
}
