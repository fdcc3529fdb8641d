#include "association/overall/leading_spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "association/overall/constants.hpp"
#include "linalg/dense.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"

namespace omicsieve::association {

using linalg::Dense;
using linalg::Vector;

Krylov::Krylov(const QuadraticForm& form)
    : form_(form),
      found_(form.null().units(), form.null().basis.cols() + overall::kMostSteps),
      images_(form.null().units(), overall::kMostSteps),
      next_(form.null().units()),
      diagonal_(overall::kMostSteps),
      lengths_(overall::kMostSteps) {
  found_.leftCols(form.null().basis.cols()) = form.null().basis;
  // The start moves with the samples, so that their order does not matter. A trace of noise lets
  // it reach the directions that a balanced design hides from it.
  runtime::RandomStream(0, 0).fill_normal(next_.data(), next_.size());
  next_ = 1e-7 * next_ + (form.row_norms() / form.row_norms().mean()).cwiseAbs().cwiseSqrt();
}

void Krylov::extend(Index steps) {
  const Index covariates = form_.null().basis.cols();
  const double exhausted = 1e-13 * std::sqrt(form_.row_norms().sum());
  for (; steps_ < std::min(steps, form_.null().freedom()); ++steps_) {
    runtime::checkpoint();
    const auto earlier = found_.leftCols(covariates + steps_);
    for (int pass = 0; pass < 2; ++pass) next_ -= earlier * (earlier.transpose() * next_).eval();
    lengths_[steps_] = next_.norm();
    if (steps_ > 0 && lengths_[steps_] <= exhausted) break;
    auto direction = found_.col(covariates + steps_);
    direction = next_ / lengths_[steps_];
    images_.col(steps_) = next_ = form_.times(direction);
    diagonal_[steps_] = next_.dot(direction);
  }
  if (values_.size() < steps_) values_ = linalg::eigenvalues(reduced());
}

linalg::Tridiagonal Krylov::reduced() const {
  return {diagonal_.head(steps_), lengths_.segment(1, steps_ - 1)};
}

distributions::Spectrum leading_spectrum(const Krylov& krylov,
                                         const distributions::PatternSums& sums, Index freedom) {
  const Vector& ritz = krylov.values();
  if (ritz.size() == freedom) return {ritz, Vector::Ones(freedom)};

  const Eigen::ArrayXd top = ritz.tail(std::min(overall::kTrustedValues, ritz.size()));
  std::vector<double> values(top.data(), top.data() + top.size()), counts(values.size(), 1);
  const auto rest = static_cast<double>(freedom - top.size());
  const auto [squares, cubes] = distributions::traces_of(sums);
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
  return {linalg::to_vector(values), linalg::to_vector(counts)};
}

distributions::Spectrum flattened_spectrum(const Vector& rising, Index count, Index freedom) {
  count = std::min({count, rising.size(), freedom - 1});
  const auto rest = static_cast<double>(freedom - count);
  distributions::Spectrum spectrum{Vector(count + 1), Vector::Ones(count + 1)};
  spectrum.values << rising.tail(count), -rising.tail(count).sum() / rest;
  spectrum.counts[count] = rest;
  return spectrum;
}

LeadingPart leading_part(const QuadraticForm& form, Index rank) {
  Krylov krylov(form);
  krylov.extend(overall::kMostSteps);
  const linalg::Tridiagonal tridiagonal = krylov.reduced();
  Dense reduced = tridiagonal.diagonal.asDiagonal();
  reduced.diagonal(-1) = tridiagonal.off_diagonal;
  const linalg::Eigensystem system = linalg::eigensystem(std::move(reduced));
  const Eigen::ArrayXd values =
      flattened_spectrum(system.values, rank, form.null().freedom()).values;
  rank = values.size() - 1;
  const double rest = values[rank];
  const Dense scaled = system.vectors.rightCols(rank) *
                       (values.head(rank) - rest).max(0).sqrt().matrix().asDiagonal();
  return {linalg::product(krylov.directions(), linalg::Op::none, scaled, linalg::Op::none), rest};
}

}  // namespace omicsieve::association
