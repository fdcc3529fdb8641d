// A symmetric matrix of which only the lower triangle is stored. Tests and REML pass over theirs
// many times, and half of one stays in the cache where the whole would not.
#pragma once

#include <optional>
#include <vector>

#include "linalg/types.hpp"

namespace omicsieve::linalg {

template <class T>
class Triangle {
 public:
  using Columns = Eigen::MatrixX<T>;
  using ConstColumnsRef = const Eigen::Ref<const Columns>&;
  using Values = Eigen::VectorX<T>;

  /// The columns of a panel. It holds them from its first row down, and so a square at its top.
  static constexpr Index width = 8;

  Triangle() = default;
  /// Every column must be filled before use.
  explicit Triangle(Index size);
  explicit Triangle(MatrixView symmetric);

  Index size() const { return size_; }
  /// The first row that a column holds, and the column from there down.
  static Index top_of(Index column) { return column / width * width; }
  auto column(Index j) { return values_.segment(start_of(j), size_ - top_of(j)); }
  auto column(Index j) const { return values_.segment(start_of(j), size_ - top_of(j)); }
  const T* from_diagonal(Index j) const { return &values_[start_of(j) + j % width]; }
  auto diagonal() { return values_(diagonal_positions()); }
  double trace() const;
  /// All that is stored, for elementwise work. The zeros that pad it to whole panels must stay.
  Values& values() { return values_; }
  const Values& values() const { return values_; }

  Columns times(ConstColumnsRef vectors) const;
  /// Subtracts left right', which must be symmetric, and returns each row's sum of squares.
  Values subtract(ConstColumnsRef left, ConstColumnsRef right);
  /// Returns the log determinant, or nothing if the matrix is not positive definite.
  std::optional<double> invert();
  /// A copy with both triangles.
  Columns whole() const;

  /// Σ weights[j] terms[j].
  static Triangle sum(Span<Triangle> terms, ConstVectorRef weights);
  /// tr(left[j] right[k]).
  static Dense inner_products(Span<Triangle> left, Span<Triangle> right);

 private:
  Index start_of(Index j) const {
    const Index top = top_of(j);
    return top * padded_ - top * (top - width) / 2 + (j - top) * (padded_ - top);
  }
  std::vector<Index> diagonal_positions() const;
  Columns padded(ConstColumnsRef vectors) const;
  Columns lower_half() const;
  void mirror_squares();

  Index size_ = 0, padded_ = 0;
  Values values_;  ///< Panel after panel.
};

using LowerTriangle = Triangle<double>;
using LowerTriangleF = Triangle<float>;

}  // namespace omicsieve::linalg
