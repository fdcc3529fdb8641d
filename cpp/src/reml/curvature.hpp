// The matrix that turns the score of REML into a step.
//
// The score is (q - t) / 2, with qⱼ = y'PKⱼPy and tⱼ = tr(PKⱼ). Were Kⱼ a projection, tⱼ / qⱼ would
// be linear in θⱼ, so the step is Newton's for t / q = 1. It needs 2B - F, where B is the average
// information with row and column j scaled by √(tⱼ / qⱼ), and F = tr(PKⱼPKₖ) / 2. F would cost more
// than all the steps together. It is taken as B plus a correction, learned from how t has moved.
#pragma once

#include "linalg/types.hpp"

namespace omicsieve::mixed {

class Curvature {
 public:
  /// At a new point. A component that cannot move has a trace of zero.
  linalg::Dense at(const linalg::Vector& variances, const linalg::Vector& squares,
                   const linalg::Vector& traces, const linalg::Dense& average_information);
  /// To be called when the outcome or the noise changes.
  void forget() { variances_.resize(0); }

 private:
  void learn(const linalg::Vector& variances, const linalg::Vector& traces,
             const linalg::Dense& relative);

  // At the last point. Entry (j, k) of a matrix is held divided by tⱼtₖ, and then hardly varies.
  linalg::Vector variances_, traces_;
  linalg::Dense relative_, correction_;
};

}  // namespace omicsieve::mixed
