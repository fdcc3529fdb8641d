// The outcome's side of the overall test: scores from the study's null model, and their moments.
#pragma once

#include <vector>

#include "distributions/moments.hpp"
#include "linalg/types.hpp"
#include "omicsieve/kernels.hpp"
#include "runtime/random.hpp"
#include "study/model.hpp"

namespace omicsieve::association {

struct NullModel {
  Method method = Method::robust;
  /// For each of the n samples, in [0, 1].
  linalg::Vector weights;
  /// The samples that the kernels cover, in rising order. Outliers are dropped where each sample
  /// is its own unit.
  std::vector<Index> kept;
  /// From the kept samples to the rows of `basis` and `scores`: first the one, then the other.
  study::RowMap to_units, whitening;
  /// Orthonormal, spanning the whitened design.
  linalg::Dense basis;
  /// Orthogonal to `basis`. They have unit length if multiplied by `deviations`.
  linalg::Vector scores;
  /// Of a binary or survival outcome's residuals; otherwise all 1.
  linalg::Vector deviations;
  /// The components sum to M = ∘(1 + cK) - 1 over the layers, so each further gene in a product
  /// multiplies its weight by this c.
  double layer_weight = 1;
  /// Whether a sample's similarity to itself counts. It does not for the robust test of a binary
  /// or survival outcome, whose variances are only roughly known.
  bool uses_diagonal = true;
  /// How the statistic's moments depend on the kernel, for scores like these.
  distributions::MomentWeights moment_weights{};
  double kurtosis = 3;
  /// What new outcomes are drawn from.
  study::Response response;

  /// With several classes, a model for each against the rest. `scores` then holds theirs one after
  /// another, and only an OverallTester or an OmnibusTester can take this model.
  std::vector<NullModel> classes;

  /// The size of the kernels.
  Index size() const { return static_cast<Index>(kept.size()); }
  /// The size of the scores.
  Index units() const { return basis.rows(); }
  /// The degrees of freedom that the design leaves.
  Index freedom() const { return basis.rows() - basis.cols(); }
  bool combines_samples() const { return !to_units.is_diagonal() || !whitening.is_diagonal(); }

  /// From a row for each kept sample to one for each unit, and the transpose of that.
  linalg::Dense whiten(linalg::ConstDenseRef values) const;
  linalg::Dense on_samples(linalg::ConstDenseRef values) const;
};

/// The study's model as this method takes it. The paper's refuses what the paper does not cover.
study::Model fit_study(const Study& study, Method method);

NullModel fit_null_model(const study::Model& model, Method method);

/// The scores of a new outcome, drawn from the model.
linalg::Vector drawn_scores(const NullModel& null, runtime::RandomStream stream);

}  // namespace omicsieve::association
