#include "runtime/checks.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <iomanip>
#include <vector>

#include "omicsieve/runtime.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"

namespace omicsieve::runtime {
namespace {

/// Zero times a value is zero unless the value is infinite or NaN, and the sum vectorizes.
bool all_finite(const double* values, Index count, Index stride) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < count; ++i) sum += 0 * values[i * stride];
  return sum == 0;
}

MatrixView transposed(MatrixView matrix) {
  return {matrix.data, matrix.cols, matrix.rows, matrix.col_stride, matrix.row_stride};
}

/// Whether A and A' agree on a random vector. That takes one pass along the memory, where comparing
/// entries goes across it. A value that is not finite makes them disagree.
bool is_plainly_symmetric(MatrixView matrix) {
  if (matrix.col_stride == 1) matrix = transposed(matrix);
  if (matrix.row_stride != 1 || matrix.rows <= 0 || !matrix.data) return false;
  std::vector<double> probes(static_cast<std::size_t>(matrix.rows)), gaps(probes.size());
  RandomStream stream(0, 0);
  for (double& value : probes) value = 1 + stream.uniform();
  const double* const probe = probes.data();
  double* const gap = gaps.data();
  double largest = 0;
  for (Index col = 0; col < matrix.cols; ++col) {
    const double* const line = matrix.data + col * matrix.col_stride;
    const double factor = probe[col];
    double dot = 0;
#pragma omp simd reduction(+ : dot)
    for (Index row = 0; row < matrix.rows; ++row) {
      dot += line[row] * probe[row];
      gap[row] += line[row] * factor;
    }
    gap[col] -= dot;
    largest = std::max(largest, std::abs(line[col]));
  }
  const auto is_rounding = [&](double value) { return std::abs(value) < 1e-8 * largest; };
  return std::all_of(gaps.begin(), gaps.end(), is_rounding);
}

}  // namespace

void require_finite(VectorView values, const char* name) {
  require(values.size == 0 || (values.size > 0 && values.data), name, " is not a valid view");
  if (all_finite(values.data, values.size, 1)) return;
  for (Index i = 0; i < values.size; ++i) {
    require(std::isfinite(values[i]), name, " has the value ", values[i], " at position ", i);
  }
}

void require_finite(MatrixView matrix, const char* name) {
  require(matrix.rows >= 0 && matrix.cols >= 0 && (matrix.empty() || matrix.data), name,
          " is not a valid view");
  if (matrix.empty()) return;
  const MatrixView lines = matrix.col_stride == 1 ? transposed(matrix) : matrix;
  std::atomic<bool> finite{true};
  parallel_columns(lines.rows, lines.cols, [&](Index col) {
    const double* line = lines.data + col * lines.col_stride;
    if (lines.row_stride == 1 ? all_finite(line, lines.rows, 1)
                              : all_finite(line, lines.rows, lines.row_stride)) {
      return;
    }
    finite = false;
  });
  for (Index col = 0; !finite && col < matrix.cols; ++col) {
    for (Index row = 0; row < matrix.rows; ++row) {
      require(std::isfinite(matrix(row, col)), name, " has the value ", matrix(row, col),
              " in row ", row, ", column ", col);
    }
  }
}

void require_symmetric(MatrixView matrix, const char* name) {
  require(matrix.rows == matrix.cols, name, " must be square, but is ", matrix.rows, " x ",
          matrix.cols);
  if (is_plainly_symmetric(matrix)) return;
  require_finite(matrix, name);
  if (matrix.col_stride == 1) matrix = transposed(matrix);
  double largest = 0, asymmetry = 0;
  constexpr Index band = 32;
  for (Index first = 0; first < matrix.rows; first += band) {
    const Index last = std::min(first + band, matrix.rows);
    for (Index col = 0; col < last; ++col) {
#pragma omp simd reduction(max : largest, asymmetry)
      for (Index row = first; row < last; ++row) {
        const double size = std::abs(matrix(row, col));
        const double gap = std::abs(matrix(row, col) - matrix(col, row));
        largest = size > largest ? size : largest;
        asymmetry = gap > asymmetry ? gap : asymmetry;
      }
    }
  }
  // Loose enough for a matrix that was computed in single precision.
  require(asymmetry <= 1e-6 * largest, name,
          " must be symmetric, but differs from its transpose by ", asymmetry);
}

void require_sparse(SparseView matrix, Index size, const char* name) {
  require(matrix.size() == size, name, " must be ", size, " x ", size, ", but has ", matrix.size(),
          " rows");
  if (size == 0) return;
  const IndexView starts = matrix.row_starts;
  require(starts.data && starts[0] == 0 && std::is_sorted(starts.begin(), starts.end()) &&
              starts[size] == matrix.columns.size && starts[size] == matrix.values.size &&
              (matrix.columns.empty() || matrix.columns.data),
          name, " has row offsets that do not fit its entries");
  for (const std::int64_t column : matrix.columns) {
    require(column >= 0 && column < size, name, " has the column index ", column, ", outside 0 to ",
            size - 1);
  }
  require_finite(matrix.values, name);
}

void require_memory(double bytes, const std::string& what) {
  const auto available = static_cast<double>(available_memory());
  require(bytes <= available, what, " needs ", std::fixed, std::setprecision(1), bytes / 1e9,
          " GB of memory, and this process may use ", available / 1e9, " GB");
}

}  // namespace omicsieve::runtime
