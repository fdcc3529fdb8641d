// Optional conveniences for callers who use Eigen, of any version. All of it is inline, so no
// Eigen type reaches the library, which has its own Eigen and its own alignment.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "omicsieve/views.hpp"

namespace omicsieve {

/// A matrix, map or block of doubles, in either storage order. It must outlive the view.
template <class Derived>
MatrixView matrix_view(const Eigen::DenseBase<Derived>& matrix) {
  const Derived& dense = matrix.derived();
  return {dense.data(), dense.rows(), dense.cols(), dense.rowStride(), dense.colStride()};
}

/// A contiguous vector of doubles. It must outlive the view.
template <class Derived>
VectorView vector_view(const Eigen::DenseBase<Derived>& vector) {
  static_assert(Derived::IsVectorAtCompileTime && Derived::InnerStrideAtCompileTime == 1,
                "copy this into an Eigen::VectorXd first");
  return {vector.derived().data(), vector.size()};
}

/// A result as Eigen sees it, without a copy.
inline Eigen::Map<const Eigen::MatrixXd> as_eigen(const Matrix& matrix) {
  return {matrix.values.data(), matrix.rows, matrix.cols};
}

inline Eigen::Map<const Eigen::VectorXd> as_eigen(const std::vector<double>& values) {
  return {values.data(), static_cast<Index>(values.size())};
}

}  // namespace omicsieve
