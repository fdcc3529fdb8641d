#include "omicsieve/reml.hpp"

#include <string>

#include "kernels/gram.hpp"
#include "linalg/dense.hpp"
#include "reml/reml_fit.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "study/checks.hpp"

namespace omicsieve {

using linalg::Dense;
using linalg::Vector;
using runtime::require;

namespace {

constexpr std::size_t kMostKernels = 255;

std::string kernel_name(std::size_t position) {
  return "kernel matrix " + std::to_string(position + 1);
}

Vector diagonal_of(MatrixView kernel) {
  return linalg::to_dense({kernel.data, kernel.rows, 1, kernel.row_stride + kernel.col_stride, 0});
}

// A symmetric matrix's rows are its columns, so the contiguous ones are read.
Vector column_of(MatrixView kernel, Index j) {
  if (kernel.col_stride == 1) std::swap(kernel.row_stride, kernel.col_stride);
  return linalg::to_dense(
      {kernel.data + j * kernel.col_stride, kernel.rows, 1, kernel.row_stride, 0});
}

void check_kernel_matrix(MatrixView kernel, Index samples, const std::string& name) {
  runtime::require_symmetric(kernel, name.c_str());
  require(kernel.rows == samples, "y has ", samples, " samples and ", name, " has ", kernel.rows);
  // Slightly indefinite matrices, such as kinship from incomplete genotypes, are welcome.
  const Vector diagonal = diagonal_of(kernel);
  const double largest = diagonal.maxCoeff();
  require(diagonal.minCoeff() >= -1e-6 * largest &&
              column_of(kernel, 0).cwiseAbs().maxCoeff() <= 2 * largest,
          name, " is not positive semidefinite (a matrix of distances is not)");
  // The squares of its variance and of its traces must stay within the range of a double.
  require(largest == 0 || (largest > 1e-50 && largest < 1e50), name, " has entries of size ",
          largest, ": rescale it");
}

// Pivoting sees only some columns, so a random vector confirms the rest.
bool reproduces(const Dense& factor, MatrixView kernel) {
  Vector probe(kernel.rows), image(kernel.rows);
  runtime::RandomStream(0, 0).fill_normal(probe.data(), probe.size());
  for (Index j = 0; j < kernel.rows; ++j) {
    runtime::checkpoint();
    image[j] = column_of(kernel, j).dot(probe);
  }
  return (image - factor * (factor.transpose() * probe)).norm() <= 1e-8 * image.norm();
}

// Empty unless every kernel has a narrow factor.
std::vector<Dense> narrow_factors(const std::vector<MatrixView>& matrices, Index samples) {
  std::vector<Dense> factors;
  const Index max_rank = kernels::useful_rank(samples);
  Index columns = 0;
  for (const MatrixView& kernel : matrices) {
    if (max_rank == 0) return {};
    const auto column = [&](Index j) { return column_of(kernel, j); };
    auto factor = kernels::pivoted_factor(diagonal_of(kernel), column, max_rank);
    if (!factor || !reproduces(*factor, kernel)) return {};
    columns += factor->cols();
    if (!mixed::worth_factoring(samples, columns)) return {};
    factors.push_back(std::move(*factor));
  }
  return factors;
}

std::unique_ptr<mixed::MixedModel> model_of(const std::vector<MatrixView>& matrices,
                                            const Dense& basis) {
  const std::vector<Dense> factors = narrow_factors(matrices, basis.rows());
  if (!factors.empty()) return mixed::factored_model(factors, basis);
  // The caller's matrices, their triangles in both precisions, and an inverse in the making.
  kernels::require_whole_kernels(basis.rows(), 1.75 * static_cast<double>(matrices.size()) + 1.5);
  std::vector<linalg::LowerTriangle> triangles(matrices.begin(), matrices.end());
  return mixed::whole_model(std::move(triangles), basis);
}

Dense with_intercept(VectorView y, MatrixView covariates) {
  study::checked_covariates(study_of(y, covariates));
  Dense columns = Dense::Ones(y.size, covariates.cols + 1);
  if (covariates.cols > 0) columns.rightCols(covariates.cols) = linalg::to_dense(covariates);
  return columns;
}

// REML depends on nothing else of y. The mean goes first, or a large one would cost digits.
Vector residuals_of(const Vector& y, const Dense& basis) {
  Vector residuals = y.array() - y.mean();
  const double length = residuals.norm();
  linalg::project_out(basis, residuals);
  require(residuals.norm() > 1e-9 * length, "the covariates explain all of y");
  return residuals;
}

}  // namespace

RemlFit reml(VectorView y, const std::vector<MatrixView>& kernels, MatrixView covariates,
             const RemlOptions& options, const Control& control) {
  const runtime::CallScope scope(control);
  require(!kernels.empty() && kernels.size() <= kMostKernels, "REML takes 1 to ", kMostKernels,
          " kernel matrices, not ", kernels.size());
  require(options.tolerance > 0, "the tolerance must be positive");
  require(options.max_iterations >= 1, "at least one iteration is needed");
  const mixed::Design design(with_intercept(y, covariates));
  mixed::require_moderate_range(y);
  const Vector outcome = linalg::to_vector(y);
  const Vector residuals = residuals_of(outcome, design.basis);
  kernels::require_whole_kernels(y.size, static_cast<double>(kernels.size()));
  runtime::parallel_columns(y.size * y.size / 4, static_cast<Index>(kernels.size()), [&](Index j) {
    check_kernel_matrix(kernels.data()[j], y.size, kernel_name(static_cast<std::size_t>(j)));
  });

  const auto model = model_of(kernels, design.basis);
  mixed::RemlSolver solver(*model, residuals, model->components(), options);
  const bool converged = solver.converge(options);
  RemlFit fit = mixed::summarize(*model, solver, design, outcome);
  fit.converged = converged;
  return fit;
}

std::vector<double> predict(const RemlFit& fit, const std::vector<MatrixView>& kernels,
                            MatrixView covariates) {
  require(
      !kernels.empty() && !fit.fixed_effects.empty() && kernels.size() + 1 == fit.components.size(),
      "the fit has ", static_cast<Index>(fit.components.size()) - 1, " kernels, not ",
      kernels.size());
  const Vector dual = linalg::to_vector(fit.dual_coefficients);
  const Vector fixed = linalg::to_vector(fit.fixed_effects);
  const Index samples = kernels.front().rows;
  runtime::require_finite(covariates, "covariates");
  require(covariates.cols + 1 == fixed.size(), "the fit has ", fixed.size() - 1,
          " covariates, not ", covariates.cols);
  for (std::size_t j = 0; j < kernels.size(); ++j) {
    runtime::require_finite(kernels[j], kernel_name(j).c_str());
    require(kernels[j].rows == samples && kernels[j].cols == dual.size(), kernel_name(j),
            " must be ", samples, " new by ", dual.size(), " fitted samples, but is ",
            kernels[j].rows, " x ", kernels[j].cols);
  }

  Vector predicted = Vector::Constant(samples, fixed[0]);
  if (covariates.cols > 0) {
    require(covariates.rows == samples, "the kernels have ", samples,
            " new samples and the covariates have ", covariates.rows);
    predicted += linalg::to_dense(covariates) * fixed.tail(covariates.cols);
  }
  for (std::size_t j = 0; j < kernels.size(); ++j) {
    predicted += fit.components[j + 1] * (linalg::to_dense(kernels[j]) * dual);
  }
  return linalg::to_values(predicted);
}

}  // namespace omicsieve
