// Variance components by restricted maximum likelihood: y ~ N(Xβ, σ²I + Σ τⱼKⱼ), τ ≥ 0.
#pragma once

#include <vector>

#include "omicsieve/export.hpp"
#include "omicsieve/runtime.hpp"
#include "omicsieve/views.hpp"

namespace omicsieve {

struct RemlOptions {
  /// Stop when the next step promises to raise the log-likelihood by less than half of this.
  double tolerance = 1e-6;
  int max_iterations = 100;
};

/// Vectors over components hold the noise first, then the kernels in order.
struct RemlFit {
  std::vector<double> components;
  /// From the average information. NaN on the boundary and where not identifiable.
  std::vector<double> standard_errors;
  /// Of the variance that the covariates leave. They sum to one.
  std::vector<double> shares;
  std::vector<bool> at_boundary;
  /// False if other components can stand in for this one.
  std::vector<bool> identifiable;

  std::vector<double> fixed_effects;  ///< The intercept first.
  std::vector<double> fixed_standard_errors;
  /// Py. Kernel j predicts τⱼKⱼPy, also when the rows of Kⱼ are new samples.
  std::vector<double> dual_coefficients;
  Matrix blups;  ///< Samples by kernels.

  double loglik = 0;  ///< -(log|V| + log|X'V⁻¹X| + y'Py) / 2.
  int iterations = 0;
  bool converged = false;
};

/// `kernels` are positive semidefinite, samples by samples. The intercept is added to `covariates`.
OMICSIEVE_API RemlFit reml(VectorView y, const std::vector<MatrixView>& kernels,
                           MatrixView covariates = {}, const RemlOptions& options = {},
                           const Control& control = {});

/// The predicted outcomes of new samples. `kernels` are new samples by fitted samples.
OMICSIEVE_API std::vector<double> predict(const RemlFit& fit,
                                          const std::vector<MatrixView>& kernels,
                                          MatrixView covariates = {});

}  // namespace omicsieve
