#include "study/checks.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/dense.hpp"
#include "runtime/checks.hpp"
#include "study/constants.hpp"
#include "study/rules.hpp"

namespace omicsieve::study {

using runtime::require;

namespace {

void check_outcome(const Outcome& outcome) {
  const FamilyRules& rules = rules_of(outcome.family);
  const auto [least, largest] = std::minmax_element(outcome.y.begin(), outcome.y.end());
  require(rules.is_censored() || *least < *largest, "the outcome y is constant");
  rules.check(outcome.y, outcome.event);
}

void check_kinship(MatrixView kinship, Index samples) {
  runtime::require_symmetric(kinship, "kinship");
  require(kinship.rows == samples, "y has ", samples, " samples and kinship has ", kinship.rows);
  for (Index i = 0; i < samples; ++i) {
    require(kinship(i, i) > 0,
            "kinship must have a positive diagonal: a sample is related to itself");
  }
  runtime::require_memory(40.0 * double(samples) * double(samples),
                          "a model with a kinship matrix");
}

}  // namespace

bool is_zero_or_one(VectorView values) {
  return std::all_of(values.begin(), values.end(), [](double v) { return v == 0 || v == 1; });
}

linalg::Dense checked_covariates(const Study& study) {
  const Index samples = study.outcome.y.size, count = study.covariates.cols;
  runtime::require_finite(study.outcome.y, "y");
  runtime::require_finite(study.covariates, "covariates");
  require(count == 0 || study.covariates.rows == samples, "y has ", samples,
          " samples and the covariates have ", study.covariates.rows);
  require(samples > count + kLeastFreedom, "there are ", samples, " samples, and ", count,
          " covariates need at least ", count + kLeastFreedom + 1);
  require(study.subjects.empty() || study.subjects.size == samples, "y has ", samples,
          " samples and subjects has ", study.subjects.size);
  check_outcome(study.outcome);
  if (!study.kinship.empty()) check_kinship(study.kinship, samples);
  if (count == 0) return linalg::Dense(samples, 0);

  linalg::Dense covariates = linalg::to_dense(study.covariates);
  bool all_vary = true;
  for (Index j = 0; j < count; ++j) {
    auto column = covariates.col(j);
    all_vary = all_vary && column.maxCoeff() > column.minCoeff();
    // The second pass takes off what rounding left of a large offset.
    for (int pass = 0; pass < 2; ++pass) column.array() -= column.mean();
    column /= column.stableNorm() / std::sqrt(double(samples));
  }
  require(all_vary && linalg::orthonormal_basis(covariates).cols() == count,
          "the covariates are collinear: one is constant, or a combination of others");
  return covariates;
}

}  // namespace omicsieve::study
