// Symmetric products, Cholesky factors, solves and inverses. What fits in cache goes to Strips;
// anything larger is halved, with gemm for the part that joins the halves.
#include <algorithm>

#include "linalg/blocks.hpp"
#include "linalg/strips.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::linalg {
namespace {

constexpr Index kInCache = 720;
constexpr Index kSyrkTile = 384;
constexpr Index kSyrkDepth = 256;
constexpr Index kSolveTile = 64;

Index half_of(Index size) { return (size / 2 + 47) / 48 * 48; }

template <class T>
void syrk_in_cache(const ConstBlock<T>& a, Op op, Block<T> c, T alpha, T beta) {
  const auto source = op == Op::none ? strided(a) : strided(a).transposed();
  Index first = 0;
  do {
    const Index depth = std::min(kSyrkDepth, source.cols - first);
    Strips<T> part(source.rows, depth);
    if (depth > 0) part.load(source.block(0, first, source.rows, depth));
    part.gram(strided(c), alpha, first == 0 ? beta : 1, false);
    first += depth;
  } while (first < source.cols);
}

template <class T>
void syrk_tiled(const ConstBlock<T>& a, Op op, Block<T> c, T alpha, T beta) {
  const Index n = c.rows();
  if (n == 0) return;
  if (n <= kSyrkTile || (n <= kInCache && static_cast<double>(a.size() * n) < 4 * kTiledWork)) {
    return syrk_in_cache<T>(a, op, c, alpha, beta);
  }
  const Index tile = even_tile(n, kSyrkTile), tiles = (n + tile - 1) / tile;
  runtime::parallel_for(tiles * tiles, [&](Index task) {
    const Index row = task % tiles * tile, col = task / tiles * tile;
    const Index rows = std::min(tile, n - row), cols = std::min(tile, n - col);
    Block<T> part = c.block(row, col, rows, cols);
    if (row == col) {
      syrk_in_cache<T>(rows_of<T>(a, op, row, rows), op, part, alpha, beta);
    } else if (row > col) {
      gemm(rows_of<T>(a, op, row, rows), op, rows_of<T>(a, op, col, cols), flipped(op), part, alpha,
           beta);
    }
  });
}

template <class T>
void mirror(Block<T> a) {
  constexpr Index band = 8;
  runtime::parallel_columns(band * a.rows(), (a.cols() + band - 1) / band, [&](Index at) {
    const Index first = at * band, last = std::min(first + band, a.cols());
    for (Index row = first + 1; row < last; ++row) {
      for (Index col = first; col < row; ++col) a(col, row) = a(row, col);
    }
    for (Index row = last; row < a.rows(); ++row) {
      for (Index j = 0; j < band; ++j) a(first + j, row) = a(row, first + j);
    }
  });
}

template <class T>
Strips<T> packed_factor(Strided<const T> lower) {
  Strips<T> factor(lower.rows, lower.rows);
  factor.load_lower(lower);
  factor.use_as_factor();
  return factor;
}

/// Every case is b L⁻ᵀ on another view: transposed for the left side, and with the order of the
/// unknowns reversed where the triangle would be an upper one.
template <class T>
void solve_in_cache(const ConstBlock<T>& lower, Side side, Op op, Block<T> b) {
  auto triangle = strided(lower);
  auto unknowns = side == Side::right ? strided(b) : strided(b).transposed();
  if ((side == Side::right) != (op == Op::transpose)) {
    triangle = triangle.transposed().reversed_rows().reversed_cols();
    unknowns = unknowns.reversed_cols();
  }
  const Strips<T> factor = packed_factor(triangle);
  const auto solve_rows = [&](Index first, Index count) {
    Strips<T> strip(std::min(count, Strips<T>::kHeight), unknowns.cols);
    for (Index row = first; row < first + count; row += Strips<T>::kHeight) {
      const Index height = std::min(Strips<T>::kHeight, first + count - row);
      if (height < Strips<T>::kHeight && row > first) strip = Strips<T>(height, unknowns.cols);
      strip.load(unknowns.block(row, 0, height, unknowns.cols));
      factor.solve(strip);
      strip.store(unknowns.block(row, 0, height, unknowns.cols));
    }
  };
  if (static_cast<double>(lower.size() * unknowns.rows) < 2 * kTiledWork) {
    solve_rows(0, unknowns.rows);
  } else {
    runtime::parallel_tiles(unknowns.rows, kSolveTile, solve_rows);
  }
}

template <class T>
void solve_by_halves(const ConstBlock<T>& lower, Side side, Op op, Block<T> b) {
  const Index n = lower.rows();
  if (b.size() == 0) return;
  const bool left = side == Side::left;
  if (left && b.cols() <= 3) {
    const auto triangle = lower.template triangularView<Eigen::Lower>();
    for (Index col = 0; col < b.cols(); ++col) {
      op == Op::none ? triangle.solveInPlace(b.col(col))
                     : triangle.transpose().solveInPlace(b.col(col));
    }
    return;
  }
  if (n <= kInCache) return solve_in_cache<T>(lower, side, op, b);

  const Index half = half_of(n), rest = n - half;
  const ConstBlock<T> joint = lower.bottomLeftCorner(rest, half);
  const ConstBlock<T> triangles[] = {lower.topLeftCorner(half, half),
                                     lower.bottomRightCorner(rest, rest)};
  Block<T> parts[] = {left ? b.block(0, 0, half, b.cols()) : b.block(0, 0, b.rows(), half),
                      left ? b.block(half, 0, rest, b.cols()) : b.block(0, half, b.rows(), rest)};
  const int first = left == (op == Op::none) ? 0 : 1, second = 1 - first;
  solve_by_halves<T>(triangles[first], side, op, parts[first]);
  if (left) {
    gemm(joint, op, parts[first], Op::none, parts[second], -1, 1);
  } else {
    gemm(parts[first], Op::none, joint, op, parts[second], -1, 1);
  }
  solve_by_halves<T>(triangles[second], side, op, parts[second]);
}

/// A large solve is a chain of short parallel loops. Two chains fill each other's gaps.
template <class T>
void solve(const ConstBlock<T>& lower, Side side, Op op, Block<T> b) {
  const Index systems = side == Side::left ? b.cols() : b.rows();
  if (std::min(lower.rows(), systems) <= kInCache) return solve_by_halves<T>(lower, side, op, b);
  runtime::parallel_tiles(systems, half_of(systems + 1), [&](Index first, Index count) {
    solve_by_halves<T>(lower, side, op,
                       side == Side::left ? b.block(0, first, b.rows(), count)
                                          : b.block(first, 0, count, b.cols()));
  });
}

/// A square matrix cut in two both ways.
template <class T>
struct Quarters {
  explicit Quarters(Block<T>& a) : Quarters(a, half_of(a.rows()), a.rows() - half_of(a.rows())) {}
  Quarters(Block<T>& a, Index half, Index rest)
      : first(a.topLeftCorner(half, half)),
        above(a.topRightCorner(half, rest)),
        below(a.bottomLeftCorner(rest, half)),
        second(a.bottomRightCorner(rest, rest)) {}

