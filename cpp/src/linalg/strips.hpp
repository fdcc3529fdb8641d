// The Cholesky factor and inverse of a matrix that fits in cache. At a hundred samples a general
// routine spends most of its time on packing and edges; this packs once, pads the edges away and
// skips the zero triangle.
#pragma once

#include <algorithm>
#include <cmath>

#include "linalg/blocks.hpp"

namespace omicsieve::linalg {

/// A square matrix as horizontal strips, two SIMD registers high, each contiguous.
template <class T>
class Strips {
 public:
  /// Reads the lower triangle, and pads it with the identity.
  explicit Strips(const Block<T>& source) : Strips(source.rows()) {
    for (Index first = 0; first < rows_; first += kHeight) {
      const Index height = std::min(kHeight, rows_ - first), whole = height == kHeight ? first : 0;
      std::fill(&at(first, whole), strip(first) + std::min(first + kHeight, cols_) * kHeight, T(0));
      for (Index col = 0; col < whole; ++col) {
        Column::Map(&at(first, col)) = Column::Map(source.col(col).data() + first);
      }
      for (Index col = whole; col < first + height; ++col) {
        for (Index row = std::max(first, col); row < first + height; ++row) {
          strip(first)[col * kHeight + row - first] = source(row, col);
        }
      }
    }
    for (Index i = rows_; i < cols_; ++i) at(i, i) = 1;
  }

  /// Replaces the matrix by its Cholesky factor L, a strip at a time.
  [[gnu::flatten]] bool factor() {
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

  /// In place of factor(), for a matrix that is L already.
  void use_as_factor() {
    for (Index i = 0; i < cols_; ++i) reciprocals_[i] = 1 / at(i, i);
  }

  /// log det(LL').
  double log_determinant() const {
    return -2 * reciprocals_.template cast<double>().eval().array().log().sum();
  }

  /// Stores L, and zeros above it.
  void store_factor(Block<T>& target) const {
    for (Index first = 0; first < rows_; first += kHeight) {
      for (Index col = 0; col < std::min(first + kHeight, rows_); ++col) {
        store(strip(first) + col * kHeight, first, col, target);
      }
    }
    for (Index col = 1; col < rows_; ++col) std::fill_n(&target(0, col), col, T(0));
  }

  /// Stores the lower triangle of (LL')⁻¹ = UU', where U = L⁻ᵀ is upper triangular.
  [[gnu::flatten]] void store_inverse(Block<T>& target) const {
    Strips upper(rows_);
    for (Index first = 0; first < rows_; first += kHeight) {
      const Index end = std::min(first + kHeight, rows_);
      std::fill(&upper.at(first, first), upper.strip(first + kHeight), T(0));
      for (Index i = first; i < end; ++i) upper.at(i, i) = 1;
      solve_strip(upper.strip(first), first, cols_);
      for (Index col = 0; col < end; col += kWidth) {
        const Tile tile = upper.accumulate(upper.strip(first), col, first, cols_);
        for (Index j = 0; j < std::min(kWidth, rows_ - col); ++j) {
          store(&tile(0, j), first, col + j, target);
        }
      }
    }
  }

 private:
  static constexpr Index kHeight = 2 * std::max(EIGEN_MAX_ALIGN_BYTES, 16) / sizeof(T);
  /// A tile of accumulators takes half of the registers.
  static constexpr Index kWidth = EIGEN_MAX_ALIGN_BYTES == 64 ? 8 : 4;
  using Column = Eigen::Array<T, kHeight, 1>;
  using Tile = Eigen::Array<T, kHeight, kWidth>;

  explicit Strips(Index size)
      : rows_(size),
        cols_((size + kWidth - 1) / kWidth * kWidth),
        values_(kHeight, (size + kHeight - 1) / kHeight * cols_),
        reciprocals_(cols_) {}

  T* strip(Index first) { return values_.data() + first * cols_; }
  const T* strip(Index first) const { return values_.data() + first * cols_; }
  Index offset(Index row, Index col) const {
    return (row - row % kHeight) * cols_ + col * kHeight + row % kHeight;
  }
  T& at(Index row, Index col) { return values_.data()[offset(row, col)]; }

  /// A column of a strip, without its padding.
  EIGEN_ALWAYS_INLINE void store(const T* column, Index first, Index col, Block<T>& target) const {
    if (first + kHeight <= rows_) {
      Column::Map(&target(first, col)) = Column::Map(column);
    } else {
      std::copy_n(column, rows_ - first, &target(first, col));
    }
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
  Eigen::Matrix<T, Eigen::Dynamic, 1> reciprocals_;  ///< Of L's diagonal.
};

}  // namespace omicsieve::linalg
