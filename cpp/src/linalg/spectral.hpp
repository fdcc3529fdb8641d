// Symmetric eigenproblems. Only the lower triangle of the input is read.
#pragma once

#include <functional>

#include "linalg/types.hpp"

namespace omicsieve::linalg {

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

/// The largest eigenvalues with their vectors: as many as `choose_count` asks for, given all
/// values.
Eigensystem leading_eigensystem(Dense symmetric,
                                const std::function<Index(const Vector& values)>& choose_count);
Eigensystem eigensystem(Dense symmetric);

/// The leading eigenvectors of a positive semidefinite matrix times the roots of their values, in
/// falling order. `choose_count` is as above.
Dense leading_factor(Dense symmetric, const std::function<Index(const Vector&)>& choose_count);
/// The same for FF', from the smaller of its two cross products.
Dense principal_columns(ConstDenseRef factor,
                        const std::function<Index(const Vector&)>& choose_count);

}  // namespace omicsieve::linalg
