#include "study/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "distributions/order_statistics.hpp"
#include "linalg/dense.hpp"
#include "runtime/checks.hpp"
#include "study/constants.hpp"
#include "study/model.hpp"

namespace omicsieve::study {

using Eigen::ArrayXd;
using linalg::Dense;
using linalg::Vector;

namespace {

// A column with less than this share of its length outside the earlier ones adds nothing.
constexpr double kDependent = 1e-7;

// Extends an orthonormal basis of `used` columns, and says whether the column added to it.
bool extend(Dense& basis, Index& used, linalg::ConstVectorRef column) {
  const Vector rest = off_basis(basis.leftCols(used), off_basis(basis.leftCols(used), column));
  if (!(rest.norm() > kDependent * column.norm())) return false;
  basis.col(used++) = rest.normalized();
  return true;
}

}  // namespace

std::vector<Index> rising_order(linalg::ConstVectorRef values) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), Index{0});
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return values[a] < values[b]; });
  return order;
}

Vector quantile_ranks(linalg::ConstVectorRef values) {
  const Index size = values.size();
  const std::vector<Index> order = rising_order(values);
  Vector ranks(size);
  for (Index first = 0, last = 0; first < size; first = last) {
    while (last < size && values[order[last]] == values[order[first]]) ++last;
    const double rank = double(first + last + 1) / 2;
    for (Index k = first; k < last; ++k) ranks[order[k]] = (rank - 0.375) / (double(size) + 0.25);
  }
  return ranks;
}

// Halley's method on the lower tail, from Tukey's lambda approximation.
double normal_quantile(double probability) {
  if (probability > 0.5) return -normal_quantile(1 - probability);
  constexpr double root_two = 1.4142135623730951, root_two_pi = 2.5066282746310002;
  double value = 4.91 * (std::pow(probability, 0.14) - std::pow(1 - probability, 0.14));
  for (int step = 0; step < 20; ++step) {
    const double newton = (std::erfc(-value / root_two) / 2 - probability) * root_two_pi *
                          std::exp(value * value / 2);
    value -= newton / std::max(1 + value * newton / 2, 0.5);
    if (std::abs(newton) < 1e-5) break;
  }
  return value;
}

Vector normal_scores(linalg::ConstVectorRef values) {
  return quantile_ranks(values).unaryExpr(&normal_quantile);
}

double robust_scale(const ArrayXd& residuals, Index columns) {
  const auto samples = static_cast<double>(residuals.size());
  constexpr double per_median_size = 1.4826;  // Of a normal value.
  return per_median_size * std::sqrt(samples / (samples - double(columns))) *
         distributions::median(residuals.abs());
}

void reweigh(const Dense& basis, Vector& residuals,
             const std::function<ArrayXd(const ArrayXd&)>& weights_of) {
  // Keeps a covariate in place once all of its samples have lost their weight.
  constexpr double ridge = 1e-8;
  constexpr double negligible_step = 1e-9;
  for (int step = 0; step < 100; ++step) {
    const ArrayXd weights = weights_of(residuals);
    Dense normal =
        linalg::gram(weights.sqrt().matrix().asDiagonal() * basis, linalg::Op::transpose);
    normal.diagonal().array() += ridge;
    runtime::require(linalg::cholesky(normal), "the covariates cannot be fitted to the outcome");
    Vector change = basis.transpose() * (weights * residuals.array()).matrix().eval();
    linalg::solve_cholesky(normal, change);
    residuals -= basis * change;
    if (change.norm() <= negligible_step * (weights * residuals.array()).matrix().norm()) break;
  }
}

void refit_by_huber(const Dense& basis, Vector& residuals) {
  const double least = 1e-12 * residuals.norm();
  reweigh(basis, residuals, [&](const ArrayXd& current) -> ArrayXd {
    const double scale = std::max(robust_scale(current, basis.cols()), least);
    return (kHuberBreak * scale / current.abs().max(least)).min(1);
  });
}

Vector off_basis(linalg::ConstDenseRef basis, linalg::ConstVectorRef values) {
  Vector rest = values;
  linalg::project_out(basis, rest);
  return rest;
}

Addition score_addition(linalg::ConstDenseRef basis, const Dense& columns,
                        linalg::ConstVectorRef values) {
  Dense extended(basis.rows(), basis.cols() + columns.cols());
  Index used = basis.cols();
  extended.leftCols(used) = basis;
  for (Index j = 0; j < columns.cols(); ++j) extend(extended, used, columns.col(j));
  const Index freedom = used - basis.cols();
  return {freedom, (extended.middleCols(basis.cols(), freedom).transpose() * values).squaredNorm()};
}

std::vector<Index> independent_columns(const Dense& left, linalg::ConstDenseRef columns) {
  Dense basis(left.rows(), left.cols() + columns.cols());
  Index used = 0;
  for (Index j = 0; j < left.cols(); ++j) extend(basis, used, left.col(j));
  std::vector<Index> positions;
  for (Index j = 0; j < columns.cols(); ++j) {
    if (extend(basis, used, columns.col(j))) positions.push_back(j);
  }
  return positions;
}

Dense with_independent(const Dense& left, linalg::ConstDenseRef columns) {
  const std::vector<Index> added = independent_columns(left, columns);
  Dense joined(left.rows(), left.cols() + Index(added.size()));
  Index count = left.cols();
  joined.leftCols(count) = left;
  for (const Index j : added) joined.col(count++) = columns.col(j);
  return joined;
}

}  // namespace omicsieve::study
