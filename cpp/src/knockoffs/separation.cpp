#include "knockoffs/separation.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/checks.hpp"
#include "core/dense.hpp"
#include "core/parallel.hpp"
#include "core/spectral.hpp"
#include "knockoffs/separation_newton.hpp"

namespace omicsieve {
namespace knockoffs {
namespace {

using core::Dense;
using core::Op;
using core::Vector;
using Members = std::vector<Index>;

// Sets of genes with no covariance between them, whose s can be found apart.
std::vector<Members> independent_sets(core::ConstDenseRef covariance) {
  std::vector<Members> sets;
  std::vector<char> placed(covariance.rows());
  for (Index seed = 0; seed < covariance.rows(); ++seed) {
    if (placed[seed]) continue;
    Members members{seed};
    placed[seed] = 1;
    const auto most = static_cast<std::size_t>(covariance.rows() - seed);
    for (std::size_t next = 0; next < members.size() && members.size() < most; ++next) {
      for (Index gene = seed + 1; gene < covariance.rows(); ++gene) {
        if (placed[gene] || covariance(gene, members[next]) == 0) continue;
        placed[gene] = 1;
        members.push_back(gene);
      }
    }
    sets.push_back(std::move(members));
  }
  return sets;
}

Dense submatrix(core::ConstDenseRef matrix, const Members& members) {
  const auto size = static_cast<Index>(members.size());
  Dense part(size, size);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) part(i, j) = matrix(members[i], members[j]);
  }
  return part;
}

Vector equicorrelated(const Dense& bound, double tolerance) {
  Dense factor = bound;
  factor_covariance(factor);
  const Vector spectrum = core::eigenvalues(bound);
  // The margin covers the eigenvalue's rounding error.
  const double least = spectrum[0] * (1 - tolerance) - 1e-15 * spectrum.maxCoeff();
  return Vector::Constant(bound.rows(), std::clamp(least, 0.0, 1.0));
}

// Replaces the group's columns of `matrix` by their combinations in `basis`.
void change_columns(Dense& matrix, const Members& members, const Dense& basis) {
  Dense columns(matrix.rows(), basis.rows());
  for (Index j = 0; j < basis.rows(); ++j) columns.col(j) = matrix.col(members[j]);
  columns = core::product(columns, Op::none, basis, Op::none);
  for (Index j = 0; j < basis.rows(); ++j) matrix.col(members[j]) = columns.col(j);
}

void check(MatrixView covariance, const SeparationOptions& options) {
  using core::require;
  require(!covariance.empty(), "the covariance matrix is empty");
  core::require_symmetric(covariance, "the covariance matrix");
  require(options.knockoffs >= 1, "there must be at least 1 knockoff a gene, not ",
          options.knockoffs);
  require(options.entropy_factor > 0 && std::isfinite(options.entropy_factor),
          "the entropy factor must be positive, not ", options.entropy_factor);
  require(options.tolerance > 0 && options.tolerance < 1,
          "the tolerance must lie between 0 and 1, not ", options.tolerance);
  core::require_memory(48.0 * covariance.rows * covariance.rows, "s for a dense covariance matrix");
}

}  // namespace

Vector separation(core::ConstDenseRef covariance, const SeparationOptions& options) {
  const Vector variances = covariance.diagonal();
  core::require(variances.minCoeff() > 0, "the covariance matrix must be positive definite, but ",
                "has ", variances.minCoeff(), " on its diagonal");
  const std::vector<Members> sets = independent_sets(covariance);
  const bool shared = options.method == SeparationMethod::equicorrelated;
  const double room = 1 + 1 / static_cast<double>(options.knockoffs);
  Vector s(covariance.rows());
  const auto solve_set = [&](Index set) {
    const Members& members = sets[set];
    Dense bound = submatrix(covariance, members);
    const Eigen::ArrayXd scale = bound.diagonal().array().rsqrt();
    for (Index j = 0; j < bound.cols(); ++j) bound.col(j).array() *= scale * (room * scale[j]);
    const Vector own =
        shared ? equicorrelated(bound, options.tolerance) : newton_separation(bound, options);
    for (Index i = 0; i < own.size(); ++i) s[members[i]] = own[i];
  };
  // A large set keeps the threads busy by itself.
  constexpr std::size_t large = 512;
  std::vector<Index> small_sets;
  for (Index set = 0; set < static_cast<Index>(sets.size()); ++set) {
    if (sets[set].size() < large) {
      small_sets.push_back(set);
    } else {
      solve_set(set);
    }
  }
  core::parallel_for(static_cast<Index>(small_sets.size()),
                     [&](Index task) { solve_set(small_sets[task]); });
  if (shared) s.setConstant(s.minCoeff());
  return s.cwiseProduct(variances);
}

// Each group is turned into its canonical variables: combinations that are uncorrelated, both
// outright and given all other groups. A diagonal s for those is a block-diagonal S for the genes.
Dense group_separation(core::ConstDenseRef covariance, IndexView groups,
                       const SeparationOptions& options) {
  std::map<std::int64_t, Members> by_label;
  for (Index gene = 0; gene < groups.size; ++gene) by_label[groups[gene]].push_back(gene);
  if (static_cast<Index>(by_label.size()) == groups.size) {
    return separation(covariance, options).asDiagonal();
  }
  Dense precision = covariance;
  factor_covariance(precision);
  core::invert_cholesky(precision);

  std::vector<Dense> bases, loadings;  // Canonical variables from genes, and genes from those.
  Dense canonical = covariance;
  for (const auto& [label, members] : by_label) {
    core::checkpoint();
    Dense root = submatrix(covariance, members);
    factor_covariance(root);
    const Dense half = core::product(submatrix(precision, members), Op::none, root, Op::none);
    Dense basis = core::eigensystem(core::product(root, Op::transpose, half, Op::none)).vectors;
    loadings.push_back(core::product(root, Op::none, basis, Op::none));
    core::solve_triangular(root, core::Side::left, Op::transpose, basis);
    change_columns(canonical, members, basis);
    bases.push_back(std::move(basis));
  }
  canonical.transposeInPlace();
  auto basis = bases.begin();
  for (const auto& [label, members] : by_label) change_columns(canonical, members, *basis++);
  core::mirror_lower(canonical);

  const Vector s = separation(canonical, options);
  Dense result = Dense::Zero(groups.size, groups.size);
  auto loading = loadings.begin();
  for (const auto& [label, members] : by_label) {
    for (Index j = 0; j < loading->cols(); ++j) loading->col(j) *= std::sqrt(s[members[j]]);
    const Dense block = core::gram(*loading++, Op::none);
    for (Index j = 0; j < block.cols(); ++j) {
      for (Index i = 0; i < block.rows(); ++i) result(members[i], members[j]) = block(i, j);
    }
  }
  return result;
}

}  // namespace knockoffs

std::vector<double> solve_separation(MatrixView covariance, const SeparationOptions& options,
                                     const Control& control) {
  const core::CallScope scope(control);
  knockoffs::check(covariance, options);
  return core::to_values(knockoffs::separation(core::to_dense(covariance), options));
}

Matrix solve_group_separation(MatrixView covariance, IndexView groups,
                              const SeparationOptions& options, const Control& control) {
  const core::CallScope scope(control);
  knockoffs::check(covariance, options);
  core::require(groups.data && groups.size == covariance.rows, "there are ", groups.size,
                " group labels for ", covariance.rows, " genes");
  return core::to_result(knockoffs::group_separation(core::to_dense(covariance), groups, options));
}

}  // namespace omicsieve
