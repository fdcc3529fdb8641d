#include "reml/curvature.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/dense.hpp"
#include "reml/constants.hpp"

namespace omicsieve::mixed {

using linalg::Dense;
using linalg::Vector;

namespace {

Dense scaled_both_ways(Dense matrix, const Vector& scales) {
  for (Index k = 0; k < matrix.cols(); ++k) {
    for (Index j = 0; j < matrix.rows(); ++j) matrix(j, k) *= scales[j] * scales[k];
  }
  return matrix;
}

bool is_semidefinite(Dense matrix) {
  for (Index j = 0; j < matrix.rows(); ++j) matrix(j, j) = (1 + 1e-6) * matrix(j, j) + 1e-12;
  return linalg::cholesky(matrix);
}

}  // namespace

Dense Curvature::at(const Vector& variances, const Vector& squares, const Vector& traces,
                    const Dense& average_information) {
  const Index size = traces.size();
  Vector scales = Vector::Zero(size);
  for (Index j = 0; j < size; ++j) {
    if (traces[j] == 0) continue;
    const double ratio = std::clamp(squares[j] / traces[j], 1 / kMostRescaling, kMostRescaling);
    scales[j] = 1 / (std::sqrt(ratio) * traces[j]);
  }
  const Dense relative = scaled_both_ways(average_information, scales);
  if (variances_.size() == 0) {
    correction_.setZero(size, size);
  } else {
    learn(variances, traces, relative);
  }
  for (int tries = 4; !is_semidefinite((1 - kLeastCurvature) * relative - correction_); --tries) {
    correction_ *= tries > 0 ? 0.5 : 0;
    if (tries == 0) break;
  }
  variances_ = variances;
  traces_ = traces;
  relative_ = relative;

  Dense curvature = scaled_both_ways(relative - correction_, traces);
  // A component that Py happens to miss has no average information, though it has a gradient.
  for (Index j = 0; j < size; ++j) curvature(j, j) += 1e-14 * traces[j] * traces[j];
  return curvature;
}

// The least change, in the metric of B, that gives 2FΔθ = -Δt. With t at its geometric mean over
// the step, that equation is exact for a projection however long the step.
void Curvature::learn(const Vector& variances, const Vector& traces, const Dense& relative) {
  const Index size = traces.size();
  Vector moved = Vector::Zero(size), missed = moved;
  for (Index j = 0; j < size; ++j) {
    const double middle = std::sqrt(traces[j]) * std::sqrt(traces_[j]);
    if (middle == 0) continue;
    moved[j] = (variances[j] - variances_[j]) * middle;
    missed[j] = (traces_[j] - traces[j]) / (2 * middle);
  }
  const Dense midway = (relative + relative_) / 2;
  const Vector image = midway * moved;
  const double length = image.dot(moved);
  if (!(length > 0)) return;
  missed -= image + correction_ * moved;
  missed -= missed.dot(moved) / (2 * length) * image;
  for (Index k = 0; k < size; ++k) {
    correction_.col(k) += (missed * image[k] + image * missed[k]) / length;
  }
}

}  // namespace omicsieve::mixed
