// An outcome's likelihood as a sum of squares, which is exact for a continuous one. For any other
// it has the likelihood's slope at the present fit, and its mean curvature in every direction.
#pragma once

#include <memory>

#include "selection/heavy_tails.hpp"

namespace omicsieve::selection {

/// The scaling of the factors' rows that knockoffs::Model::damping describes.
class Damping {
 public:
  explicit Damping(const knockoffs::Model& model);

  /// Damps the columns, and gives them unit length.
  void apply(linalg::DenseFRef columns) const;
  const Eigen::ArrayXf& rows() const { return rows_; }
  /// For each gene, what brings a damped copy back to about unit length.
  const Eigen::ArrayXf& scales() const { return scales_; }
  /// Turns such a column's coefficient into the effect of one standard deviation of its gene.
  const Eigen::ArrayXd& effect_units() const { return effect_units_; }

 private:
  Index factors_;
  Eigen::ArrayXf rows_, scales_;
  Eigen::ArrayXd effect_units_;
};

/// Its vectors are in the knockoff model's coordinates, with the factors damped.
class WorkingOutcome {
 public:
  /// Borrows the model.
  WorkingOutcome(const knockoffs::Model& model, const study::Response& response);

  /// Call it when the caller's changes to `residual` are to take effect.
  void refresh();
  bool is_exact() const { return family_->least_squares(); }

  /// The working outcome less the genes' part of the fit.
  linalg::VectorF residual;
  double noise = 1;  ///< Its variance.
  Tails shape;       ///< Of the noise.

 private:
  void expand();

  const knockoffs::Model& model_;
  std::unique_ptr<study::OutcomeFamily> family_;
  linalg::Vector working_;  // A value for each sample.
  linalg::Vector predictor_;
  Tails null_shape_;
};

}  // namespace omicsieve::selection
