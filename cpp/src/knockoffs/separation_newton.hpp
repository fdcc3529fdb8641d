// Newton's method for the s that maximizes entropy, minimizes reconstructability or solves the SDP.
#pragma once

#include "core/types.hpp"
#include "omicsieve/separation.hpp"

namespace omicsieve::knockoffs {

/// `bound` is a times a correlation matrix: bound - diag(s) stays positive definite.
core::Vector newton_separation(const core::Dense& bound, const SeparationOptions& options);

/// Replaces `matrix` by its Cholesky factor, or throws std::invalid_argument.
void factor_covariance(core::DenseRef matrix);

}  // namespace omicsieve::knockoffs
