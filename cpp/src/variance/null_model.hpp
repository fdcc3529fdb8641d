// The outcome's side of the overall test: what is left of y once the covariates are fitted.
#pragma once

#include <memory>
#include <vector>

#include "core/random.hpp"
#include "core/types.hpp"
#include "omicsieve/kernels.hpp"
#include "variance/moments.hpp"

namespace omicsieve::variance {

struct NullModel {
  Method method = Method::robust;
  /// For each of the n samples, in [0, 1]. Those at 0 are dropped.
  core::Vector weights;
  /// The samples that are not dropped, in rising order. The fields below cover only these.
  std::vector<Index> kept;
  /// Orthonormal, spanning the intercept and the covariates.
  core::Dense basis;
  /// Of unit length and orthogonal to `basis`.
  core::Vector scores;
  /// The components sum to M = ∘(1 + cK) - 1 over the layers, so each further gene in a product
  /// multiplies its weight by this c.
  double layer_weight = 1;
  /// Whether a sample's similarity to itself counts. It does not for the robust test of a binary
  /// outcome, whose variance follows the covariates.
  bool uses_diagonal = true;
  /// How the statistic's moments depend on the kernel, for scores like these.
  MomentWeights moment_weights{};

  /// If covariates predict a binary outcome, a second model in which the variances follow them.
  std::shared_ptr<const NullModel> weighted;
  /// In that model alone, each sample's standard deviation, which multiplies the kernels and the
  /// covariates and divides the scores.
  core::Vector scales;

  Index size() const { return basis.rows(); }
  /// The degrees of freedom that the covariates leave.
  Index freedom() const { return basis.rows() - basis.cols(); }
};

/// `covariates` come without the intercept and may have no columns. Refuses a constant outcome,
/// collinear covariates, covariates that explain all of y, and too few samples.
NullModel fit_null_model(core::ConstVectorRef y, core::ConstDenseRef covariates, Method method);

/// The scores in a random order, taken off the covariates and to unit length again.
core::Vector permuted_scores(const NullModel& null, core::RandomStream stream);

}  // namespace omicsieve::variance
