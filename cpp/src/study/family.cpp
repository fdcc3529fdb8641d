#include "study/family.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/dense.hpp"
#include "runtime/checks.hpp"
#include "study/constants.hpp"
#include "study/rules.hpp"

namespace omicsieve::study {

using linalg::Dense;
using linalg::Vector;

std::unique_ptr<OutcomeFamily> make_family(Family family, VectorView y, VectorView event) {
  return rules_of(family).likelihood(y, event);
}

Dense OutcomeFamily::information(linalg::ConstDenseRef columns) {
  freeze_curvature();
  Dense curved(columns.rows(), columns.cols());
  Vector column;
  for (Index j = 0; j < columns.cols(); ++j) {
    column = columns.col(j);
    curve(column);
    curved.col(j) = column;
  }
  return linalg::product(columns, linalg::Op::transpose, curved, linalg::Op::none);
}

Fit fit_columns(OutcomeFamily& family, linalg::ConstDenseRef basis) {
  constexpr int most_steps = 100;
  constexpr double negligible_step = 1e-9;
  // Newton's step can overshoot by far when one class is rare.
  constexpr double longest_step = 2;
  const auto samples = static_cast<double>(basis.rows());
  Fit fit;
  fit.predictor = Vector::Zero(basis.rows());
  fit.deviance = 2 * family.evaluate(fit.predictor, fit.residuals);
  if (family.least_squares()) {
    fit.predictor = basis * (basis.transpose() * fit.residuals).eval();
    fit.deviance = 2 * family.evaluate(fit.predictor, fit.residuals);
  } else if (basis.cols() > 0) {
    // The ridge is on the predictor's variance, so it leaves the intercept nearly alone. The rest
    // of it pins the level, which Cox's likelihood does not have.
    const Vector level = basis.colwise().sum().transpose() / std::sqrt(samples);
    Dense ridge = -(1 - 1e-6) * linalg::gram(level, linalg::Op::none);
    ridge.diagonal().array() += 1;
    ridge *= kRidgeSamples / samples;
    Vector coefficients = Vector::Zero(basis.cols());
    for (int step = 0; step < most_steps; ++step) {
      Dense hessian = family.information(basis) + ridge;
      runtime::require(linalg::cholesky(hessian), "the covariates cannot be fitted to the outcome");
      Vector change = basis.transpose() * fit.residuals - ridge * coefficients;
      linalg::solve_cholesky(hessian, change);
      const double length = (basis * change).cwiseAbs().maxCoeff();
      if (length <= negligible_step) break;
      coefficients += std::min(1.0, longest_step / length) * change;
      fit.predictor = basis * coefficients;
      fit.deviance = 2 * family.evaluate(fit.predictor, fit.residuals);
    }
  }
  fit.variances = family.variances();
  return fit;
}

}  // namespace omicsieve::study
