// The overall test's constants, in the order of docs/methods/overall-test.md.
#pragma once

#include <array>

#include "omicsieve/views.hpp"

namespace omicsieve::association::overall {

// Trimming a continuous outcome, in robust standard deviations. These were tuned for power, and
// `python -m bench.studies.kernel_ablation` measures what each earns. The level does not depend on
// them, since the law is that of the scores as trimmed.

/// Hampel's breaks. They are wide, since products of genes give a few extreme values that are
/// signal.
constexpr std::array<double, 3> kWideBreaks{4.5, 6.75, 10};
/// Normal errors pass this once in 16,000 samples.
constexpr double kFarResidual = 4;
/// The far values' shares of the squares between which the breaks close in.
constexpr double kClosingFrom = 0.28;
constexpr double kClosedFrom = 0.5;
/// One side's shares of the far squares between which its own breaks follow.
constexpr double kSideFrom = 0.05;
constexpr double kSideTo = 0.2;
/// The closed breaks, as shares of the far values' mean size. That has a limit, so that one gross
/// outlier cannot shelter the others.
constexpr std::array<double, 3> kClosedBreaks{0.6, 0.65, 0.78};
constexpr double kMostFarSize = 6.5;
/// The weight of each further layer in a product, with wide and with closed breaks. It gives back
/// to products the power that trimming takes.
constexpr double kLayerWeight = 1.25;
constexpr double kTrimmedLayerWeight = 1.55;

// The null law. `python -m bench.studies.level` measures these.

/// The log tails between which Pearson's curve is corrected and followed.
constexpr double kShallowest = -0.7, kDeepest = -20;
/// The curve errs less for permuted scores than for normal ones, so the correction stops short. It
/// errs least for a few scores with short tails, as with balanced cases and controls.
constexpr double kCorrectionShare = 0.95;
constexpr double kShortTailSlope = 2.1;
/// The largest factor on log p, which lets the moments alone rule a tuple out.
constexpr double kMostCorrection = 1.375;
/// A statistic that takes few values, as with rare variants, has an end at which Pearson's curve
/// falls to zero while the truth does not. So log p stays within this multiple of the spherical
/// one.
constexpr double kMostGain = 1.3;
/// Keeps the value of a gene that nearly determines the outcome below the largest eigenvalue.
constexpr double kLeastUnexplained = 0.1;

// Short cuts, whose errors the tests bound.

/// Lanczos' steps that give the largest eigenvalues roughly, and those that give the next so many.
constexpr Index kFirstSteps = 6, kMostSteps = 16, kTrustedValues = 5;
/// From here the matrix is in single precision, and its square is estimated.
constexpr Index kManySamples = 250;
/// Rows of the square that are computed, if the leading directions hold none of it.
constexpr double kRowsPerRemainder = 64;
/// What is left of a matrix is rounding below this share of its diagonal's length, or for kernels
/// in single precision of its trace.
constexpr double kRoundingShare = 1e-7, kRoundedShare = 2e-6;
/// A test stops early only if a bound misses the cut by this much in log p. The classical test's
/// bound, from the leading eigenvalues, must also miss it by this share.
constexpr double kCutMargin = 0.1, kSpectrumMargin = 0.05;
/// The tail for normal errors is not held within kMostCorrection, but is well inside it to here.
constexpr double kDeepestChecked = -12;
/// Above this p-value Student's t stands in for a feature's full law: it cannot lead a combination
/// that matters.
constexpr double kRoughAbove = 0.01;

}  // namespace omicsieve::association::overall
