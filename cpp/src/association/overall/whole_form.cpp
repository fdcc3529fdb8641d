// The overall statistic's matrix, held as a triangle. With many samples it is in single precision,
// and its square is estimated, so that a test costs a few dozen passes over it.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "association/overall/constants.hpp"
#include "association/overall/quadratic_form.hpp"
#include "distributions/tails.hpp"
#include "linalg/columns.hpp"
#include "linalg/dense.hpp"
#include "linalg/lower_triangle.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::association {

using linalg::Dense;
using linalg::Op;
using linalg::side_by_side;
using linalg::Triangle;
using linalg::Vector;

namespace {

// M = ∘(1 + cK) - 1.
template <class T>
Triangle<T> sum_of_components(const Grams& layers, T weight) {
  std::vector<Triangle<T>> made(layers.size());
  const auto part = [&](std::size_t k) {
    runtime::checkpoint();
    return weight * layers[k]->triangle(made[k]).values().array();
  };
  Triangle<T> sum(layers[0]->size());
  auto values = sum.values().array();
  // Three layers in one pass keep three streams of kernels coming from memory.
  std::size_t done = layers.size() < 3 ? 1 : 3;
  const auto first = part(0);
  if (done == 1) {
    values = first;
  } else {
    const auto second = part(1), third = part(2);
    values = first + (1 + first) * (second + (1 + second) * third);
  }
  for (; done < layers.size(); ++done) values += part(done) * (1 + values);
  return sum;
}

template <class T>
Triangle<T> on_kept(const Triangle<T>& matrix, const std::vector<Index>& kept) {
  Triangle<T> subset(Index(kept.size()));
  for (Index j = 0; j < subset.size(); ++j) {
    const T* const source = matrix.from_diagonal(kept[j]);
    const Index top = subset.top_of(j);
    T* const target = subset.column(j).data();
    for (Index i = top; i < j; ++i) target[i - top] = subset.from_diagonal(i)[j - i];
    for (Index i = j; i < subset.size(); ++i) target[i - top] = source[kept[i] - kept[j]];
  }
  return subset;
}

template <class T>
Triangle<T> whitened(Triangle<T> matrix, const NullModel& null) {
  if (matrix.size() > null.size()) matrix = on_kept(matrix, null.kept);
  if (null.combines_samples()) {
    const Dense whole = matrix.whole().template cast<double>();
    kernels::Gram::whole(null.whitening.congruence(null.to_units.congruence(whole)))
        .triangle(matrix);
  } else if (!null.whitening.is_identity()) {
    const Eigen::ArrayX<T> scales = null.whitening.diagonal().cast<T>();
    for (Index j = 0; j < matrix.size(); ++j) {
      matrix.column(j).array() *= scales[j] * scales.tail(matrix.size() - matrix.top_of(j));
    }
  }
  return matrix;
}

struct SampledRow {
  Index row;
  double weight;  ///< How many rows it stands for.
};

// With the entries above the diagonal too.
template <class T>
Eigen::MatrixX<T> whole_columns(const Triangle<T>& matrix, const std::vector<SampledRow>& rows) {
  Eigen::MatrixX<T> columns(matrix.size(), Index(rows.size()));
  for (Index i = 0; i < matrix.size(); ++i) {
    const T* const below = matrix.from_diagonal(i);
    for (Index k = 0; k < columns.cols(); ++k) {
      if (rows[k].row > i) columns(i, k) = below[rows[k].row - i];
      if (rows[k].row == i) std::copy_n(below, matrix.size() - i, &columns(i, k));
    }
  }
  return columns;
}

// At even steps along the sorted sizes, so each row has a chance in proportion to its size, and the
// order of the samples does not matter. A row that is larger than a step stands for itself alone.
std::vector<SampledRow> sample_rows(const Vector& sizes, Index count) {
  if (count == 0) return {};
  std::vector<Index> order(sizes.size());
  std::iota(order.begin(), order.end(), Index{0});
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return sizes[a] > sizes[b]; });
  std::vector<SampledRow> rows;
  double left = sizes.sum();
  auto next = order.begin();
  for (; count > 0 && sizes[*next] * double(count) >= left; --count, ++next) {
    rows.push_back({*next, 1});
    left -= sizes[*next];
  }
  const double step = left / double(std::max<Index>(count, 1));
  for (double reached = step / 2; count > 0 && next != order.end(); ++next) {
    reached += sizes[*next];
    if (reached < step) continue;
    rows.push_back({*next, step / sizes[*next]});
    reached -= step;
    --count;
  }
  return rows;
}

template <class T>
class WholeForm final : public QuadraticForm {
 public:
  WholeForm(const NullModel& null, const Grams& layers)
      : QuadraticForm(null),
        matrix_(whitened(sum_of_components(layers, T(null.layer_weight)), null)) {
    const Dense& basis = null.basis;
    const Vector before = diagonal();
    const Dense across = correction(matrix_.times(basis.cast<T>()).template cast<double>(), before);
    for (Index j = 0; j < matrix_.size(); ++j) {
      matrix_.column(j)[j - matrix_.top_of(j)] += T(shift_[j]);
    }
    row_norms_ =
        matrix_
            .subtract(side_by_side(across, basis).cast<T>(), side_by_side(basis, across).cast<T>())
            .template cast<double>();
    diagonal_ = diagonal();
    const double rounding = takes_rounded(null.method, layers[0]->size())
                                ? overall::kRoundedShare * before.lpNorm<1>()
                                : overall::kRoundingShare * before.norm();
    degenerate_ = !(std::sqrt(row_norms_.sum()) > rounding);
  }

