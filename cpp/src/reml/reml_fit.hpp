// From a solved model to what is reported about it.
#pragma once

#include <limits>

#include "reml/reml_solver.hpp"

namespace omicsieve::mixed {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// The intercept and the covariates.
struct Design {
  linalg::Dense basis;  ///< Orthonormal.
  /// X = basis * loadings'. It has fewer columns than rows if X is collinear.
  linalg::Dense loadings;

  explicit Design(linalg::ConstDenseRef columns);
  /// The basis starts with that of the columns, and may go on to others, which are not reported.
  Design(linalg::Dense wider, linalg::ConstDenseRef columns);
};

/// Squares of variances, which REML needs, must stay within the range of a double.
void require_moderate_range(VectorView y);

/// `y` is the outcome with the covariates' part still in it. The solver has fitted every component.
RemlFit summarize(const MixedModel& model, const RemlSolver& solver, const Design& design,
                  const linalg::Vector& y);

}  // namespace omicsieve::mixed
