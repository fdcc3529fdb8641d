// Single-precision SIMD registers, for the scan's matrix products.
#pragma once

#include <algorithm>

#include "linalg/types.hpp"

namespace omicsieve::scanning {

constexpr Index kLanes = std::max(EIGEN_MAX_ALIGN_BYTES, 16) / sizeof(float);

// In a `using`, clang would drop the attributes and then load as if the floats were aligned.
typedef float Lanes __attribute__((vector_size(kLanes * sizeof(float)), aligned(4), may_alias));
static_assert(alignof(Lanes) == 4);

inline Index round_up(Index size, Index step) { return (size + step - 1) / step * step; }

/// In single precision, with zeros below to fill whole registers.
inline linalg::DenseF padded_floats(linalg::ConstDenseRef values) {
  linalg::DenseF padded = linalg::DenseF::Zero(round_up(values.rows(), kLanes), values.cols());
  padded.topRows(values.rows()) = values.cast<float>();
  return padded;
}

}  // namespace omicsieve::scanning
