// What the dense routines share to cut a matrix of either precision into blocks.
#pragma once

#include <optional>

#include "linalg/dense.hpp"

namespace omicsieve::linalg {

template <class T>
using Block = Eigen::Ref<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>>;
template <class T>
using ConstBlock = Eigen::Ref<const Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>>;

/// Work below this many multiply-adds takes about a millisecond and stays in one piece.
constexpr double kTiledWork = 5e7;

inline Op flipped(Op op) { return op == Op::none ? Op::transpose : Op::none; }

/// Rows [first, first + count) of op(a), still to be taken with op.
template <class T>
ConstBlock<T> rows_of(const ConstBlock<T>& a, Op op, Index first, Index count) {
  return op == Op::none ? a.block(first, 0, count, a.cols()) : a.block(0, first, a.rows(), count);
}

/// A tile length of at most `limit` that cuts `size` into equal parts, in whole SIMD panels.
inline Index even_tile(Index size, Index limit) {
  const Index parts = (size + limit - 1) / limit;
  return ((size + parts - 1) / parts + 47) / 48 * 48;
}

void solve_triangular(ConstDenseFRef lower, Side side, Op op, DenseFRef b);

/// Replaces the lower triangle by that of the inverse, and returns the log determinant; or nothing
/// if the matrix is not positive definite.
template <class T>
std::optional<double> invert_definite(Block<T> a);

}  // namespace omicsieve::linalg
