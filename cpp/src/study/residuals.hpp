// Residuals that outliers cannot spoil, from which the model's shapes and variances are chosen.
#pragma once

#include <functional>
#include <vector>

#include "linalg/types.hpp"

namespace omicsieve::study {

/// The positions of the values in rising order, with ties in their own.
std::vector<Index> rising_order(linalg::ConstVectorRef values);

/// From 0 to 1 exclusive, by Blom's rule, with tied values sharing their mean rank.
linalg::Vector quantile_ranks(linalg::ConstVectorRef values);

double normal_quantile(double probability);

/// The standard deviation of normal errors whose residuals on `columns` terms have this median
/// size.
double robust_scale(const Eigen::ArrayXd& residuals, Index columns);

/// Iteratively reweighted least squares on an orthonormal basis, which moves the residuals in
/// place.
void reweigh(const linalg::Dense& basis, linalg::Vector& residuals,
             const std::function<Eigen::ArrayXd(const Eigen::ArrayXd&)>& weights_of);

/// Turns least-squares residuals into those of Huber's fit.
void refit_by_huber(const linalg::Dense& basis, linalg::Vector& residuals);

/// What linalg::project_out() leaves of a copy of the values.
linalg::Vector off_basis(linalg::ConstDenseRef basis, linalg::ConstVectorRef values);

/// Columns that a design could take on, and the score statistic of values against them.
struct Addition {
  Index freedom = 0;
  double chi_square = 0;
};

/// `values` have a variance of about 1, and `basis` is orthonormal.
Addition score_addition(linalg::ConstDenseRef basis, const linalg::Dense& columns,
                        linalg::ConstVectorRef values);

/// The positions of the columns that add to `left` and to those before them.
std::vector<Index> independent_columns(const linalg::Dense& left, linalg::ConstDenseRef columns);

/// `left` followed by those columns.
linalg::Dense with_independent(const linalg::Dense& left, linalg::ConstDenseRef columns);

}  // namespace omicsieve::study
