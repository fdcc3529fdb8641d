// The s solvers without argument checks. They read both triangles of a matrix, and throw
// std::invalid_argument if it is not positive definite.
#pragma once

#include "core/types.hpp"
#include "omicsieve/separation.hpp"

namespace omicsieve::knockoffs {

/// `precision` is the inverse of `correlation`, or empty if that is not at hand.
core::Vector separation(const core::Dense& correlation, const core::Dense& precision,
                        const SeparationOptions& options);

core::Dense group_separation(core::ConstDenseRef covariance, IndexView groups,
                             const SeparationOptions& options);

}  // namespace omicsieve::knockoffs
