// The fit of a tuple's effects of lower order: a ridge regression whose penalties come from REML.
#pragma once

#include <memory>

#include "association/component/terms.hpp"

namespace omicsieve::association {

/// Least squares with a penalty on each coefficient's square, for columns that are weighted.
struct Ridge {
  Ridge() = default;
  Ridge(linalg::Dense columns, const linalg::Vector& penalties);

  /// H, of which HH' gives the fitted values.
  linalg::Dense hat;
  linalg::Vector leverages;
  /// The Cholesky factor of the information.
  linalg::Dense root;

  linalg::Vector residuals(const linalg::Vector& values) const {
    return values - hat * (hat.transpose() * values).eval();
  }
};

/// Thrown if too few samples are left, or the lower orders leave no noise to test against.
struct NoFit {};

class LowerFit {
 public:
  virtual ~LowerFit() = default;

  /// Fits Terms::lower. The terms must outlive the fit.
  static std::unique_ptr<LowerFit> of(const study::Model& model, const Terms& terms);

  /// To rows whose errors are independent, with a variance of 1.
  virtual linalg::Dense weigh(linalg::ConstDenseRef columns) const = 0;
  /// Of the weighted columns whose variance is not zero.
  const Ridge& ridge() const { return ridge_; }
  const linalg::Vector& residuals() const { return residuals_; }
  /// The degrees of freedom of the noise's variance, or 0 if it is known.
  virtual double freedom() const = 0;

  /// The columns less their ridge fit by the tuple's own lower orders, whatever REML made of those.
  /// An effect of lower order that the fit missed then hardly moves their scores.
  linalg::Dense guarded(linalg::Dense columns) const;

  /// The square of a column's score over its variance. 0 if the fit spans the column.
  double squared_score(const linalg::Vector& column) const;
  /// What the square of the column's score must be multiplied by to have a chi-square's tail.
  /// It leaves a score within kRefitFrom alone, and brings none below that but for a dispersion.
  virtual double tail_factor(const linalg::Vector& column) const = 0;

  struct Estimate {
    double value, standard_error;
  };
  /// The coefficient of the last fixed effect.
  virtual Estimate last_fixed() const = 0;

 protected:
  explicit LowerFit(const Terms& terms)
      : terms_(terms), variances_(linalg::Vector::Zero(terms.groups())) {}

  /// REML steps for the groups' variances, which renew `active_`. `roots` are those of the rows'
  /// weights. If `estimates_noise`, returns the factor by which the noise's variance was off.
  double fit_variances(const linalg::Vector& roots, const linalg::Vector& outcome,
                       bool estimates_noise);

  const Terms& terms_;
  linalg::Dense active_;  // The fixed effects, then random ones times their deviations.
  Ridge ridge_;
  linalg::Vector residuals_;

 private:
  linalg::Vector variances_;
  linalg::Vector weights_;  // Those of `information_`.
  linalg::Dense information_;
};

/// For a continuous outcome, whose variance may follow the genes.
std::unique_ptr<LowerFit> normal_fit(const study::Response& response, const Terms& terms);
/// For a binary or survival outcome.
std::unique_ptr<LowerFit> likelihood_fit(const study::Response& response, const Terms& terms);

}  // namespace omicsieve::association
