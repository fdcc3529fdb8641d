// The s solvers without argument checks. Both throw std::invalid_argument if the matrix, of which
// both triangles are read, is not positive definite.
#pragma once

#include "core/types.hpp"
#include "omicsieve/separation.hpp"

namespace omicsieve::knockoffs {

core::Vector separation(core::ConstDenseRef covariance, const SeparationOptions& options);

core::Dense group_separation(core::ConstDenseRef covariance, IndexView groups,
                             const SeparationOptions& options);

}  // namespace omicsieve::knockoffs
