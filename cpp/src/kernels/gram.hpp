// A kernel matrix between samples, held whole or as a factor.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "linalg/lower_triangle.hpp"
#include "omicsieve/kernels.hpp"

namespace omicsieve::kernels {

/// K itself (both triangles), or F with K = FF'. Every operation works on either form.
class Gram {
 public:
  Gram() = default;
  static Gram whole(linalg::Dense matrix) { return {std::move(matrix), false}; }
  static Gram factored(linalg::Dense factor) { return {std::move(factor), true}; }

  /// A whole matrix as its lower triangle in single precision, in a quarter of the memory. Only
  /// size(), bytes(), diagonal(), matrix() and the triangles work on the result.
  Gram rounded() const;

  Index size() const { return std::max(values_.rows(), rounded_.size()); }
  double bytes() const {
    return 8.0 * double(values_.size()) + 4.0 * double(rounded_.values().size());
  }
  bool is_factored() const { return factored_; }
  /// K or F.
  const linalg::Dense& values() const { return values_; }

  linalg::Dense matrix() const&;
  linalg::Dense matrix() &&;
  /// K's lower triangle: the one that it holds, or else `made`, which is filled.
  const linalg::LowerTriangleF& triangle(linalg::LowerTriangleF& made) const;
  const linalg::LowerTriangle& triangle(linalg::LowerTriangle& made) const;
  linalg::Vector diagonal() const;
  linalg::Vector times(linalg::ConstVectorRef vector) const;
  /// The kernel between the listed samples.
  Gram subset(const std::vector<Index>& samples) const;

  /// K = (I - 1w')K(I - 1w')', for weights that sum to one.
  void centre(linalg::ConstVectorRef weights);
  /// K = K∘vv'.
  void scale_samples(linalg::ConstVectorRef scales);

 private:
  Gram(linalg::Dense values, bool factored) : values_(std::move(values)), factored_(factored) {}

  linalg::Dense values_;
  linalg::LowerTriangleF rounded_;
  linalg::VectorF rounded_diagonal_;  ///< Again, where it is quick to read.
  bool factored_ = false;
};

/// The elementwise product. It stays factored if both are and the result is still narrow.
Gram hadamard(const Gram& left, const Gram& right);

/// A factor of the elementwise product of two factored kernels, if it is narrow enough.
std::optional<linalg::Dense> product_factor(const linalg::Dense& left, const linalg::Dense& right);

/// The widest factor that beats the whole matrix: 0 when there are few samples.
Index useful_rank(Index samples);

/// Refuses a job that holds `count` whole matrices at once, if they cannot fit.
void require_whole_kernels(Index samples, double count);

/// Gives the next pivot from the factor so far and the diagonal that it lacks, or nothing to stop.
using PivotRule = std::function<std::optional<Index>(linalg::ConstDenseRef factor,
                                                     const linalg::Vector& lacking)>;
using ColumnSource = std::function<linalg::Vector(Index)>;

/// Pivoted Cholesky of a positive semidefinite matrix, of which only the pivots' columns are ever
/// computed. It ends at `most` of them.
linalg::Dense pivoted_cholesky(linalg::Vector diagonal, const ColumnSource& column, Index most,
                               const PivotRule& next_pivot);

/// The same to rounding. Nothing is returned if more than `max_rank` columns are needed.
std::optional<linalg::Dense> pivoted_factor(const linalg::Vector& diagonal,
                                            const ColumnSource& column, Index max_rank);

}  // namespace omicsieve::kernels
