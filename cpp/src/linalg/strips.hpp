// Triangular and symmetric kernels for matrices that fit in cache. At a hundred samples a
// general routine spends most of its time on packing and edges; these pack once, pad the edges
// away and skip the zero triangle.
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "linalg/types.hpp"

namespace omicsieve::linalg {

/// Any strides, negative ones too, so that a transpose or a reversal is only another view.
template <class T>
struct Strided {
  T* data;
  Index rows, cols, row_stride, col_stride;

  T& operator()(Index row, Index col) const { return data[row * row_stride + col * col_stride]; }
  Strided transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  Strided block(Index row, Index col, Index row_count, Index col_count) const {
    return {&(*this)(row, col), row_count, col_count, row_stride, col_stride};
  }
  Strided reversed_rows() const {
    return {&(*this)(rows - 1, 0), rows, cols, -row_stride, col_stride};
  }
  Strided reversed_cols() const { return transposed().reversed_rows().transposed(); }
};

template <class Matrix>
auto strided(Matrix& matrix) {
  using T = std::remove_pointer_t<decltype(matrix.data())>;
  return Strided<T>{matrix.data(), matrix.rows(), matrix.cols(), 1, matrix.outerStride()};
}

/// A matrix as horizontal strips, two SIMD registers high, each contiguous and padded with zeros.
template <class T>
class Strips {
 public:
  static constexpr Index kHeight = 2 * std::max(EIGEN_MAX_ALIGN_BYTES, 16) / sizeof(T);
  /// A tile of accumulators takes half of the registers.
  static constexpr Index kWidth = EIGEN_MAX_ALIGN_BYTES == 64 ? 8 : 4;

  Strips(Index rows, Index cols)
      : rows_(rows),
        cols_(round_up(cols, kWidth)),
        values_(kHeight, round_up(rows, kHeight) / kHeight * cols_) {}

  template <class Source>
  void load(Strided<Source> source) {
    for (Index first = 0; first < rows_; first += kHeight) load_strip(source, first, source.cols);
  }

  /// Loads a triangle and its diagonal. What lies above it inside a strip reaches no result, and is
  /// cleared only since a stray subnormal number would be slow.
  template <class Source>
  void load_lower(Strided<Source> source) {
    for (Index first = 0; first < rows_; first += kHeight) {
      const Index end = std::min(first + kHeight, rows_);
      load_strip(source, first, end);
      for (Index col = first + 1; col < end; ++col) std::fill_n(&at(first, col), col - first, T(0));
    }
    for (Index i = rows_; i < cols_; ++i) at(i, i) = 1;
  }

  void store(Strided<T> target) const {
    for (Index first = 0; first < target.rows; first += kHeight) {
      const Index height = std::min(kHeight, target.rows - first);
      copy(strip_view(first, height, target.cols), target.block(first, 0, height, target.cols));
    }
  }

  /// Stores the lower triangle, and zeros above it.
  void store_lower(Strided<T> target) const {
    for (Index first = 0; first < rows_; first += kHeight) {
      const Index height = std::min(kHeight, rows_ - first), end = first + height;
      copy(strip_view(first, height, end), target.block(first, 0, height, end));
    }
    for (Index col = 1; col < rows_; ++col) std::fill_n(&target(0, col), col, T(0));
  }

  /// Replaces a matrix from load_lower() by its Cholesky factor, a strip at a time.
  [[gnu::flatten]] bool factor() {
    reciprocals_.resize(cols_);
    for (Index first = 0; first < rows_; first += kHeight) {
      solve_strip(strip(first), 0, first);
      for (Index col = first; col < std::min(first + kHeight, cols_); col += kWidth) {
        Eigen::Map<Tile> tile(strip(first) + col * kHeight);
        tile -= accumulate(strip(first), col, 0, col);
        for (Index j = 0; j < kWidth; ++j) {
          const Index row = col - first + j;
          const T pivot = tile(row, j);
          if (!(pivot > 0) || std::isinf(pivot)) return false;
          const Column scaled = tile.col(j) * (1 / pivot);
          for (Index k = j + 1; k < kWidth; ++k) tile.col(k) -= scaled * tile(row + k - j, j);
          tile.col(j) *= reciprocals_[col + j] = 1 / std::sqrt(pivot);
        }
      }
    }
    return true;
  }

  /// log det(LL') of a factor.
  double log_determinant() const {
    return -2 * reciprocals_.template cast<double>().eval().array().log().sum();
  }

  /// Readies a triangle from load_lower() for solve() and inverse_transpose().
  void use_as_factor() {
    reciprocals_.resize(cols_);
    for (Index i = 0; i < cols_; ++i) reciprocals_[i] = 1 / at(i, i);
  }

  /// b = b L⁻ᵀ.
  void solve(Strips& b) const {
    for (Index first = 0; first < b.rows_; first += kHeight) solve_strip(b.strip(first), 0, cols_);
  }

