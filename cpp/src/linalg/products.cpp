// The only file that instantiates Eigen's matrix products and triangular solves.

// Its general product was as fast as its special AVX-512 one, and compiles several times faster.
#define EIGEN_USE_AVX512_GEMM_KERNELS 0
#define EIGEN_USE_AVX512_TRSM_KERNELS 0

#include <algorithm>

#include "linalg/blocks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::linalg {
namespace {

constexpr Index kTile = 576;
constexpr Index kSyrkTile = 384;
constexpr Index kSolveTile = 288;

// Up to this many columns, inner products are quicker than packing them for a general product.
constexpr Index kFewColumns = 16;

template <class T>
void multiply(const ConstBlock<T>& a, Op op_a, const ConstBlock<T>& b, Op op_b, Block<T> c, T alpha,
              T beta) {
  if (beta == 0) {
    c.setZero();
  } else if (beta != 1) {
    c *= beta;
  }
  if (op_a == Op::none && op_b == Op::none) {
    c.noalias() += alpha * a * b;
  } else if (op_a == Op::none) {
    c.noalias() += alpha * a * b.transpose();
  } else if (op_b == Op::none && std::max(c.rows(), c.cols()) <= kFewColumns) {
    for (Index j = 0; j < c.cols(); ++j) c.col(j).noalias() += alpha * a.transpose() * b.col(j);
  } else if (op_b == Op::none) {
    c.noalias() += alpha * a.transpose() * b;
  } else {
    c.noalias() += alpha * a.transpose() * b.transpose();
  }
}

template <class T>
void multiply_tiled(const ConstBlock<T>& a, Op op_a, const ConstBlock<T>& b, Op op_b, Block<T> c,
                    T alpha, T beta) {
  if (static_cast<double>(a.size()) * static_cast<double>(c.cols()) < kTiledWork) {
    return multiply<T>(a, op_a, b, op_b, c, alpha, beta);
  }
  const Index height = even_tile(c.rows(), kTile), row_tiles = (c.rows() + height - 1) / height;
  Index col_tiles = (c.cols() + kTile - 1) / kTile;
  // A few tiles are shared out evenly only if their number is even.
  if (row_tiles * col_tiles % 2 == 1 && c.size() > kTile * kTile) ++col_tiles;
  const Index width = even_tile(c.cols(), (c.cols() + col_tiles - 1) / col_tiles);
  runtime::parallel_for(row_tiles * ((c.cols() + width - 1) / width), [&](Index task) {
    const Index row = task % row_tiles * height, col = task / row_tiles * width;
    const Index rows = std::min(height, c.rows() - row), cols = std::min(width, c.cols() - col);
    multiply<T>(rows_of<T>(a, op_a, row, rows), op_a, rows_of<T>(b, flipped(op_b), col, cols), op_b,
                c.block(row, col, rows, cols), alpha, beta);
  });
}

template <class T>
void update_lower(const ConstBlock<T>& a, Op op, Block<T> c, T alpha, T beta) {
  for (Index j = 0; beta != 1 && j < c.cols(); ++j) {
    for (Index i = j; i < c.rows(); ++i) c(i, j) = beta == 0 ? 0 : beta * c(i, j);
  }
  if (a.size() == 0) return;
  if (op == Op::transpose && c.cols() <= kFewColumns) {
    for (Index j = 0, rest = c.cols(); rest > 0; ++j, --rest) {
      c.col(j).tail(rest).noalias() += alpha * a.rightCols(rest).transpose() * a.col(j);
    }
    return;
  }
  auto lower = c.template selfadjointView<Eigen::Lower>();
  op == Op::none ? lower.rankUpdate(a, alpha) : lower.rankUpdate(a.transpose(), alpha);
}

template <class T>
void update_lower_tiled(const ConstBlock<T>& a, Op op, Block<T> c, T alpha, T beta) {
  const Index n = c.rows();
  if (n <= kSyrkTile / 2 || static_cast<double>(a.size() * n) < 4 * kTiledWork) {
    return update_lower<T>(a, op, c, alpha, beta);
  }
  const Index tile = even_tile(n, std::min(kSyrkTile, (n + 1) / 2)), tiles = (n + tile - 1) / tile;
  runtime::parallel_for(tiles * tiles, [&](Index task) {
    const Index row = task % tiles * tile, col = task / tiles * tile;
    const Index rows = std::min(tile, n - row), cols = std::min(tile, n - col);
    const Block<T> part = c.block(row, col, rows, cols);
    if (row == col) {
      update_lower<T>(rows_of<T>(a, op, row, rows), op, part, alpha, beta);
    } else if (row > col) {
      multiply_tiled<T>(rows_of<T>(a, op, row, rows), op, rows_of<T>(a, op, col, cols), flipped(op),
                        part, alpha, beta);
    }
  });
}

template <class T>
void substitute(const ConstBlock<T>& lower, Side side, Op op, Block<T> b) {
  const auto triangle = lower.template triangularView<Eigen::Lower>();
  if (side == Side::right) {
    op == Op::none ? triangle.template solveInPlace<Eigen::OnTheRight>(b)
                   : triangle.transpose().template solveInPlace<Eigen::OnTheRight>(b);
  } else if (b.cols() > 3) {
    op == Op::none ? triangle.solveInPlace(b) : triangle.transpose().solveInPlace(b);
  } else {
    for (Index col = 0; col < b.cols(); ++col) {
      op == Op::none ? triangle.solveInPlace(b.col(col))
                     : triangle.transpose().solveInPlace(b.col(col));
    }
  }
}

template <class T>
void solve_tiled(const ConstBlock<T>& lower, Side side, Op op, Block<T> b) {
  const Index systems = side == Side::left ? b.cols() : b.rows();
  if (b.size() == 0) return;
  if (static_cast<double>(lower.size() * systems) < 2 * kTiledWork) {
    return substitute<T>(lower, side, op, b);
  }
  const Index tiles = (systems + 2 * kSolveTile - 1) / (2 * kSolveTile) * 2;
  runtime::parallel_tiles(systems, even_tile(systems, systems / tiles + 1),
                          [&](Index first, Index count) {
                            substitute<T>(lower, side, op,
                                          side == Side::left ? b.block(0, first, b.rows(), count)
                                                             : b.block(first, 0, count, b.cols()));
                          });
}

}  // namespace

