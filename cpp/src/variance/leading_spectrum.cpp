#include "variance/leading_spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/dense.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"

namespace omicsieve::variance {

using core::Dense;
using core::Vector;

namespace {

constexpr Index lanczos_steps = 16;
constexpr Index trusted_values = 5;

}  // namespace

Krylov::Krylov(const QuadraticForm& form) {
  const Vector& row_norms = form.row_norms();
  const NullModel& null = form.null();
  const Index steps = std::min(lanczos_steps, null.freedom()), covariates = null.basis.cols();
  Dense found(null.size(), covariates + steps);
  found.leftCols(covariates) = null.basis;

  // The start moves with the samples, so that their order does not matter. A trace of noise lets
  // it reach the directions that a balanced design hides from it.
  Vector next(null.size());
  core::RandomStream(0, 0).fill_normal(next.data(), next.size());
  next = 1e-7 * next + (row_norms / row_norms.mean()).cwiseAbs().cwiseSqrt();

  Vector diagonal(steps), off_diagonal(steps);
  images.resize(null.size(), steps);
  const double exhausted = 1e-13 * std::sqrt(row_norms.sum());
  Index step = 0;
  for (; step < steps; ++step) {
    core::checkpoint();
    const auto earlier = found.leftCols(covariates + step);
    for (int pass = 0; pass < 2; ++pass) next -= earlier * (earlier.transpose() * next).eval();
    const double length = next.norm();
    if (step > 0 && length <= exhausted) break;
    if (step > 0) off_diagonal[step - 1] = length;
    auto direction = found.col(covariates + step);
    direction = next / length;
    images.col(step) = next = form.times(direction);
    diagonal[step] = next.dot(direction);
  }
  directions = found.middleCols(covariates, step);
  images.conservativeResize(Eigen::NoChange, step);
  reduced = {diagonal.head(step), off_diagonal.head(step - 1)};
  values = core::eigenvalues(reduced);
}

Spectrum leading_spectrum(const Krylov& krylov, const PatternSums& sums, Index freedom) {
  const Vector& ritz = krylov.values;
  if (ritz.size() == freedom) return {ritz, Vector::Ones(freedom)};

  const Eigen::ArrayXd top = ritz.tail(std::min(trusted_values, ritz.size()));
  std::vector<double> values(top.data(), top.data() + top.size()), counts(values.size(), 1);
  const auto rest = static_cast<double>(freedom - top.size());
  const auto [squares, cubes] = traces_of(sums);
  const double mean = -top.sum() / rest;
  const double variance = (squares - top.square().sum()) / rest - mean * mean;
  if (variance * rest <= 1e-9 * squares) {
    values.push_back(mean);
    counts.push_back(rest);
  } else {
    const double third = (cubes - top.cube().sum()) / rest - mean * (3 * variance + mean * mean);
    const double lean = third / (2 * variance);
    // Rounding in the third moment must not make a new largest eigenvalue.
    const double above = std::min(lean + std::sqrt(lean * lean + variance),
                                  std::max(top.maxCoeff() - mean, std::sqrt(variance)));
    const double below = variance / above;
    values.insert(values.end(), {mean + above, mean - below});
    counts.insert(counts.end(), {rest * below / (above + below), rest * above / (above + below)});
  }
  return {core::to_vector(values), core::to_vector(counts)};
}

LeadingPart leading_part(const QuadraticForm& form, Index rank) {
  const Krylov krylov(form);
  const Index steps = krylov.directions.cols();
  rank = std::min({rank, steps, form.null().freedom() - 1});
  Dense reduced = krylov.reduced.diagonal.asDiagonal();
  reduced.diagonal(-1) = krylov.reduced.off_diagonal;
  const core::Eigensystem system = core::eigensystem(std::move(reduced));
  const Eigen::ArrayXd top = system.values.tail(rank);
  const double rest = -top.sum() / static_cast<double>(form.null().freedom() - rank);
  const Dense scaled =
      system.vectors.rightCols(rank) * (top - rest).max(0).sqrt().matrix().asDiagonal();
  return {core::product(krylov.directions, core::Op::none, scaled, core::Op::none), rest};
}

}  // namespace omicsieve::variance
