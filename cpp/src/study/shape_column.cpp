#include "study/shape_column.hpp"

namespace omicsieve::study {

linalg::Dense shape_values(const std::vector<ShapeColumn>& columns,
                           const linalg::Dense& covariates) {
  linalg::Dense values(covariates.rows(), Index(columns.size()));
  for (Index j = 0; j < values.cols(); ++j) {
    const std::vector<double>& knots = columns[j].knots;
    const auto covariate = covariates.col(columns[j].covariate).array();
    if (knots.size() == 1) {
      values.col(j) = (covariate > knots[0]).cast<double>();
      continue;
    }
    const double range = knots[2] - knots[0];
    const auto cubic = [&](double knot) -> Eigen::ArrayXd {
      return ((covariate - knot) / range).max(0).cube();
    };
    const Eigen::ArrayXd beyond = cubic(knots[2]);
    values.col(j) =
        cubic(knots[0]) - beyond - (cubic(knots[1]) - beyond) * (range / (knots[2] - knots[1]));
  }
  return values;
}

}  // namespace omicsieve::study
