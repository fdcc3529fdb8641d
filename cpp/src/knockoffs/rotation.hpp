// Knockoffs share the genes' parts along the covariates and the factors. In coordinates whose first
// axes span those, noise is drawn for the other axes alone, and nothing needs projecting.
#pragma once

#include "linalg/types.hpp"

namespace omicsieve::knockoffs {

/// An orthogonal matrix Q, kept as Householder reflections: Q = I - V T V'.
class Rotation {
 public:
  Rotation() = default;
  /// Q's first columns are, up to sign, the orthonormal columns of `basis`.
  explicit Rotation(linalg::Dense basis);

  /// How many columns the basis had.
  Index rank() const { return reflectors_.cols(); }

  /// a = Q'a.
  void apply(linalg::DenseRef a) const;
  void apply(linalg::DenseFRef a) const;
  /// a = Qa.
  void undo(linalg::DenseRef a) const;
  void undo(linalg::DenseFRef a) const;

 private:
  linalg::Dense reflectors_;  // V
  linalg::Dense weighted_;    // VT
  linalg::DenseF single_reflectors_, single_weighted_;
};

/// An orthonormal basis of an intercept and the covariates.
linalg::Dense covariate_basis(MatrixView covariates, Index samples);

}  // namespace omicsieve::knockoffs
