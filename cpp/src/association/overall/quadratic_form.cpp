#include "association/overall/quadratic_form.hpp"

#include "linalg/dense.hpp"

namespace omicsieve::association {

using linalg::Dense;
using linalg::Op;
using linalg::Vector;

namespace {

// The trace of P diag(σ²).
double variances_left(const NullModel& null) {
  return (null.deviations.array().square() * (1 - null.basis.rowwise().squaredNorm().array()))
      .sum();
}

}  // namespace

std::unique_ptr<QuadraticForm> QuadraticForm::of(const NullModel& null, const Grams& layers) {
  std::unique_ptr<QuadraticForm> form = factored_form(null, layers);
  return form ? std::move(form) : whole_form(null, layers);
}

Dense QuadraticForm::correction(Dense times_basis, const Vector& diagonal) {
  const Dense& basis = null_.basis;
  shift_ = Vector::Zero(null_.units());
  Dense inner = linalg::product(basis, Op::transpose, times_basis, Op::none);
  if (!null_.uses_diagonal) {
    const auto add_to_shift = [&](const Vector& change) {
      shift_ += change;
      times_basis += change.asDiagonal() * basis;
      inner = linalg::product(basis, Op::transpose, times_basis, Op::none);
    };
    // The part that all samples' self-similarities share goes first, and whole. Taken off with
    // the rest, after the projection, some of it would stay and move with the scores' length.
    add_to_shift(-(diagonal.sum() - inner.trace()) / variances_left(null_) *
                 null_.deviations.cwiseAbs2());
    const Dense lost = 2 * times_basis - linalg::product(basis, Op::none, inner, Op::none);
    add_to_shift(lost.cwiseProduct(basis).rowwise().sum() - diagonal - shift_);
  }
  mean_ = ((diagonal + shift_).sum() - inner.trace()) / static_cast<double>(null_.freedom());
  shift_.array() -= mean_;
  inner.diagonal().array() += mean_;
  linalg::gemm(basis, Op::none, inner, Op::none, times_basis, -0.5, 1);
  return times_basis;
}

distributions::PatternAccumulator QuadraticForm::accumulator() const {
  return {diagonal_, times(diagonal_), row_norms_};
}

Dense score_matrix(const NullModel& null, linalg::ConstVectorRef scores) {
  const Dense& basis = null.basis;
  const double share = 1 / static_cast<double>(null.freedom());
  Dense matrix = scores * scores.transpose();
  linalg::gemm(basis, Op::none, basis, Op::transpose, matrix, share, 1);
  matrix.diagonal().array() -= share;
  if (!null.uses_diagonal) {
    Dense own = matrix.diagonal().asDiagonal();
    linalg::project_out(basis, own);
    own.transposeInPlace();
    linalg::project_out(basis, own);
    matrix -= own;
    const double shared = matrix.diagonal().dot(null.deviations.cwiseAbs2()) / variances_left(null);
    linalg::gemm(basis, Op::none, basis, Op::transpose, matrix, shared, 1);
    matrix.diagonal().array() -= shared;
  }
  if (null.to_units.is_identity() && null.whitening.is_identity()) return matrix;
  return null.on_samples(Dense(null.on_samples(matrix).transpose()));
}

}  // namespace omicsieve::association
