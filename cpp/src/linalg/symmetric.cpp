// Cholesky factors and inverses. What fits in cache goes to Strips; anything larger is halved, with
// products and solves for the part that joins the halves.
#include <algorithm>

#include "linalg/blocks.hpp"
#include "linalg/strips.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::linalg {
namespace {

constexpr Index kInCache = 720;

Index half_of(Index size) { return (size / 2 + 47) / 48 * 48; }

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
    if (updates) syrk(update, Op::none, a, -1, 1);
    Strips<T> packed(a);
    if (!packed.factor()) return false;
    packed.store_factor(a);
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
    syrk(bottom, Op::none, parts.second, -1, 1);
  };
  runtime::parallel_jobs({[&] { definite = factor<T>(parts.first, top); }, update_rest});
  if (!definite) return false;
  solve_triangular(parts.first, Side::right, Op::transpose, parts.below);
  return factor<T>(parts.second, parts.below);
}

/// With L = [A 0; B C] and W = BA⁻¹, the inverse of LL' has the lower half
/// [(AA')⁻¹ + (C⁻¹W)'(C⁻¹W); -(CC')⁻¹W, (CC')⁻¹].
template <class T>
void invert_product(Block<T> lower) {
  if (lower.rows() <= kInCache) {
    Strips<T> packed(lower);
    packed.use_as_factor();
    return packed.store_inverse(lower);
  }
  Quarters<T> parts(lower);
  runtime::parallel_columns(parts.below.rows(), parts.below.cols(),
                            [&](Index col) { parts.below.col(col) *= -1; });
  solve_triangular(parts.first, Side::right, Op::none, parts.below);
  runtime::parallel_jobs(
      {[&] { invert_product<T>(parts.first); },
       [&] { solve_triangular(parts.second, Side::left, Op::none, parts.below); }});
  syrk(parts.below, Op::transpose, parts.first, 1, 1);
  solve_triangular(parts.second, Side::left, Op::transpose, parts.below);
  invert_product<T>(parts.second);
}

}  // namespace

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
  Strips<T> packed(a);
  if (!packed.factor()) return std::nullopt;
  packed.store_inverse(a);
  return packed.log_determinant();
}
template std::optional<double> invert_definite<double>(DenseRef);
template std::optional<double> invert_definite<float>(DenseFRef);

}  // namespace omicsieve::linalg
