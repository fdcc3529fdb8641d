#include <Eigen/Cholesky>

#include "core/dense.hpp"

namespace omicsieve::core {

bool cholesky(DenseRef a) {
  const bool ok = Eigen::LLT<DenseRef>(a).info() == Eigen::Success && a.diagonal().allFinite();
  a.triangularView<Eigen::StrictlyUpper>().setZero();
  return ok;
}

double log_determinant(ConstDenseRef lower) { return 2 * lower.diagonal().array().log().sum(); }

void solve_triangular(ConstDenseRef lower, Side side, Op op, DenseRef b) {
  const auto l = lower.triangularView<Eigen::Lower>();
  if (side == Side::left) {
    op == Op::none ? l.solveInPlace(b) : l.transpose().solveInPlace(b);
  } else {
    Dense t = b.transpose();
    solve_triangular(lower, Side::left, op == Op::none ? Op::transpose : Op::none, t);
    b = t.transpose();
  }
}

void solve_cholesky(ConstDenseRef lower, DenseRef b) {
  solve_triangular(lower, Side::left, Op::none, b);
  solve_triangular(lower, Side::left, Op::transpose, b);
}

void invert_triangular(DenseRef lower) {
  Dense inverse = Dense::Identity(lower.rows(), lower.cols());
  solve_triangular(lower, Side::left, Op::none, inverse);
  lower = inverse;
}

void invert_cholesky(DenseRef lower) {
  invert_triangular(lower);
  lower = gram(lower, Op::transpose);
}

}  // namespace omicsieve::core
