#include <algorithm>

#include "core/dense.hpp"
#include "core/parallel.hpp"

namespace omicsieve::core {
namespace {

/// Products below this many multiply-adds take about a millisecond and stay in one piece.
constexpr double kTiledWork = 5e7;
constexpr Index kTile = 384;

template <class Matrix>
using Input = const Eigen::Ref<const Matrix>&;

/// Rows [first, first + count) of op(a), still to be taken with op.
template <class Matrix>
Eigen::Ref<const Matrix> rows_of(Input<Matrix> a, Op op, Index first, Index count) {
  return op == Op::none ? a.block(first, 0, count, a.cols()) : a.block(0, first, a.rows(), count);
}

Op flipped(Op op) { return op == Op::none ? Op::transpose : Op::none; }

template <class Matrix, class Scalar>
void multiply(Input<Matrix> a, Op op_a, Input<Matrix> b, Op op_b, Eigen::Ref<Matrix> c,
              Scalar alpha, Scalar beta) {
  if (beta == 0) {
    c.setZero();
  } else if (beta != 1) {
    c *= beta;
  }
  if (op_a == Op::none && op_b == Op::none) {
    c.noalias() += alpha * a * b;
  } else if (op_a == Op::none) {
    c.noalias() += alpha * a * b.transpose();
  } else if (op_b == Op::none) {
    c.noalias() += alpha * a.transpose() * b;
  } else {
    c.noalias() += alpha * a.transpose() * b.transpose();
  }
}

template <class Matrix, class Scalar>
void multiply_tiled(Input<Matrix> a, Op op_a, Input<Matrix> b, Op op_b, Eigen::Ref<Matrix> c,
                    Scalar alpha, Scalar beta) {
  if (static_cast<double>(a.size()) * static_cast<double>(c.cols()) < kTiledWork) {
    return multiply<Matrix>(a, op_a, b, op_b, c, alpha, beta);
  }
  const Index row_tiles = (c.rows() + kTile - 1) / kTile,
              col_tiles = (c.cols() + kTile - 1) / kTile;
  parallel_for(row_tiles * col_tiles, [&](Index task) {
    const Index row = task % row_tiles * kTile, col = task / row_tiles * kTile;
    const Index rows = std::min(kTile, c.rows() - row), cols = std::min(kTile, c.cols() - col);
    multiply<Matrix>(rows_of<Matrix>(a, op_a, row, rows), op_a,
                     rows_of<Matrix>(b, flipped(op_b), col, cols), op_b,
                     c.block(row, col, rows, cols), alpha, beta);
  });
}

}  // namespace

void gemm(ConstDenseRef a, Op op_a, ConstDenseRef b, Op op_b, DenseRef c, double alpha,
          double beta) {
  multiply_tiled<Dense>(a, op_a, b, op_b, c, alpha, beta);
}

void gemm(ConstDenseFRef a, Op op_a, ConstDenseFRef b, Op op_b, DenseFRef c, float alpha,
          float beta) {
  multiply_tiled<DenseF>(a, op_a, b, op_b, c, alpha, beta);
}

Dense product(ConstDenseRef a, Op op_a, ConstDenseRef b, Op op_b) {
  Dense c(op_a == Op::none ? a.rows() : a.cols(), op_b == Op::none ? b.cols() : b.rows());
  gemm(a, op_a, b, op_b, c);
  return c;
}

void syrk(ConstDenseRef a, Op op, DenseRef c, double alpha, double beta) {
  const Index n = c.rows();
  if (n <= 48) return gemm(a, op, a, flipped(op), c, alpha, beta);
  const Index half = (n / 2 + 23) / 24 * 24, rest = n - half;
  const auto top = rows_of<Dense>(a, op, 0, half), bottom = rows_of<Dense>(a, op, half, rest);
  syrk(top, op, c.topLeftCorner(half, half), alpha, beta);
  gemm(bottom, op, top, flipped(op), c.bottomLeftCorner(rest, half), alpha, beta);
  syrk(bottom, op, c.bottomRightCorner(rest, rest), alpha, beta);
}

Dense gram(ConstDenseRef a, Op op) {
  const Index n = op == Op::none ? a.rows() : a.cols();
  Dense c(n, n);
  syrk(a, op, c);
  mirror_lower(c);
  return c;
}

void mirror_lower(DenseRef a) {
  constexpr Index band = 16;
  for (Index first = 0; first < a.cols(); first += band) {
    for (Index row = first + 1; row < a.rows(); ++row) {
      const Index last = std::min(first + band, row);
      for (Index col = first; col < last; ++col) a(col, row) = a(row, col);
    }
  }
}

Dense orthonormal_basis(ConstDenseRef a, double tolerance) {
  Dense basis(a.rows(), std::min(a.rows(), a.cols()));
  Index rank = 0;
  for (Index col = 0; col < a.cols() && rank < basis.cols(); ++col) {
    checkpoint();
    Vector column = a.col(col);
    const double length = column.norm();
    // Gram-Schmidt twice is orthogonal to rounding.
    for (int pass = 0; pass < 2 && rank > 0; ++pass) {
      const Vector overlap = basis.leftCols(rank).transpose() * column;
      column.noalias() -= basis.leftCols(rank) * overlap;
    }
    if (column.norm() > tolerance * length) basis.col(rank++) = column.normalized();
  }
  return basis.leftCols(rank);
}

void project_out(ConstDenseRef basis, DenseRef a) {
  gemm(basis, Op::none, product(basis, Op::transpose, a, Op::none), Op::none, a, -1, 1);
}

}  // namespace omicsieve::core
