// The second step of the composite screen: a tuple's terms against the outcome, with the null
// model and the tuple's leading effects of lower order projected off. It takes microseconds, and
// its p-value, which is for normal errors, serves only to rank.
#pragma once

#include <vector>

#include "scan/composite/directions.hpp"
#include "study/model.hpp"

namespace omicsieve::scanning {

/// Whitened errors as the screens take them: pulled in if continuous, with a mean square of 1.
linalg::Vector screened_errors(const study::Response& response);

/// Those errors, and for a survival outcome its deviance residuals beside them. A martingale
/// residual is at most 1 however early the event, so it hides a large hazard in a few samples.
linalg::Dense screened_outcomes(const study::Response& response);

/// It may be called from several threads. The model, which has one response, and the directions
/// must outlive it.
class ProjectedScore {
 public:
  ProjectedScore(const study::Model& model, const DirectionStore& directions);

  /// Of the product of all the genes. For one gene, of that gene.
  double interaction_log_p(const Tuple& tuple) const;
  /// Of the genes and all their products.
  double overall_log_p(const Tuple& tuple) const;

 private:
  /// The first `lower` terms are allowed for, and the others tested.
  double log_p(const std::vector<Term>& terms, Index lower) const;
  linalg::DenseF whitened(const std::vector<Term>& terms) const;

  const study::Model& model_;
  const study::Response& response_;
  const DirectionStore& directions_;
  linalg::VectorF scales_;  ///< The whitening if it is diagonal, and otherwise empty.
  linalg::DenseF fixed_;    ///< The screened outcomes, then the model's basis.
};

}  // namespace omicsieve::scanning