  Vector times(linalg::ConstVectorRef vector) const override {
    return matrix_.times(vector.cast<T>()).template cast<double>();
  }

  bool is_costly_to_square() const override { return matrix_.size() >= overall::kManySamples; }

  distributions::PatternSums patterns(linalg::ConstDenseRef directions,
                                      linalg::ConstDenseRef images) const override {
    if (is_costly_to_square()) return estimated_patterns(directions, images);
    distributions::PatternAccumulator sums = accumulator();
    Eigen::MatrixX<T> square(matrix_.size(), matrix_.size());
    linalg::syrk(matrix_.whole(), Op::none, square);
    for (Index j = 0; j < matrix_.size(); ++j) sums.add(j, matrix_.from_diagonal(j), &square(j, j));
    return sums.sums();
  }

  double exact_log_tail(double value) const override {
    // The covariates' directions get the eigenvalue `value`, at which they count for nothing.
    Dense lifted = matrix_.whole().template cast<double>();
    linalg::gemm(null_.basis, Op::none, null_.basis, Op::transpose, lifted, value, 1);
    return distributions::log_ratio_tail(linalg::tridiagonalize(std::move(lifted)), value);
  }

 private:
  Vector diagonal() const {
    return Vector::NullaryExpr(matrix_.size(),
                               [&](Index j) { return double(*matrix_.from_diagonal(j)); });
  }

  // With A = B + diag(shift), and Y = BZ for the directions and the covariates Z, B² = YY' + RR'.
  // The remainder RR' is known on the diagonal. Elsewhere it is computed for a sample of rows.
  distributions::PatternSums estimated_patterns(linalg::ConstDenseRef directions,
                                                linalg::ConstDenseRef images) const {
    const Index size = matrix_.size();
    Dense bulk = -(shift_.asDiagonal() * side_by_side(directions, null_.basis));
    bulk.leftCols(images.cols()) += images;
    const Eigen::ArrayX<T> shift = shift_.cast<T>();
    Triangle<T> square(size);
    for (Index j = 0; j < size; ++j) {
      square.column(j) =
          (shift.tail(size - square.top_of(j)) + shift[j]) * matrix_.column(j).array();
    }
    const Eigen::MatrixX<T> factor = bulk.cast<T>();
    square.subtract(factor, -factor);
    distributions::PatternAccumulator sums = accumulator();
    for (Index j = 0; j < size; ++j) {
      square.column(j)[j - square.top_of(j)] = T(row_norms_[j]);
      sums.add(j, matrix_.from_diagonal(j), square.from_diagonal(j));
    }

    Vector remainder = row_norms_ + shift_.cwiseProduct(shift_ - 2 * diagonal_);
    for (Index k = 0; k < bulk.cols(); ++k) remainder -= bulk.col(k).cwiseAbs2();
    remainder = remainder.cwiseMax(0);
    const double share = std::min(remainder.sum() / row_norms_.sum(), 1.0);
    const Index count = std::min<Index>(std::lround(overall::kRowsPerRemainder * share), size - 1);
    const std::vector<SampledRow> rows = sample_rows(remainder, count);
    const Eigen::MatrixX<T> entries = whole_columns(matrix_, rows);
    const Eigen::MatrixX<T> estimated = whole_columns(square, rows), exact = matrix_.times(entries);
    for (Index k = 0; k < entries.cols(); ++k) {
      sums.correct(rows[k].row, rows[k].weight, entries.col(k).template cast<double>(),
                   estimated.col(k).template cast<double>(), exact.col(k).template cast<double>());
    }
    return sums.sums();
  }

  Triangle<T> matrix_;
};

// Rare variants can give a sample so large an entry that its fourth power would overflow a float.
bool fits_single_precision(const NullModel& null, const Grams& layers) {
  Eigen::ArrayXd diagonal = Eigen::ArrayXd::Ones(layers[0]->size());
  for (const kernels::Gram* layer : layers)
    diagonal *= 1 + null.layer_weight * layer->diagonal().array();
  constexpr double largest = 1e5;
  return diagonal.maxCoeff() < largest;
}

}  // namespace

bool takes_rounded(Method method, Index samples) {
  return method == Method::robust && samples >= overall::kManySamples;
}

std::unique_ptr<QuadraticForm> whole_form(const NullModel& null, const Grams& layers) {
  kernels::require_whole_kernels(null.size(), 2);
  if (takes_rounded(null.method, layers[0]->size()) && fits_single_precision(null, layers)) {
    return std::make_unique<WholeForm<float>>(null, layers);
  }
  return std::make_unique<WholeForm<double>>(null, layers);
}

}  // namespace omicsieve::association
