// The constants of the robust interaction tests. See docs/methods/component-tests.md.
// `python -m bench.studies.kernel_ablation` measures what they earn.
#pragma once

#include "omicsieve/views.hpp"

namespace omicsieve::association {

// The model.

/// In robust standard deviations. Pulling residuals in from here costs 0.2% of the efficiency under
/// normal errors.
constexpr double kPullFrom = 2.5;
/// That deviation comes from this quantile of the residuals' sizes, which a tenth of outliers
/// cannot reach, and which under normal errors has the second value.
constexpr double kScaleQuantile = 0.85, kNormalScaleQuantile = 1.4395;
/// The prior deviation of each slope of the log variance. A variance of 1 + x² has a slope of 1.
constexpr double kVariancePrior = 0.5;
/// The prior deviation of a fixed effect, in log odds or log hazard for one standard deviation of
/// its column. It keeps the fit finite where genes separate the outcome.
constexpr double kFixedPrior = 2;
/// Wide priors, which only keep a fit finite: of the noise's log variance, and in standard errors
/// of a tested column that separates the outcome.
constexpr double kNoisePrior = 5, kTestedPrior = 30;
/// The tested columns are guarded against groups of lower order with this share of the noise's
/// variance. REML finds larger ones by itself.
constexpr double kGuardVariance = 0.03;
/// The lead test never counts for more than the others, which see every shape. Of the rest, single
/// columns never count for more than the kernel.
constexpr double kMostLeadWeight = 0.5;
constexpr double kSingleWeight = 0.5;
/// The kernel's first columns that are also tested singly. For three genes of one feature they hold
/// the curves of any two.
constexpr Index kSingleColumns = 8;
/// With fewer residual degrees of freedom there is no test.
constexpr Index kLeastResiduals = 5;

// Truncating and stopping. These bound the error and the cost.

/// A product of kernels keeps all but this share of its squared weights,
constexpr double kLostByProduct = 0.01;
/// and the products that are fitted may stop once they have this many columns between them,
constexpr Index kUsualProductColumns = 144;
/// if they then lack no more than this. What they lack of a flat spectrum passes for an
/// interaction.
constexpr double kMostLost = 0.05;
/// The limit for the tested product, and for the fitted ones together.
constexpr Index kMostProductColumns = 1024;
/// A product's kernel may have this many columns for each of its lines.
constexpr Index kColumnsPerLine = 8;
/// A scan's unknown causes are fitted if they give the lead product this many times the variance
/// that they give an unrelated column. Chance does so for a few tuples in a hundred.
constexpr double kRelated = 2;
/// In standard deviations. A smaller score is near enough to normal, and needs no second fit.
constexpr double kRefitFrom = 1;
/// REML's steps in each of its two rounds, and what settles groups that stand in for each other.
constexpr int kScoringSteps = 2;
constexpr double kDamping = 1e-3;
/// A fit stops once a step would move a chi-square by less, which moves a p-value by 1%.
constexpr double kFitTolerance = 0.02;
/// A column is spanned by others if they leave less than this share of its length.
constexpr double kSpanned = 1e-6;

}  // namespace omicsieve::association
