// Steps and curves of the covariates, added where the outcome supports them.
#pragma once

#include <functional>
#include <vector>

#include "omicsieve/study.hpp"
#include "study/row_map.hpp"
#include "study/shape_column.hpp"

namespace omicsieve::study {

/// What a design leaves of one response, ready for score tests.
struct Leftover {
  linalg::Vector scales;  ///< Multiply a column.
  linalg::Dense basis;    ///< Orthonormal, spanning the scaled design.
  linalg::Vector values;  ///< Of variance 1, orthogonal to the basis.
};

/// The distinct values in rising order, or none if they are too many to be batches.
std::vector<double> few_values(linalg::ConstVectorRef covariate);

struct Shapes {
  std::vector<CovariateShape> kinds;  ///< For each covariate.
  std::vector<ShapeColumn> columns;
};

/// Adds to `design` the best of the covariates' shapes, until none is worth its price.
/// `covariates` have a row for each sample, and `design` one for each unit.
Shapes add_shapes(
    linalg::Dense& design, const linalg::Dense& covariates, const RowMap& to_units,
    const std::function<std::vector<Leftover>(const linalg::Dense& design)>& leftovers_of);

}  // namespace omicsieve::study
