#include "reml/reml_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/dense.hpp"
#include "runtime/checks.hpp"

namespace omicsieve::mixed {

using linalg::Dense;
using linalg::Op;
using linalg::Vector;
using runtime::require;

namespace {

// The diagonal of the inverse among the `included` entries. The ridge makes it huge, not infinite,
// where the matrix is singular.
Vector inverse_diagonal(const Dense& matrix, const Vector& included) {
  const Vector scales = (included.array() > 0 && matrix.diagonal().array() > 0)
                            .select(matrix.diagonal().array().rsqrt(), 0);
  Dense correlation = scales.asDiagonal() * matrix * scales.asDiagonal();
  correlation.diagonal().setConstant(1 + 1e-9);
  if (!linalg::cholesky(correlation)) return Vector::Constant(matrix.rows(), kNaN);
  linalg::invert_cholesky(correlation);
  return (scales.array() > 0)
      .select(correlation.diagonal().array() * scales.array().square(), kNaN);
}

std::vector<bool> identifiable(const Overlaps& overlap, Index degrees_of_freedom) {
  const Vector inverse = inverse_diagonal(overlap.products, overlap.traces);
  std::vector<bool> flags;
  for (Index j = 0; j < inverse.size(); ++j) {
    const double size = overlap.traces[j] / static_cast<double>(degrees_of_freedom);
    const double norm = overlap.products(j, j);
    const bool distinct = inverse[j] * norm < 1e3;
    // Were there only noise, the share's standard error would still be under 1.
    const bool informative = 2 * inverse[j] * size * size < 1;
    // A kernel of rank one gives a single draw to estimate a variance from.
    const bool replicated = overlap.traces[j] * overlap.traces[j] > 1.001 * norm;
    flags.push_back(distinct && informative && replicated);
  }
  return flags;
}

// A large offset must not make a covariate look like the intercept, which is the first column.
Dense off_intercept(Dense columns) {
  linalg::project_out(columns.col(0).normalized(), columns.rightCols(columns.cols() - 1));
  return columns;
}

// Xβ = y - VPy, and its covariance is V - VPV.
void add_fixed_effects(const MixedModel& model, const RemlSolver& solver, const Design& design,
                       const Vector& y, RemlFit& fit) {
  const Dense& basis = model.basis();
  Dense covariances(basis.rows(), basis.cols());
  for (Index k = 0; k < basis.cols(); ++k) {
    covariances.col(k) = model.times_basis(k) * solver.variances();
  }
  const Dense left = basis - model.project(covariances) / solver.scale();
  Dense covariance = linalg::product(covariances, Op::transpose, left, Op::none);
  Vector effects =
      basis.transpose() * (y - solver.products() * solver.variances() / solver.scale());

  // The loadings are lower triangular, once the columns that added nothing are left out.
  std::vector<Index> leading;
  for (Index j = 0; j < design.loadings.rows(); ++j) {
    const auto rank = static_cast<Index>(leading.size());
    const double length = design.loadings.row(j).tail(basis.cols() - 1).norm();
    if (rank < basis.cols() && design.loadings(j, rank) > 1e-9 * length) {
      leading.push_back(j);
    }
  }
  const auto reported = static_cast<Index>(leading.size());
  Dense lower(reported, reported);
  for (Index k = 0; k < reported; ++k) {
    for (Index j = 0; j < reported; ++j) lower(k, j) = design.loadings(leading.data()[k], j);
  }
  effects.conservativeResize(reported);
  covariance.conservativeResize(reported, reported);
  linalg::solve_triangular(lower, linalg::Side::left, Op::transpose, effects);
  linalg::solve_triangular(lower, linalg::Side::left, Op::transpose, covariance);
  linalg::solve_triangular(lower, linalg::Side::right, Op::none, covariance);
  fit.fixed_effects.assign(static_cast<std::size_t>(design.loadings.rows()), 0);
  fit.fixed_standard_errors.assign(fit.fixed_effects.size(), kNaN);
  for (Index k = 0; k < reported; ++k) {
    fit.fixed_effects.data()[leading.data()[k]] = effects[k];
    fit.fixed_standard_errors.data()[leading.data()[k]] = std::sqrt(covariance(k, k));
  }
  fit.loglik = solver.loglik() - linalg::log_determinant(lower) / 2;
}

}  // namespace

Design::Design(linalg::ConstDenseRef columns)
    : Design(linalg::orthonormal_basis(off_intercept(columns)), columns) {}

Design::Design(Dense wider, linalg::ConstDenseRef columns)
    : basis(std::move(wider)),
      loadings(linalg::product(off_intercept(columns), Op::transpose, basis, Op::none)) {
  loadings.col(0) = columns.transpose() * basis.col(0);
}

void require_moderate_range(VectorView y) {
  const auto [least, largest] = std::minmax_element(y.begin(), y.end());
  const double range = *largest - *least;
  require(range > 1e-40 && range < 1e40, "y spans a range of ", range, ": rescale it");
}

RemlFit summarize(const MixedModel& model, const RemlSolver& solver, const Design& design,
                  const Vector& y) {
  const Vector& variances = solver.variances();
  const Overlaps overlap = overlaps(model);
  RemlFit fit;
  fit.components = linalg::to_values(variances);
  const Vector explained = variances.cwiseProduct(overlap.traces);
  fit.shares = linalg::to_values(explained / explained.sum());
  fit.identifiable = identifiable(overlap, model.degrees_of_freedom());

  const Vector interior = solver.interior();
  Vector errors = inverse_diagonal(solver.average_information(), interior).cwiseSqrt();
  for (Index j = 0; j < variances.size(); ++j) {
    fit.at_boundary.push_back(j == 0 ? solver.noise_vanishes() : variances[j] == 0);
    if (!fit.identifiable[static_cast<std::size_t>(j)]) errors[j] = kNaN;
  }
  fit.standard_errors = linalg::to_values(errors);

  add_fixed_effects(model, solver, design, y, fit);
  fit.dual_coefficients = linalg::to_values(solver.residuals() / solver.scale());
  const Dense effects = solver.products() * (variances / solver.scale()).asDiagonal();
  fit.blups = linalg::to_result(effects.rightCols(effects.cols() - 1));
  fit.iterations = solver.steps();
  return fit;
}

}  // namespace omicsieve::mixed