void gemm(ConstDenseRef a, Op op_a, ConstDenseRef b, Op op_b, DenseRef c, double alpha,
          double beta) {
  multiply_tiled<double>(a, op_a, b, op_b, c, alpha, beta);
}

void gemm(ConstDenseFRef a, Op op_a, ConstDenseFRef b, Op op_b, DenseFRef c, float alpha,
          float beta) {
  multiply_tiled<float>(a, op_a, b, op_b, c, alpha, beta);
}

void syrk(ConstDenseRef a, Op op, DenseRef c, double alpha, double beta) {
  update_lower_tiled<double>(a, op, c, alpha, beta);
}

void syrk(ConstDenseFRef a, Op op, DenseFRef c, float alpha, float beta) {
  update_lower_tiled<float>(a, op, c, alpha, beta);
}

void solve_triangular(ConstDenseRef lower, Side side, Op op, DenseRef b) {
  solve_tiled<double>(lower, side, op, b);
}

void solve_triangular(ConstDenseFRef lower, Side side, Op op, DenseFRef b) {
  solve_tiled<float>(lower, side, op, b);
}

Dense product(ConstDenseRef a, Op op_a, ConstDenseRef b, Op op_b) {
  Dense c(op_a == Op::none ? a.rows() : a.cols(), op_b == Op::none ? b.cols() : b.rows());
  gemm(a, op_a, b, op_b, c);
  return c;
}

}  // namespace omicsieve::linalg
