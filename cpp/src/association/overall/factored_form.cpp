// The overall statistic's matrix for many samples and kernels of low rank: no n by n matrix is
// held.
#include <algorithm>
#include <cmath>

#include "association/overall/constants.hpp"
#include "association/overall/quadratic_form.hpp"
#include "distributions/low_rank.hpp"
#include "linalg/columns.hpp"
#include "linalg/dense.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"

namespace omicsieve::association {

using kernels::Gram;
using linalg::Dense;
using linalg::Op;
using linalg::side_by_side;
using linalg::Vector;

namespace {

/// A = left right' + diag(shift). M's factor makes up the first columns of both.
class FactoredForm final : public QuadraticForm {
 public:
  FactoredForm(const NullModel& null, const Dense& factor) : QuadraticForm(null) {
    const Dense& basis = null.basis;
    const Vector diagonal = factor.rowwise().squaredNorm();
    const Dense inner = linalg::product(factor, Op::transpose, basis, Op::none);
    const Dense across = correction(linalg::product(factor, Op::none, inner, Op::none), diagonal);
    left_ = side_by_side(factor, side_by_side(across, basis));
    right_ = side_by_side(factor, -side_by_side(basis, across));
    times_right_ = shift_.asDiagonal() * right_;
    linalg::gemm(left_, Op::none, linalg::product(right_, Op::transpose, right_, Op::none),
                 Op::none, times_right_, 1, 1);
    diagonal_ = left_.cwiseProduct(right_).rowwise().sum() + shift_;
    row_norms_ = left_.cwiseProduct(times_right_).rowwise().sum() + shift_.cwiseProduct(diagonal_);

    // Those norms round too coarsely to show whether anything is left, and a random vector does
    // not.
    Vector probe(null.units());
    runtime::RandomStream(0, 0).fill_normal(probe.data(), probe.size());
    degenerate_ = !(times(probe).norm() > overall::kRoundingShare * diagonal.norm());
  }

  Vector times(linalg::ConstVectorRef vector) const override {
    return left_ * (right_.transpose() * vector).eval() + shift_.cwiseProduct(vector);
  }

  distributions::PatternSums patterns(linalg::ConstDenseRef, linalg::ConstDenseRef) const override {
    const Index size = null_.units();
    distributions::PatternAccumulator sums = accumulator();
    // Only a strip of A and of A² is ever held.
    constexpr Index strip = 96;
    for (Index first = 0; first < size; first += strip) {
      runtime::checkpoint();
      const Index count = std::min(strip, size - first), below = size - first;
      Dense columns = linalg::product(left_.bottomRows(below), Op::none,
                                      right_.middleRows(first, count), Op::transpose);
      columns.diagonal() += shift_.segment(first, count);
      Dense square = shift_.tail(below).asDiagonal() * columns;
      linalg::gemm(left_.bottomRows(below), Op::none, times_right_.middleRows(first, count),
                   Op::transpose, square, 1, 1);
      for (Index j = 0; j < count; ++j) sums.add(first + j, &columns(j, j), &square(j, j));
    }
    return sums.sums();
  }

  double exact_log_tail(double value) const override {
    const auto factor = left_.leftCols(left_.cols() - 2 * null_.basis.cols());
    return distributions::log_ratio_tail(
        distributions::low_rank_spectrum(factor, shift_, null_.basis), value);
  }

 private:
  Dense left_, right_;
  Dense times_right_;  ///< A right. With D = diag(shift), A² = DA + left (A right)'.
};

}  // namespace

std::unique_ptr<QuadraticForm> factored_form(const NullModel& null, const Grams& layers) {
  Index width = 0;
  for (const Gram* layer : layers) {
    if (!layer->is_factored()) return nullptr;
    width += layer->values().cols();
  }
  const Index widest = kernels::useful_rank(null.size());
  Dense factor(null.size(), 0);
  for (const Gram* layer : layers) {
    if (width > widest) return nullptr;
    const Dense kept =
        layer->size() > null.size() ? layer->subset(null.kept).values() : layer->values();
    const Gram scaled = Gram::factored(std::sqrt(null.layer_weight) * kept);
    if (factor.cols() > 0) {
      const Gram products = hadamard(Gram::factored(factor), scaled);
      width += products.values().cols();
      if (!products.is_factored() || width > widest) return nullptr;
      linalg::append_columns(factor, products.values());
    }
    linalg::append_columns(factor, scaled.values());
  }
  return std::make_unique<FactoredForm>(null, null.whiten(factor));
}

}  // namespace omicsieve::association
