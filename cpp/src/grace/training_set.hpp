// A problem's samples laid out for the solver, with some held out for cross-validation.
#pragma once

#include <functional>
#include <memory>

#include "grace/solver.hpp"
#include "omicsieve/grace.hpp"

namespace omicsieve::grace {

/// The intercept and covariates are made orthogonal on the training samples and projected out of
/// the genes. That changes no fit, and spares the solver their correlation with the genes.
template <class Scalar>
class TrainingSet {
 public:
  /// Holds out the samples whose entry in `folds` is `held_out`. With no folds, none.
  explicit TrainingSet(const GraceProblem& problem, IndexView folds = {}, Index held_out = 0);

  double largest_l1() const { return 2 * solver_->largest_l1(); }

  /// Whether a TrainingSet<float> could tell a KKT violation of this size from rounding.
  bool single_precision_resolves(double violation) const;

  /// Fits at each l1, largest first, and calls visit(position in l1) after each. Penalties are as
  /// in omicsieve/grace.hpp, for all samples. Returns how many fits did not converge.
  Index walk_path(VectorView l1, double l_graph, double l2, double tolerance,
                  const std::function<void(Index)>& visit);

  /// The same, keeping the fits.
  GracePath fit_path(VectorView l1, double l_graph, double l2, double tolerance);

  /// Of the present fit.
  double held_out_deviance();

 private:
  void project(core::VectorRef column, core::VectorRef amounts) const;
  void build_basis(const std::vector<Index>& rows);
  void copy_genes(const std::vector<Index>& rows);
  void copy_outcome(const std::vector<Index>& rows);
  void store_fit(GracePath& path, Index position) const;

  const GraceProblem& problem_;
  Index samples_ = 0, training_ = 0;
  MatrixOf<Scalar> columns_;  // The genes, then the basis. Training rows come first.
  core::Vector y_, event_;
  double longest_gene_ = 0;

  // Below its samples, each basis vector holds its coefficients on 1 and on the covariates.
  core::Dense basis_;
  Index basis_size_ = 0;
  core::Dense projections_;      // Of the genes on the basis.
  core::Vector y_projection_;    // Of a continuous outcome, which the solver never sees.
  Index first_unpenalized_ = 0;  // The solver's first column of the basis.

  std::unique_ptr<Loss> loss_, scoring_loss_;
  std::unique_ptr<Solver<Scalar>> solver_;
  core::Vector path_start_;  // The first fit of the last path.
  VectorOf<Scalar> sums_;
  core::Vector predictor_, residual_;
};

}  // namespace omicsieve::grace
