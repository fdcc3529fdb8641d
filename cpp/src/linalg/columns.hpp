// Matrices joined side by side, or passed on as views.
#pragma once

#include "linalg/types.hpp"

namespace omicsieve::linalg {

inline void append_columns(Dense& matrix, ConstDenseRef columns) {
  matrix.conservativeResize(columns.rows(), matrix.cols() + columns.cols());
  matrix.rightCols(columns.cols()) = columns;
}

inline Dense side_by_side(Dense first, ConstDenseRef second) {
  append_columns(first, second);
  return first;
}

inline MatrixView view_of(const Dense& matrix) {
  return MatrixView::column_major(matrix.data(), matrix.rows(), matrix.cols());
}

}  // namespace omicsieve::linalg
