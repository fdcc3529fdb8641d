// The types that carry numbers across the library's boundary. They hold no SIMD-aligned storage,
// so the caller's compiler flags need not match the library's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace omicsieve {

using Index = std::ptrdiff_t;

/// Borrowed contiguous values.
template <class T>
struct Span {
  const T* data = nullptr;
  Index size = 0;

  Span() = default;
  Span(const T* first, Index count) : data(first), size(count) {}
  Span(const std::vector<T>& values)
      : data(values.data()), size(static_cast<Index>(values.size())) {}

  const T& operator[](Index i) const { return data[i]; }
  const T* begin() const { return data; }
  const T* end() const { return data + size; }
  bool empty() const { return size == 0; }
};

using VectorView = Span<double>;
using IndexView = Span<std::int64_t>;

/// A borrowed dense matrix. Strides count elements.
struct MatrixView {
  const double* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;

  static MatrixView column_major(const double* data, Index rows, Index cols) {
    return {data, rows, cols, 1, rows};
  }
  static MatrixView row_major(const double* data, Index rows, Index cols) {
    return {data, rows, cols, cols, 1};
  }

  double operator()(Index row, Index col) const {
    return data[row * row_stride + col * col_stride];
  }
  bool empty() const { return rows == 0 || cols == 0; }
};

/// A borrowed square matrix in compressed sparse rows. The default one stands for "none".
struct SparseView {
  IndexView row_starts;  ///< One more than there are rows.
  IndexView columns;
  VectorView values;

  Index size() const { return row_starts.empty() ? 0 : row_starts.size - 1; }
  bool empty() const { return size() == 0; }
};

/// An owned column-major matrix, as results hold them.
struct Matrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<double> values;

  Matrix() = default;
  Matrix(Index row_count, Index col_count)
      : rows(row_count), cols(col_count), values(static_cast<std::size_t>(row_count * col_count)) {}

  double& operator()(Index row, Index col) { return values.data()[row + col * rows]; }
  double operator()(Index row, Index col) const { return values.data()[row + col * rows]; }
  operator MatrixView() const { return MatrixView::column_major(values.data(), rows, cols); }
};

/// An owned square matrix in compressed sparse rows.
struct SparseMatrix {
  std::vector<std::int64_t> row_starts;
  std::vector<std::int64_t> columns;
  std::vector<double> values;

  operator SparseView() const { return {row_starts, columns, values}; }
};

}  // namespace omicsieve
