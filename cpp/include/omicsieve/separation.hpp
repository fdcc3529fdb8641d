// How far knockoffs stand from their genes. A gene and its knockoff have covariance Σ_jj - s_j, and
// κ knockoffs a gene exist when aΣ - S is positive semidefinite, with a = (κ + 1)/κ, S = diag(s).
#pragma once

#include <vector>

#include "omicsieve/runtime.hpp"
#include "omicsieve/views.hpp"

namespace omicsieve {

enum class SeparationMethod {
  max_entropy,     ///< Maximizes log det(aΣ - S) + entropy_factor κ log det S.
  mvr,             ///< Minimizes tr (aΣ - S)⁻¹ / κ + κ tr S⁻¹, the reconstructability.
  sdp,             ///< Maximizes the sum of s, with each s at most 1.
  equicorrelated,  ///< The largest s, at most 1, that all genes can share.
};

struct SeparationOptions {
  SeparationMethod method = SeparationMethod::max_entropy;
  Index knockoffs = 1;        ///< κ.
  double entropy_factor = 1;  ///< Above 1, max_entropy favours a larger s.
  double tolerance = 1e-6;    ///< On the distance from the best objective, relative to its size.
};

/// s for a positive definite matrix. It is solved as a correlation matrix and scaled back.
/// aΣ - S is left strictly positive definite.
OMICSIEVE_API std::vector<double> solve_separation(MatrixView covariance,
                                                   const SeparationOptions& options = {},
                                                   const Control& control = {});

/// S for group knockoffs: zero between genes whose labels in `groups` differ.
OMICSIEVE_API Matrix solve_group_separation(MatrixView covariance, IndexView groups,
                                            const SeparationOptions& options = {},
                                            const Control& control = {});

}  // namespace omicsieve