  /// L⁻ᵀ, which is upper triangular. A strip is undefined to the left of the diagonal.
  Strips inverse_transpose() const {
    Strips inverse(rows_, rows_);
    for (Index first = 0; first < rows_; first += kHeight) {
      std::fill(inverse.strip(first) + first * kHeight, inverse.strip(first + kHeight), T(0));
      for (Index i = first; i < std::min(first + kHeight, rows_); ++i) inverse.at(i, i) = 1;
      solve_strip(inverse.strip(first), first, cols_);
    }
    return inverse;
  }

  /// The lower triangle of c = alpha AA' + beta c, for column-major c. `upper` says that A is
  /// upper triangular.
  [[gnu::flatten]] void gram(Strided<T> c, T alpha, T beta, bool upper) const {
    for (Index first = 0; first < rows_; first += kHeight) {
      const Index height = std::min(kHeight, rows_ - first);
      for (Index col = 0; col < first + height; col += kWidth) {
        const Tile tile = alpha * accumulate(strip(first), col, upper ? first : 0, cols_);
        for (Index j = 0; j < std::min(kWidth, rows_ - col); ++j) {
          T* out = &c(first, col + j);
          for_rows(height, [&](Index i) { out[i] = tile(i, j) + (beta == 0 ? 0 : beta * out[i]); });
        }
      }
    }
  }

 private:
  using Column = Eigen::Array<T, kHeight, 1>;
  using Tile = Eigen::Array<T, kHeight, kWidth>;

  static Index round_up(Index size, Index step) { return (size + step - 1) / step * step; }

  /// Gives the compiler a constant length for the whole strips.
  template <class Body>
  static void for_rows(Index height, Body body) {
    if (height == kHeight) {
#pragma omp simd
      for (Index i = 0; i < kHeight; ++i) body(i);
    } else {
      for (Index i = 0; i < height; ++i) body(i);
    }
  }

  template <class Source>
  static void copy(Strided<Source> from, Strided<T> to) {
    if (from.row_stride == 1 && to.row_stride == 1) {
      for (Index col = 0; col < to.cols; ++col) {
        const T* in = &from(0, col);
        T* out = &to(0, col);
        for_rows(to.rows, [&](Index i) { out[i] = in[i]; });
      }
    } else {
      for (Index col = 0; col < to.cols; ++col) {
        for (Index i = 0; i < to.rows; ++i) to(i, col) = from(i, col);
      }
    }
  }

  T* strip(Index first) { return values_.data() + first * cols_; }
  const T* strip(Index first) const { return values_.data() + first * cols_; }
  Strided<const T> strip_view(Index first, Index height, Index width) const {
    return {strip(first), height, width, 1, kHeight};
  }
  Index offset(Index row, Index col) const {
    return (row - row % kHeight) * cols_ + col * kHeight + row % kHeight;
  }
  T& at(Index row, Index col) { return values_.data()[offset(row, col)]; }

  template <class Source>
  void load_strip(Strided<Source> source, Index first, Index width) {
    const Index height = std::min(kHeight, rows_ - first);
    const Index written = height == kHeight ? width : 0;
    std::fill(strip(first) + written * kHeight, strip(first) + round_up(width, kWidth) * kHeight,
              T(0));
    copy(source.block(first, 0, height, width), {strip(first), height, width, 1, kHeight});
  }

  /// Columns [begin, end) of `left`, times the transpose of the same columns of this matrix's
  /// kWidth rows from `row`.
  EIGEN_ALWAYS_INLINE Tile accumulate(const T* left, Index row, Index begin, Index end) const {
    const T* right = values_.data() + offset(row, 0);
    Tile sum = Tile::Zero();
    for (Index k = begin; k < end; ++k) {
      const Column column = Eigen::Map<const Column>(left + k * kHeight);
#pragma GCC unroll 8
      for (Index j = 0; j < kWidth; ++j) sum.col(j) += column * right[k * kHeight + j];
    }
    return sum;
  }

  /// Forward substitution along columns [begin, end) of a strip that is zero before `begin`.
  [[gnu::flatten]] void solve_strip(T* x, Index begin, Index end) const {
    for (Index col = begin; col < end; col += kWidth) {
      Eigen::Map<Tile> stored(x + col * kHeight);
      Tile tile = stored - accumulate(x, col, begin, col);
      const T* diagonal = values_.data() + offset(col, col);
#pragma GCC unroll 8
      for (Index j = 0; j < kWidth; ++j) {
        tile.col(j) *= reciprocals_[col + j];
#pragma GCC unroll 8
        for (Index k = j + 1; k < kWidth; ++k)
          tile.col(k) -= tile.col(j) * diagonal[j * kHeight + k];
      }
      stored = tile;
    }
  }

  Index rows_;
  Index cols_;
  Eigen::Matrix<T, kHeight, Eigen::Dynamic> values_;
  Eigen::Matrix<T, Eigen::Dynamic, 1> reciprocals_;  ///< Of a factor's diagonal.
};

}  // namespace omicsieve::linalg