  Block<T> first, above, below, second;
};

/// Factors a - update update'. The first half is factored while the second is still being updated,
/// so that its serial steps leave no thread idle.
template <class T>
bool factor(Block<T> a, const ConstBlock<T>& update) {
  const bool updates = update.cols() > 0;
  if (a.rows() <= kInCache) {
    if (updates) syrk_tiled<T>(update, Op::none, a, -1, 1);
    Strips<T> packed(a.rows(), a.rows());
    packed.load_lower(strided(a));
    if (!packed.factor()) return false;
    packed.store_lower(strided(a));
    return true;
  }
  Quarters<T> parts(a);
  const ConstBlock<T> top = update.topRows(parts.first.rows());
  const ConstBlock<T> bottom = update.bottomRows(parts.second.rows());
  bool definite = false;
  const auto update_rest = [&] {
    runtime::parallel_columns(parts.above.rows(), parts.above.cols(),
                              [&](Index col) { parts.above.col(col).setZero(); });
    if (!updates) return;
    gemm(bottom, Op::none, top, Op::transpose, parts.below, -1, 1);
    syrk_tiled<T>(bottom, Op::none, parts.second, -1, 1);
  };
  runtime::parallel_jobs({[&] { definite = factor<T>(parts.first, top); }, update_rest});
  if (!definite) return false;
  solve<T>(parts.first, Side::right, Op::transpose, parts.below);
  return factor<T>(parts.second, parts.below);
}

/// With L = [A 0; B C] and W = BA⁻¹, the inverse of LL' has the lower half
/// [(AA')⁻¹ + (C⁻¹W)'(C⁻¹W); -(CC')⁻¹W, (CC')⁻¹].
template <class T>
void invert_product(Block<T> lower) {
  if (lower.rows() <= kInCache) {
    const ConstBlock<T> triangle = lower;
    return packed_factor(strided(triangle)).inverse_transpose().gram(strided(lower), 1, 0, true);
  }
  Quarters<T> parts(lower);
  runtime::parallel_columns(parts.below.rows(), parts.below.cols(),
                            [&](Index col) { parts.below.col(col) *= -1; });
  solve<T>(parts.first, Side::right, Op::none, parts.below);
  runtime::parallel_jobs({[&] { invert_product<T>(parts.first); },
                          [&] { solve<T>(parts.second, Side::left, Op::none, parts.below); }});
  syrk_tiled<T>(parts.below, Op::transpose, parts.first, 1, 1);
  solve<T>(parts.second, Side::left, Op::transpose, parts.below);
  invert_product<T>(parts.second);
}

}  // namespace

