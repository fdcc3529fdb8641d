// How the variance of an outcome follows its covariates.
#pragma once

#include <cstdint>
#include <vector>

#include "study/family.hpp"

namespace omicsieve::study {

struct VarianceTerms {
  linalg::Dense columns;  ///< Of the log variance, without the intercept.
  std::vector<std::int64_t> covariates;
};

/// The covariates that the size of a continuous outcome's residuals follows, by forward selection.
VarianceTerms choose_variance_terms(const linalg::Dense& covariates, const linalg::Dense& basis,
                                    const linalg::Vector& residuals);

/// Standard deviations whose logarithm is linear in `columns`. `basis` spans the mean's design.
linalg::Vector fit_deviations(const linalg::Dense& columns, const linalg::Dense& basis,
                              const linalg::Vector& residuals);

/// The fitted predictor less the part of its spread that is chance, by Copas's factor.
/// The family is left evaluated there.
linalg::Vector shrunken_predictor(OutcomeFamily& family, const linalg::Dense& basis);

/// Each unit's chance of a 1, from the shrunken predictor of a logistic fit. All are ½ if the
/// design tells none from another.
linalg::Vector shrunken_chances(VectorView events, const linalg::Dense& basis);

}  // namespace omicsieve::study
