// Symmetric eigenproblems. Only the lower triangle of the input is read.
#pragma once

#include "core/types.hpp"

namespace omicsieve::core {

struct Tridiagonal {
  Vector diagonal;
  Vector off_diagonal;
};

/// A tridiagonal matrix with the eigenvalues of `symmetric`, at a fraction of their cost.
Tridiagonal tridiagonalize(Dense symmetric);

/// In rising order.
Vector eigenvalues(const Tridiagonal& tridiagonal);
Vector eigenvalues(Dense symmetric);

struct Eigensystem {
  Vector values;  ///< In rising order.
  Dense vectors;  ///< A column for each value.
};

/// The `count` largest eigenvalues with their vectors.
Eigensystem leading_eigensystem(Dense symmetric, Index count);
Eigensystem eigensystem(Dense symmetric);

}  // namespace omicsieve::core
