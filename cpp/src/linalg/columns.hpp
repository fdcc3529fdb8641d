// Matrices joined side by side.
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

}  // namespace omicsieve::linalg
