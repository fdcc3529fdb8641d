#include "study/variances.hpp"

#include <algorithm>
#include <cmath>

#include "distributions/tails.hpp"
#include "linalg/dense.hpp"
#include "runtime/checks.hpp"
#include "study/constants.hpp"
#include "study/residuals.hpp"
#include "study/shapes.hpp"

namespace omicsieve::study {

using Eigen::ArrayXd;
using linalg::Dense;
using linalg::Vector;

namespace {

struct VarianceCandidate {
  Index first, count;  ///< Of the covariates.
  Dense columns;
  bool is_trend = false;
};

// Where a two-valued covariate has its rarer value; empty for any other.
ArrayXd rarer_value(linalg::ConstVectorRef covariate) {
  const ArrayXd high = (covariate.array() == covariate.maxCoeff()).cast<double>();
  if (!(high == 1 || covariate.array() == covariate.minCoeff()).all()) return {};
  return high.mean() <= 0.5 ? high : 1 - high;
}

// Of each value but the least, if they are few.
Dense value_indicators(linalg::ConstVectorRef covariate) {
  const std::vector<double> values = few_values(covariate);
  Dense columns(covariate.size(), std::max<Index>(Index(values.size()) - 1, 0));
  for (Index k = 0; k < columns.cols(); ++k) {
    columns.col(k) = (covariate.array() == values[k + 1]).cast<double>();
  }
  return columns;
}

std::vector<VarianceCandidate> variance_candidates(const Dense& covariates) {
  std::vector<VarianceCandidate> candidates;
  // Neighbouring indicators that exclude each other are the levels of one factor.
  VarianceCandidate factor{0, 0, Dense(covariates.rows(), 0)};
  const auto close_factor = [&](Index next) {
    if (factor.count > 1) candidates.push_back(factor);
    factor = {next, 0, Dense(covariates.rows(), 0)};
  };
  for (Index j = 0; j < covariates.cols(); ++j) {
    const ArrayXd indicator = rarer_value(covariates.col(j));
    if (indicator.size() == 0) {
      close_factor(j + 1);
      // Ranks, of variance 1, so that a far value of a covariate does not get a far weight.
      candidates.push_back({j, 1, std::sqrt(12.0) * quantile_ranks(covariates.col(j)), true});
      candidates.push_back({j, 1, value_indicators(covariates.col(j))});
      continue;
    }
    candidates.push_back({j, 1, indicator});
    const Vector level = (covariates.col(j).array() == covariates.col(j).maxCoeff()).cast<double>();
    if (level.dot(factor.columns.rowwise().sum()) > 0) close_factor(j);
    factor.columns = with_independent(factor.columns, level);
    ++factor.count;
  }
  close_factor(0);
  return candidates;
}

// A sample that has a column to itself has no residual, and says nothing of its variance.
ArrayXd free_share(const Dense& basis) {
  return (1 - basis.rowwise().squaredNorm().array()).max(0);
}

}  // namespace

Vector fit_deviations(const Dense& columns, const Dense& basis, const Vector& residuals) {
  const Index size = residuals.size();
  if (columns.cols() == 0) return Vector::Ones(size);
  const ArrayXd free = free_share(basis);
  Dense terms = Dense::Ones(size, columns.cols() + 1);
  terms.rightCols(columns.cols()) = columns.rowwise() - columns.colwise().mean();
  Vector ridge = Vector::Constant(terms.cols(), 2 / (kLogVariancePrior * kLogVariancePrior));
  ridge[0] = 0;
  Dense information =
      linalg::gram(free.sqrt().matrix().asDiagonal() * terms, linalg::Op::transpose);
  information.diagonal() += ridge;
  runtime::require(linalg::cholesky(information), "the outcome's variance cannot be fitted");

  // Fisher's scoring for a gamma regression of the squares, from a start that ignores outliers.
  const double start =
      std::max(robust_scale(residuals, basis.cols()), 1e-3 * residuals.cwiseAbs().mean());
  const ArrayXd squares = (residuals / start).array().square();
  Vector coefficients = Vector::Zero(terms.cols());
  for (int step = 0; step < 500; ++step) {
    const ArrayXd ratios = squares * (-(terms * coefficients).array()).exp();
    // A gross outlier is trimmed from the tests, so it must not set the weights of the others.
    constexpr double farthest = kFarthestResidual * kFarthestResidual;
    const ArrayXd counted = (2 - ratios / farthest).max(0).min(1);
    Vector change = terms.transpose() * (counted * (ratios.min(farthest) - free)).matrix().eval() -
                    ridge.cwiseProduct(coefficients);
    linalg::solve_cholesky(information, change);
    const double length = (terms * change).cwiseAbs().maxCoeff();
    if (length < 1e-10) break;
    coefficients += change / std::max(length, 1.0);
  }
  coefficients[0] = 0;
  return ((terms * coefficients).array() / 2).exp();
}

VarianceTerms choose_variance_terms(const Dense& covariates, const Dense& basis,
                                    const Vector& residuals) {
  const Index size = residuals.size();
  const std::vector<VarianceCandidate> candidates = variance_candidates(covariates);
  const auto trends =
      static_cast<double>(std::count_if(candidates.begin(), candidates.end(),
                                        [](const auto& candidate) { return candidate.is_trend; }));
  const ArrayXd free = free_share(basis);
  Dense terms = Dense::Ones(size, 1);
  VarianceTerms chosen{Dense(size, 0), {}};
  while (!candidates.empty()) {
    // Klotz's scores: as good as squares for normal errors, and valid for any.
    const ArrayXd sizes = residuals.array().abs() / free.max(1e-9).sqrt() /
                          fit_deviations(chosen.columns, basis, residuals).array();
    // Sizes that differ by rounding alone are tied.
    const Vector ranks = quantile_ranks((sizes / sizes.mean() * 1e7).round());
    const Vector halves = ((ranks.array() + 1) / 2).matrix().unaryExpr(&normal_quantile);
    const Dense fitted = linalg::orthonormal_basis(terms);
    const Vector values =
        off_basis(fitted, (free > 1e-6).select(halves.array().square(), 1).matrix());
    if (!(values.norm() > 1e-6)) break;
    const Vector scores = values.normalized() * std::sqrt(double(size - terms.cols()));

    const VarianceCandidate* best = nullptr;
    double best_log_p = std::log(kVarianceLevel);
    for (const VarianceCandidate& candidate : candidates) {
      const Addition added = score_addition(fitted, candidate.columns, scores);
      if (added.freedom == 0 || terms.cols() + added.freedom > size / kUnitsPerColumn) continue;
      // Trends share the level, since a study may have dozens of principal components.
      const double log_p = distributions::log_chi2_tail(added.chi_square, double(added.freedom)) +
                           (candidate.is_trend ? std::log(trends) : 0);
      if (log_p < best_log_p) best_log_p = log_p, best = &candidate;
    }
    if (!best) break;
    terms = with_independent(terms, best->columns);
    if (terms.cols() == fitted.cols()) break;
    chosen.columns = terms.rightCols(terms.cols() - 1);
    for (Index k = 0; k < best->count; ++k) chosen.covariates.push_back(best->first + k);
  }
  std::sort(chosen.covariates.begin(), chosen.covariates.end());
  chosen.covariates.erase(std::unique(chosen.covariates.begin(), chosen.covariates.end()),
                          chosen.covariates.end());
  return chosen;
}

Vector shrunken_predictor(OutcomeFamily& family, const Dense& basis) {
  const Fit level = fit_columns(family, basis.leftCols(1));
  const Fit full = fit_columns(family, basis);
  const double gain = level.deviance - full.deviance, by_chance = double(basis.cols());
  const double real = gain > by_chance ? 1 - by_chance / gain : 0;
  const Vector predictor = level.predictor + real * (full.predictor - level.predictor);
  Vector residuals;
  family.evaluate(predictor, residuals);
  return predictor;
}

Vector shrunken_chances(VectorView events, const Dense& basis) {
  const Vector equal = Vector::Constant(events.size, 0.5);
  const auto [least, largest] = std::minmax_element(events.begin(), events.end());
  if (basis.cols() == 1 || *least == *largest) return equal;
  const ArrayXd predictor = shrunken_predictor(*make_family(Family::binary, events), basis);
  if (predictor.maxCoeff() - predictor.minCoeff() < 1e-9) return equal;
  return 1 / (1 + (-predictor).exp());
}

}  // namespace omicsieve::study
