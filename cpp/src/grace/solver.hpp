// The solver behind every penalized fit. It minimizes
//
//   loss(Xb) + l1 Σ weight_j |b_j| + ½ l_graph b'Lb + ½ l2 |b|²
//
// with loss = ½RSS or -loglik. It minimizes a quadratic model on a working set, computes the true
// slopes there, and admits the outside columns that violate their KKT conditions, until none does.
#pragma once

#include "grace/design.hpp"
#include "grace/loss.hpp"
#include "grace/working_set.hpp"

namespace omicsieve::grace {

/// Which columns outside the working set are checked before a fit ends.
enum class Check {
  all,
  /// Those within three standard deviations of a violation, if the residual had moved in a random
  /// direction since all were last checked. The rule treats a gene's copies alike.
  likely,
};

/// For float or double columns. Each fit starts from the one before, and reuses its working set.
/// Identical columns get equal coefficients only to about tolerance * l1 / l2.
template <class Scalar>
class Solver {
 public:
  /// Borrows all three, and fits the unpenalized columns. `laplacian` has a row a gene.
  Solver(const Design<Scalar>& design, Loss& loss, SparseView laplacian = {});

  /// One a gene, one a penalized column, or none for all ones. Infinity holds a column at zero.
  void set_weights(VectorView weights);

  /// Returns whether every KKT condition holds to `tolerance` times l1, or to rounding.
  bool solve(const Penalty& penalty, double tolerance, Check check = Check::all);

  /// Sets where the next fit starts, one value a column.
  void start_from(core::ConstVectorRef coefficients);

  /// Starts the next fit of a path at b + ratio (b - the b of the last call), without sign changes.
  void extrapolate(double ratio);

  /// One a column.
  const core::Vector& coefficients() const { return coefficients_; }
  /// Columns that include all those with a nonzero coefficient.
  const std::vector<Index>& candidates() const { return set_.columns; }
  Index nonzeros() const;
  /// Twice the loss.
  double deviance() const { return 2 * loss_value_; }
  /// The loss's negative gradient: y - Xb for least squares.
  const core::Vector& residual() const { return residual_; }

  /// Before any fit: the least l1 at which no gene of positive weight would enter.
  double largest_l1() const;

 private:
  struct Candidate {
    double excess;  // Of the slope's size over the threshold.
    Index column;
  };

  double threshold(Index column) const;
  void set_thresholds();
  double evaluate();
  bool converge_working_set(double target);
  void drop_idle_members();
  void correlate_all();
  bool find_violators(double target, Check check);
  bool admit_candidates();

  Design<Scalar> design_;
  Loss& loss_;
  CopyLaplacian laplacian_;
  WorkingSet<Scalar> set_;
  core::Vector weights_;
  Penalty penalty_;

  core::Vector coefficients_, earlier_coefficients_;
  core::Vector predictor_, residual_, pull_;
  VectorOf<Scalar> rounded_residual_;
  double loss_value_ = 0;
  double objective_ = 0;

  // Every column's product with one earlier residual bounds its product with the present one.
  VectorOf<Scalar> norms_, reference_residual_, reference_products_;
  std::vector<Candidate> candidates_;
  std::vector<Index> doubtful_, likely_;
  double first_slope_ = 0;  // The largest, before any gene entered.
  double rounding_ = 0;     // Of a slope.
};

}  // namespace omicsieve::grace