void syrk(ConstDenseRef a, Op op, DenseRef c, double alpha, double beta) {
  syrk_tiled<double>(a, op, c, alpha, beta);
}
void syrk(ConstDenseFRef a, Op op, DenseFRef c, float alpha, float beta) {
  syrk_tiled<float>(a, op, c, alpha, beta);
}

Dense gram(ConstDenseRef a, Op op) {
  const Index n = op == Op::none ? a.rows() : a.cols();
  Dense c(n, n);
  syrk(a, op, c);
  mirror_lower(c);
  return c;
}

void mirror_lower(DenseRef a) { mirror<double>(a); }
void mirror_lower(DenseFRef a) { mirror<float>(a); }

bool cholesky(DenseRef a) { return factor<double>(a, a.leftCols(0)); }

double log_determinant(ConstDenseRef lower) { return 2 * lower.diagonal().array().log().sum(); }

void solve_triangular(ConstDenseRef lower, Side side, Op op, DenseRef b) {
  solve<double>(lower, side, op, b);
}

void solve_cholesky(ConstDenseRef lower, DenseRef b) {
  solve_triangular(lower, Side::left, Op::none, b);
  solve_triangular(lower, Side::left, Op::transpose, b);
}

void invert_cholesky(DenseRef lower) {
  invert_product<double>(lower);
  mirror_lower(lower);
}

template <class T>
std::optional<double> invert_definite(Block<T> a) {
  if (a.rows() > kInCache) {
    if (!factor<T>(a, a.leftCols(0))) return std::nullopt;
    const Vector roots = a.diagonal().template cast<double>();
    invert_product<T>(a);
    return 2 * roots.array().log().sum();
  }
  Strips<T> packed(a.rows(), a.rows());
  packed.load_lower(strided(a));
  if (!packed.factor()) return std::nullopt;
  packed.inverse_transpose().gram(strided(a), 1, 0, true);
  return packed.log_determinant();
}
template std::optional<double> invert_definite<double>(DenseRef);
template std::optional<double> invert_definite<float>(DenseFRef);

}  // namespace omicsieve::linalg
