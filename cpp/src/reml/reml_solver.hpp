// REML by average-information steps, each a quadratic programme that keeps the variances in bounds.
#pragma once

#include "omicsieve/reml.hpp"
#include "reml/curvature.hpp"
#include "reml/mixed_model.hpp"

namespace omicsieve::mixed {

/// What the covariates leave of each component: tr(P₀Kⱼ) and tr(P₀KⱼP₀Kₖ) for P₀ = I - UU'.
struct Overlaps {
  linalg::Vector traces;
  linalg::Dense products;
};
Overlaps overlaps(const MixedModel& model);

/// Maximizes g'd - d'Hd/2 over d ≥ lower by an active set, from d = 0. `movable` marks the
/// entries that may change at all.
linalg::Vector bounded_newton_step(const linalg::Dense& hessian, const linalg::Vector& gradient,
                                   const linalg::Vector& lower, const linalg::Vector& movable);

enum class Scale {
  profiled,  ///< All variances are rescaled to the best common factor after each step.
  known,     ///< The noise's own factor stays at 1, as in a working model for a binary outcome.
};

class RemlSolver {
 public:
  /// Fits the first `fitted` components of the model, holding the others at zero.
  RemlSolver(MixedModel& model, linalg::Vector y, Index fitted, Scale scale = Scale::profiled);
  /// The same for a caller that goes on to converge(options). It starts close to the optimum.
  RemlSolver(MixedModel& model, linalg::Vector y, Index fitted, const RemlOptions& options);

  /// The same variances with another outcome, which needs no new factorization.
  void set_outcome(linalg::Vector y);
  /// Takes this share of the next step unchecked, and moves to another outcome and noise.
  void step_to_working_model(double length, linalg::Vector y, linalg::Vector noise);

  /// False, with nothing changed, if no step raises the likelihood, give or take `rounding`.
  bool step(double rounding = 0);
  /// Steps until decrement() is under the tolerance, and returns whether it is.
  bool converge(const RemlOptions& options);

  /// Twice the rise in log-likelihood that the next step promises.
  double decrement() const { return gradient_.dot(direction_); }
  const linalg::Vector& direction() const { return direction_; }
  double loglik() const { return loglik_; }
  int steps() const { return steps_; }
  const linalg::Vector& variances() const { return variances_; }
  /// The model is factored at variances() / scale(), and the next three follow its P.
  double scale() const { return scale_; }
  const linalg::Vector& outcome() const { return y_; }
  const linalg::Vector& residuals() const { return residuals_; }  ///< Py.
  const linalg::Dense& products() const { return products_; }     ///< KⱼPy.
  const linalg::Vector& traces() const { return traces_; }        ///< tr(PKⱼ).
  /// Each component's mean variance for θ = 1: exactly 0 if the covariates absorb it.
  const linalg::Vector& sizes() const { return sizes_; }
  /// Among the fitted components, at variances().
  const linalg::Dense& average_information() const { return information_; }
  /// Whether the likelihood still rises as the noise falls to nothing.
  bool noise_vanishes() const;
  /// 1 for each variance that is estimated and off its bound, and 0 for the others.
  linalg::Vector interior() const;

 private:
  linalg::Vector equal_shares() const;
  linalg::Vector approach(const linalg::Vector& start, const RemlOptions& options);
  linalg::Vector ahead(linalg::Vector origin, double length) const;
  void start_at(const linalg::Vector& variances);
  bool move_to(const linalg::Vector& variances);
  void evaluate();
  void plan_step();

  MixedModel& model_;
  linalg::Vector y_;
  Index fitted_;
  Scale scaling_;
  linalg::Vector sizes_;

  linalg::Vector factored_at_, variances_, residuals_, traces_, gradient_, direction_;
  linalg::Dense products_, information_;
  Curvature curvature_;
  double scale_ = 1, loglik_ = 0;
  double noise_fall_ = 0.1;  // The least that a step may leave of the noise.
  double reach_ = 1;         // How many times longer than the curvature suggests a step is.
  int steps_ = 0;
};

}  // namespace omicsieve::mixed
