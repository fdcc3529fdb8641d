// From a solved model to what is reported about it.
#pragma once

#include <limits>

#include "variance/reml_solver.hpp"

namespace omicsieve::variance {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// The intercept and the covariates.
struct Design {
  core::Dense basis;  ///< Orthonormal.
  /// X = basis * loadings'. It has fewer columns than rows if X is collinear.
  core::Dense loadings;

  explicit Design(core::ConstDenseRef columns);
};

/// A column of ones, then the covariates. Refuses what no model can be fitted to.
core::Dense checked_design(VectorView y, MatrixView covariates);

/// y less its least-squares fit. REML depends on nothing else, and a large mean would cost digits.
core::Vector residualize(const core::Dense& basis, core::Vector y);

/// `y` is the outcome before residualize(). The solver has fitted every component.
RemlFit summarize(const MixedModel& model, const RemlSolver& solver, const Design& design,
                  const core::Vector& y);

}  // namespace omicsieve::variance
