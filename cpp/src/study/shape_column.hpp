// One column of a covariate's steps or curve, as a function that new samples can take too.
#pragma once

#include <vector>

#include "linalg/types.hpp"

namespace omicsieve::study {

struct ShapeColumn {
  Index covariate = 0;
  /// In the covariate's own units. One knot gives the indicator of the values above it. Three give
  /// the natural cubic spline that is 0 up to the first and straight from the last.
  std::vector<double> knots;
};

/// With a row for each row of `covariates`.
linalg::Dense shape_values(const std::vector<ShapeColumn>& columns,
                           const linalg::Dense& covariates);

}  // namespace omicsieve::study
