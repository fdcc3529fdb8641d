// The null model: what the outcome looks like without the genes. See docs/methods/null-model.md.
//
//   samples --to_units--> units --whitening--> errors that are independent, with equal variances
//
// A column g of features has the score (TAg)'e, where A is to_units, T is whitening and e is
// errors. A kernel K enters as T A K A'T'.
#pragma once

#include <memory>
#include <vector>

#include "omicsieve/study.hpp"
#include "runtime/random.hpp"
#include "study/family.hpp"
#include "study/row_map.hpp"
#include "study/shape_column.hpp"

namespace omicsieve::study {

class Relatives;

struct ModelOptions {
  /// If not, covariates are straight lines with equal variances, and any outcome but survival is
  /// fitted by least squares, as the classical and the papers' methods have it.
  bool adaptive = true;
  /// Knockoffs need independent rows of genes, so subjects are averaged or contrasted, and are
  /// never a variance component.
  bool independent_rows = false;
  /// Replace a continuous outcome by its normal scores, which skew and outliers cannot spoil.
  bool normal_scores = false;
};

/// One outcome and its fit, with a row for each unit.
struct Response {
  Family family = Family::continuous;  ///< Never multiclass.
  linalg::Vector y, event;
  Fit fit;  ///< On the design, and for a continuous outcome with the variances that it follows.
  /// It is the identity if nothing more is needed, and diagonal unless subjects or relatives are
  /// variance components. Its scale is such that a diagonal one has a mean square of 1.
  RowMap whitening;
  /// The diagonal part of the whitening, with a mean square of 1: the standard deviations of a
  /// binary or survival outcome's residuals, or the inverse ones of a continuous outcome.
  linalg::Vector scales;
  /// Orthonormal, spanning the whitened design.
  linalg::Dense basis;
  /// The whitened residuals, orthogonal to `basis`.
  linalg::Vector errors;
  /// An error's variance under the model: estimated if continuous, and otherwise known.
  double dispersion = 1;
  /// Orthonormal, spanning the design.
  linalg::Dense design_basis;

  std::unique_ptr<OutcomeFamily> likelihood() const;
};

struct Model {
  /// The identity, unless subjects are averaged or contrasted.
  RowMap to_units;
  /// With a row for each unit: the intercept, the covariates, then their steps and curves. It has
  /// full rank, so it lacks a covariate that averaging or contrasting leaves nothing of.
  linalg::Dense design;
  /// Those steps and curves, as functions of the covariates that were given.
  std::vector<ShapeColumn> shape_columns;
  /// One, but for several classes: then each class against the rest.
  std::vector<Response> responses;
  ModelSummary summary;

  // What with_columns() fits again.
  bool adaptive = true;
  linalg::Dense variance_columns;
  std::shared_ptr<const Relatives> relatives;

  const Response& response() const { return responses.front(); }
  Index samples() const { return to_units.cols(); }
  Index units() const { return to_units.rows(); }
  /// T A values, for a matrix with a row for each sample.
  linalg::Dense whiten(linalg::ConstDenseRef values) const;
};

/// Checks the study. It refuses a constant outcome, collinear covariates, covariates that explain
/// all of the outcome, and too few samples. With `adaptive`, a continuous outcome with two values
/// is taken as binary.
Model fit_model(const Study& study, const ModelOptions& options = {});

/// The model with further columns, a row for each sample, as straight lines: lead genes, for
/// example. Those that add to the design come last in it. Shapes and the units stay, and the fit
/// and the whitening are made anew.
Model with_columns(const Model& model, linalg::ConstDenseRef columns);

/// The errors of a new outcome drawn from the model, orthogonal to the basis. The draw deals the
/// observed outcomes out anew, each order as often as the model would give it.
linalg::Vector draw_errors(const Response& response, runtime::RandomStream stream);

/// Blom's normal scores, with tied values sharing their mean rank.
linalg::Vector normal_scores(linalg::ConstVectorRef values);

}  // namespace omicsieve::study
