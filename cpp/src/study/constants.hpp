// The null model's constants, in the order of docs/methods/null-model.md. `python -m
// bench.studies.designs` and `model_level` measure the error rates that they give, and
// `overall_power` what they cost. `scan_ablation` switches them off in turn.
#pragma once

#include "omicsieve/views.hpp"

namespace omicsieve::study {

/// A test needs this many degrees of freedom beyond the design.
constexpr Index kLeastFreedom = 3;

/// The ridge of a logistic or Cox fit is worth this many samples. It keeps the fit finite where the
/// covariates separate the outcome.
constexpr double kRidgeSamples = 1;
/// Huber's break, in standard deviations, for 95% efficiency under normal errors.
constexpr double kHuberBreak = 1.345;

/// Akaike's price of a column. A needless shape costs no more than its degrees of freedom.
constexpr double kColumnPrice = 2;
/// Shapes are added while the design has at most one column for this many units.
constexpr Index kUnitsPerColumn = 4;
/// The knots of the first spline that is tried. Each later one halves the intervals.
constexpr Index kFirstKnots = 4;
constexpr Index kMostKnots = 13;
/// More distinct values than this are a measurement and not batches.
constexpr Index kMostBatches = 100;
/// On each side of a threshold. With fewer, a step would only explain outliers away.
constexpr Index kLeastStepSamples = 5;

/// The level at which a covariate joins the variances. It is stricter than Akaike's rule, since
/// needless weights cost power.
constexpr double kVarianceLevel = 0.05;
/// The prior standard deviation of a log variance ratio, which keeps a tiny group's finite.
constexpr double kLogVariancePrior = 2;
/// In standard deviations, the farthest that a residual counts in an estimate of a variance.
constexpr double kFarthestResidual = 4;
/// A binary or survival residual's least variance, over the mean. Without one, a surprise that the
/// covariates all but rule out would have no bound.
constexpr double kLeastVariance = 0.02;

/// The largest share of the variance that subjects and relatives can take, so that V has an
/// inverse.
constexpr double kLargestShare = 0.999;

/// Rounds of swaps in a draw. Each leaves about half of the pairs as they were.
constexpr int kSwapRounds = 50;

}  // namespace omicsieve::study
