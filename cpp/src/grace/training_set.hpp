// A problem's samples laid out for the solver, with some held out for cross-validation.
#pragma once

#include <functional>
#include <memory>

#include "grace/solver.hpp"
#include "omicsieve/grace.hpp"

namespace omicsieve::grace {

/// Throws std::invalid_argument unless the problem can be fitted.
void check_problem(const GraceProblem& problem);
void check_penalties(VectorView values, const char* name);
void check_options(const GraceOptions& options);

/// The intercept and covariates are made orthogonal on the training samples and projected out of
/// the genes. That changes no fit, and spares the solver their correlation with the genes.
class TrainingSet {
 public:
  /// Holds out the samples whose entry in `folds` is `held_out`. With no folds, none.
  explicit TrainingSet(const GraceProblem& problem, IndexView folds = {}, Index held_out = 0);

  Index held_out_count() const { return samples_ - training_; }
  double largest_l1() const { return 2 * solver_->largest_l1(); }

  /// Fits at each l1, largest first, and calls visit(position in l1) after each. Penalties are as
  /// in omicsieve/grace.hpp, for all samples. Returns how many fits did not converge.
  Index walk_path(VectorView l1, double l_graph, double l2, double tolerance,
                  const std::function<void(Index)>& visit);

  // Of the present fit.
  double held_out_deviance();
  void store_fit(GracePath& path, Index position) const;

 private:
  void copy_samples(const std::vector<Index>& rows);
  void orthogonalize_covariates(const std::vector<Index>& rows);

  const GraceProblem& problem_;
  Index samples_ = 0, training_ = 0;
  core::Dense columns_;  // The genes, then the basis. Training rows come first.
  core::Vector y_, event_;
  Index basis_size_ = 0;
  core::Dense basis_to_covariates_;  // The basis is [1, covariates] times this.
  core::Dense projections_;          // Of the genes on the basis.
  core::Vector y_projection_;        // Of a continuous outcome, which the solver never sees.
  Index first_unpenalized_ = 0;      // The solver's first column of the basis.

  std::unique_ptr<Loss> loss_, scoring_loss_;
  std::unique_ptr<Solver<double>> solver_;
  core::Vector path_start_;  // The first fit of the last path.
  core::Vector predictor_, residual_;
};

}  // namespace omicsieve::grace
