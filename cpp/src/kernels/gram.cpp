#include "kernels/gram.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "kernels/constants.hpp"
#include "linalg/columns.hpp"
#include "linalg/dense.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::kernels {

using linalg::Dense;
using linalg::Vector;

namespace {

template <class T>
const linalg::Triangle<T>& fill(linalg::Triangle<T>& triangle, const Dense& matrix) {
  return triangle = linalg::Triangle<T>(linalg::view_of(matrix));
}

}  // namespace

Gram Gram::rounded() const {
  Gram copy;
  fill(copy.rounded_, values_);
  copy.rounded_diagonal_ = values_.diagonal().cast<float>();
  return copy;
}

const linalg::LowerTriangleF& Gram::triangle(linalg::LowerTriangleF& made) const {
  if (rounded_.size() > 0) return rounded_;
  return factored_ ? fill(made, matrix()) : fill(made, values_);
}

const linalg::LowerTriangle& Gram::triangle(linalg::LowerTriangle& made) const {
  return factored_ || rounded_.size() > 0 ? fill(made, matrix()) : fill(made, values_);
}

Dense Gram::matrix() const& {
  if (rounded_.size() > 0) return rounded_.whole().cast<double>();
  if (!factored_) return values_;
  require_whole_kernels(size(), 1);
  return linalg::gram(values_, linalg::Op::none);
}

Dense Gram::matrix() && { return factored_ || rounded_.size() > 0 ? matrix() : std::move(values_); }

Vector Gram::diagonal() const {
  if (factored_) return values_.rowwise().squaredNorm();
  if (rounded_.size() == 0) return values_.diagonal();
  return rounded_diagonal_.cast<double>();
}

Vector Gram::times(linalg::ConstVectorRef vector) const {
  if (factored_) return values_ * (values_.transpose() * vector).eval();
  return values_ * vector;
}

Gram Gram::subset(const std::vector<Index>& samples) const {
  if (factored_) return factored(values_(samples, Eigen::seqN(0, values_.cols())));
  return whole(values_(samples, samples));
}

void Gram::centre(linalg::ConstVectorRef weights) {
  if (factored_) {
    const Vector mean = values_.transpose() * weights;
    values_.rowwise() -= mean.transpose();
    return;
  }
  Vector shift = values_ * weights;
  shift.array() -= shift.dot(weights) / 2;
  for (Index j = 0; j < size(); ++j) values_.col(j).array() -= shift.array() + shift[j];
}

void Gram::scale_samples(linalg::ConstVectorRef scales) {
  for (Index j = 0; j < values_.cols(); ++j) {
    values_.col(j).array() *= scales.array() * (factored_ ? 1 : scales[j]);
  }
}

std::optional<Dense> product_factor(const Dense& left, const Dense& right) {
  const Index max_rank = useful_rank(left.rows());
  if (left.cols() * right.cols() <= max_rank / 4) {
    Dense factor(left.rows(), left.cols() * right.cols());
    for (Index j = 0; j < left.cols(); ++j) {
      factor.middleCols(j * right.cols(), right.cols()) = left.col(j).asDiagonal() * right;
    }
    return factor;
  }
  // Products of dosages, and of smooth kernels, have far less rank than they have columns.
  const auto column = [&](Index j) -> Vector {
    return (left * left.row(j).transpose()).cwiseProduct(right * right.row(j).transpose());
  };
  const Vector diagonal = left.rowwise().squaredNorm().cwiseProduct(right.rowwise().squaredNorm());
  return pivoted_factor(diagonal, column, max_rank);
}

Gram hadamard(const Gram& left, const Gram& right) {
  if (left.is_factored() && right.is_factored()) {
    if (auto factor = product_factor(left.values(), right.values())) {
      return Gram::factored(std::move(*factor));
    }
  }
  Dense product = left.matrix();
  product.array() *= right.matrix().array();
  return Gram::whole(std::move(product));
}

Index useful_rank(Index samples) {
  return samples < kFactoredFrom ? 0 : std::min(samples / kSamplesPerFactor, kFactoredFrom);
}

void require_whole_kernels(Index samples, double count) {
  const double bytes = 8.0 * count * static_cast<double>(samples) * static_cast<double>(samples);
  if (bytes < 1e7) return;  // Not worth a look at the machine.
  const std::string side = std::to_string(samples);
  runtime::require_memory(bytes, "working with dense " + side + " x " + side + " kernels");
}

Dense pivoted_cholesky(Vector diagonal, const ColumnSource& column, Index most,
                       const PivotRule& next_pivot) {
  Dense factor(diagonal.size(), most);
  Index rank = 0;
  for (; rank < most; ++rank) {
    runtime::checkpoint();
    const std::optional<Index> pivot = next_pivot(factor.leftCols(rank), diagonal);
    if (!pivot) break;
    Vector next = column(*pivot);
    next.noalias() -= factor.leftCols(rank) * factor.row(*pivot).head(rank).transpose();
    factor.col(rank) = next / std::sqrt(diagonal[*pivot]);
    diagonal -= factor.col(rank).cwiseAbs2();
    diagonal[*pivot] = 0;
  }
  return factor.leftCols(rank);
}

std::optional<Dense> pivoted_factor(const Vector& diagonal, const ColumnSource& column,
                                    Index max_rank) {
  // Relative to each sample's own entry, so that an outlier does not hide the rest.
  constexpr double tolerance = 1e-11;
  const Eigen::ArrayXd negligible = tolerance * diagonal.array().max(1e-6 * diagonal.mean());
  const auto largest = [&](linalg::ConstDenseRef, const Vector& lacking) {
    Index pivot = 0;
    const Eigen::ArrayXd open = (lacking.array() > negligible).select(lacking, 0);
    return open.maxCoeff(&pivot) > 0 ? std::optional(pivot) : std::nullopt;
  };
  Dense factor = pivoted_cholesky(diagonal, column, max_rank + 1, largest);
  if (factor.cols() > max_rank) return std::nullopt;
  if (factor.cols() == 0) factor.setZero(diagonal.size(), 1);
  return factor;
}

}  // namespace omicsieve::kernels
