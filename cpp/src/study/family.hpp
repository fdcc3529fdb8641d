// An outcome's likelihood as a function of the linear predictor. The null model, the search for
// lead genes, the composite test and Grace all fit an outcome through it.
#pragma once

#include <memory>

#include "linalg/types.hpp"
#include "omicsieve/study.hpp"

namespace omicsieve::study {

/// Holds a copy of the outcome and the state of the last evaluation, so each thread needs its own.
class OutcomeFamily {
 public:
  virtual ~OutcomeFamily() = default;

  /// Returns half the deviance, and writes its negative gradient to `residual`.
  virtual double evaluate(const linalg::Vector& predictor, linalg::Vector& residual) = 0;

  /// Whether the Hessian is the identity everywhere. If so, the two below do nothing.
  virtual bool least_squares() const { return false; }

  /// Keeps the Hessian at the predictor last evaluated.
  virtual void freeze_curvature() {}

  /// Multiplies by the Hessian that was kept.
  virtual void curve(linalg::Vector& /*direction*/) {}

  /// X'HX, for the Hessian H at the predictor last evaluated, which it keeps.
  linalg::Dense information(linalg::ConstDenseRef columns);

  /// Each residual's variance at the predictor last evaluated, up to the dispersion.
  virtual linalg::Vector variances() const = 0;

  /// The log-likelihood that one sample's outcome would have with another predictor, less any term
  /// without it. The rest of the model is as last evaluated.
  virtual double log_likelihood(Index sample, double predictor) const = 0;
};

/// Keeps exponentials, and their squares, normal numbers.
constexpr double kLeastExponent = -300;

/// Refuses several classes, which are taken one against the rest: see Model::responses.
std::unique_ptr<OutcomeFamily> make_family(Family family, VectorView y, VectorView event = {});

struct Fit {
  linalg::Vector predictor;
  linalg::Vector residuals;  ///< The outcome less its mean; for survival, martingale residuals.
  linalg::Vector variances;
  double deviance = 0;
};

/// Maximum likelihood on orthonormal columns, with the family left evaluated there. A ridge worth
/// about one sample keeps the fit finite where the columns separate the outcome; least squares
/// have none.
Fit fit_columns(OutcomeFamily& family, linalg::ConstDenseRef basis);

}  // namespace omicsieve::study
