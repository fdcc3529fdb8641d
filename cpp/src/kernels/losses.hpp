// Robust losses of a distance.
#pragma once

#include <array>
#include <vector>

#include "linalg/types.hpp"
#include "omicsieve/kernels.hpp"

namespace omicsieve::kernels {

struct LossFunction {
  Loss loss;
  /// Hampel's three breaks. The other losses use the first alone.
  std::array<double, 3> constants;

  /// ρ(d), for d ≥ 0.
  Eigen::ArrayXd values(const Eigen::ArrayXd& distances) const;
  /// ρ'(d) / d, for d ≥ 0.
  Eigen::ArrayXd weights(const Eigen::ArrayXd& distances) const;
  /// The same loss with its constants in units of `scale`.
  LossFunction scaled(double scale) const;
};

}  // namespace omicsieve::kernels
