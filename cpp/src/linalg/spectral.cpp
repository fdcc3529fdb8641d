#include "linalg/spectral.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "linalg/dense.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"

namespace omicsieve::linalg {
namespace {

constexpr Index kPanel = 4;
constexpr Index kPadding = 8;

/// Householder's reduction Q'AQ = T. Step k reflects along column k of `reflectors`, whose squared
/// length is 2, or 0 for a step with nothing to do.
struct Reduction {
  Tridiagonal tridiagonal;
  Dense reflectors;
};

/// One pass over the trailing lower triangle, from row and column `first`, that both finishes the
/// last step, A -= vw' + wv', and starts the next, product = Au. The reduction is bound by memory,
/// so the single pass nearly halves it. It works on whole panels from a multiple of kPadding: all
/// four vectors are zero outside the trailing part, and diagonal tiles hold both triangles.
[[gnu::flatten]] void update_and_multiply(Dense& a, Index first, const double* v, const double* w,
                                          const double* u, double* product) {
  const Index size = a.rows();
  for (Index col = first - first % kPanel; col < size; col += kPanel) {
    const Index tile = col - col % kPadding;
    using Lanes = Eigen::Array<double, kPadding, 1>;
    Lanes dots[kPanel] = {Lanes::Zero(), Lanes::Zero(), Lanes::Zero(), Lanes::Zero()};
    double* const panel = &a(0, col);
    const Eigen::Array4d v_col(v + col), w_col(w + col), u_col(u + col);
    for (Index row = tile; row < size; row += kPadding) {
      const Lanes v_row(v + row), w_row(w + row), u_row(u + row);
      Lanes sum(product + row);
#pragma GCC unroll 4
      for (Index j = 0; j < kPanel; ++j) {
        const Lanes entries = Lanes(panel + j * size + row) - v_row * w_col[j] - w_row * v_col[j];
        Lanes::Map(panel + j * size + row) = entries;
        dots[j] += entries * u_row;
        sum += entries * u_col[j];
      }
      if (row > tile) Lanes::Map(product + row) = sum;
    }
    for (Index j = 0; j < kPanel; ++j) product[col + j] += dots[j].sum();
  }
}

Reduction reduce(Dense symmetric) {
  const Index n = symmetric.rows(), size = (n + kPadding - 1) / kPadding * kPadding;
  if (n == 0) return {};
  Dense a = Dense::Zero(size, size);
  for (Index col = 0; col < n; ++col)
    a.col(col).segment(col, n - col) = symmetric.col(col).tail(n - col);
  for (Index tile = 0; tile < size; tile += kPadding) {
    mirror_lower(a.block(tile, tile, kPadding, kPadding));
  }
  // At unit scale no square overflows.
  const double scale = std::max(a.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
  a *= 1 / scale;

  Reduction result{{Vector(n), Vector(n - 1)}, std::move(symmetric)};
  Vector v = Vector::Zero(size), w = v, u = v, product = v;
  for (Index k = 0; k < n; ++k) {
    if (n - k > 256) runtime::checkpoint();
    const Index rest = size - k - 1;
    result.tridiagonal.diagonal[k] = (a(k, k) - 2 * v[k] * w[k]) * scale;
    if (k + 1 == n) break;
    u.head(k + 1).setZero();
    u.tail(rest) = a.col(k).tail(rest) - v.tail(rest) * w[k] - w.tail(rest) * v[k];
    const double length = u.norm(), pivot = std::copysign(length, -u[k + 1]);
    result.tridiagonal.off_diagonal[k] = pivot * scale;
    u[k + 1] -= pivot;
    u *= length > 1e-140 ? 1 / std::sqrt(length * std::abs(u[k + 1])) : 0;
    result.reflectors.col(k) = u.head(n);

    v[k] = w[k] = 0;
    product.setZero();
    update_and_multiply(a, k + 1, v.data(), w.data(), u.data(), product.data());
    product.head(k + 1).setZero();
    w = product - 0.5 * u.dot(product) * u;
    v.swap(u);
  }
  return result;
}

double norm_of(const Tridiagonal& t) {
  return std::max({t.diagonal.lpNorm<Eigen::Infinity>(), t.off_diagonal.lpNorm<Eigen::Infinity>(),
                   std::numeric_limits<double>::min()});
}

/// Eigen's test of convergence assumes entries of about unit size.
Eigensystem diagonalize(const Tridiagonal& t, int options) {
  if (t.diagonal.size() == 0) return {};
  const double scale = norm_of(t);
  Eigen::SelfAdjointEigenSolver<Dense> solver;
  solver.computeFromTridiagonal(t.diagonal / scale, t.off_diagonal / scale, options);
  if (solver.info() != Eigen::Success) throw std::runtime_error("eigenvalues did not converge");
  return {solver.eigenvalues() * scale,
          options == Eigen::ComputeEigenvectors ? solver.eigenvectors() : Dense()};
}

/// x = (T - shift I)⁻¹x by elimination with row exchanges, at unit scale. A vanishing pivot is
/// nudged, since the shift is an eigenvalue.
void solve_shifted(const Tridiagonal& t, double shift, VectorRef x) {
  const Index n = x.size();
  const double scale = norm_of(t);
  Eigen::Matrix<double, 4, Eigen::Dynamic> rows(4, n);  // Three entries of U, and the right side.
  const auto off = [&](Index i) { return i + 1 < n ? t.off_diagonal[i] / scale : 0; };
  Eigen::Vector4d row((t.diagonal[0] - shift) / scale, off(0), 0, x[0]);
  for (Index i = 0; i < n; ++i) {
    Eigen::Vector4d next = Eigen::Vector4d::Zero();
    if (i + 1 < n) next << off(i), (t.diagonal[i + 1] - shift) / scale, off(i + 1), x[i + 1];
    if (std::abs(next[0]) > std::abs(row[0])) row.swap(next);
    row[0] = std::copysign(std::max(std::abs(row[0]), 1e-16), row[0]);
    rows.col(i) = row;
    next -= next[0] / row[0] * row;
    row << next[1], next[2], 0, next[3];
  }
  double after = 0, second_after = 0;
  for (Index i = n - 1; i >= 0; --i) {
    x[i] = (rows(3, i) - rows(1, i) * after - rows(2, i) * second_after) / rows(0, i);
    second_after = std::exchange(after, x[i]);
  }
}

/// Inverse iteration costs O(n) a step where the full solver costs O(n³). Orthogonalizing against
/// the vectors already found separates equal eigenvalues.
Eigensystem leading_by_inverse_iteration(const Tridiagonal& t, const Vector& values) {
  const Index n = t.diagonal.size(), count = values.size();
  Eigensystem result{values, Dense(n, count)};
  runtime::RandomStream(0, 0).fill_normal(result.vectors.data(), result.vectors.size());
  for (Index j = count - 1; j >= 0; --j) {
    runtime::checkpoint();
    // Just outside rounding, the shift amplifies all vectors of a repeated value alike.
    const double shift = result.values[j] + 1e-13 * norm_of(t);
    for (int step = 0; step < 3; ++step) {
      solve_shifted(t, shift, result.vectors.col(j));
      project_out(result.vectors.rightCols(count - 1 - j), result.vectors.col(j));
      result.vectors.col(j).normalize();
    }
  }
  return result;
}

/// `values` holds all the eigenvalues, and is read only if under half of the vectors are wanted.
Eigensystem leading_vectors(const Reduction& reduction, Index count, const Vector& values) {
  const Index n = reduction.reflectors.rows();
  Eigensystem result;
  if (2 * count < n) {
    result = leading_by_inverse_iteration(reduction.tridiagonal, values.tail(count));
  } else {
    const Eigensystem all = diagonalize(reduction.tridiagonal, Eigen::ComputeEigenvectors);
    result = {all.values.tail(count), all.vectors.rightCols(count)};
  }
  runtime::parallel_tiles(count, n > 200 ? 16 : std::max<Index>(count, 1),
                          [&](Index first, Index width) {
                            for (Index k = n - 2; k >= 0; --k) {
                              const auto reflector = reduction.reflectors.col(k).tail(n - k - 1);
                              for (Index j = first; j < first + width; ++j) {
                                auto vector = result.vectors.col(j).tail(n - k - 1);
                                vector -= reflector.dot(vector) * reflector;
                              }
                            }
                          });
  return result;
}

}  // namespace

Tridiagonal tridiagonalize(Dense symmetric) { return reduce(std::move(symmetric)).tridiagonal; }

Vector eigenvalues(const Tridiagonal& tridiagonal) {
  return diagonalize(tridiagonal, Eigen::EigenvaluesOnly).values;
}

Vector eigenvalues(Dense symmetric) { return eigenvalues(tridiagonalize(std::move(symmetric))); }

Eigensystem leading_eigensystem(Dense symmetric,
                                const std::function<Index(const Vector&)>& choose_count) {
  const Reduction reduction = reduce(std::move(symmetric));
  const Vector values = eigenvalues(reduction.tridiagonal);
  return leading_vectors(reduction, choose_count(values), values);
}

Eigensystem eigensystem(Dense symmetric) {
  const Index n = symmetric.rows();
  return leading_vectors(reduce(std::move(symmetric)), n, {});
}

Dense leading_factor(Dense symmetric, const std::function<Index(const Vector&)>& choose_count) {
  const Eigensystem system = leading_eigensystem(std::move(symmetric), choose_count);
  return (system.vectors * system.values.cwiseSqrt().asDiagonal()).rowwise().reverse();
}

Dense principal_columns(ConstDenseRef factor,
                        const std::function<Index(const Vector&)>& choose_count) {
  if (factor.cols() > factor.rows()) return leading_factor(gram(factor, Op::none), choose_count);
  const Eigensystem system = leading_eigensystem(gram(factor, Op::transpose), choose_count);
  return product(factor, Op::none, system.vectors.rowwise().reverse(), Op::none);
}

}  // namespace omicsieve::linalg
