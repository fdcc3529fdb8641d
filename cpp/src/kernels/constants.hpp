// The constants of the robust kernels, for docs/methods/overall-test.md and component-tests.md.
// `python -m bench.studies.kernel_ablation` measures what they earn.
#pragma once

#include "omicsieve/views.hpp"

namespace omicsieve::kernels {

// Standardizing. The bulk of a feature is all but its farthest tenth.

/// The end of the bulk of |z| for a standard normal z.
constexpr double kNormalBulk = 1.645;
/// In standard deviations. A value past it has no part in a feature's scale. A normal feature has
/// one such value in 16,000.
constexpr double kFarthest = 4;
/// A sample this many times as far from the centre as the end of the bulk has no weight.
constexpr double kNoWeightFrom = 2.5;
/// A sample keeps all its weight up to this share of that distance, so that the tails of a normal
/// feature, and a subgroup that the bulk reaches, are untouched.
constexpr double kFullWeightUntil = 0.7;
/// A feature whose bulk reaches this many times as far on one side has a long tail, as counts do.
constexpr double kLopsided = 2.5;
/// The logarithm of such a feature starts from this share of its median.
constexpr double kLogOffset = 0.25;
/// Copy-number calls have this many values, which are categories and take no logarithm.
constexpr Index kCallLevels = 5;

// Truncating. These bound the error and the cost, and no error rate depends on them.

/// From this many samples an exact factor stands in for a whole kernel, if it has no more columns
/// than that, and so many samples for each.
constexpr Index kFactoredFrom = 1000, kSamplesPerFactor = 8;
/// Pivoted Cholesky stops once it lacks this share of the centred kernel's trace.
constexpr double kLostTrace = 0.01;
constexpr Index kMostPivots = 512;
/// A factor lacks at most this share of its kernel's squared Frobenius norm,
constexpr double kLostByGene = 0.001;
/// unless that would take more columns than this.
constexpr Index kMostGeneColumns = 32;
/// The cosines of a feature's ranks. They leave 1 / (12 π²) of the square of a step's height.
constexpr Index kCosines = 12;
/// A gene with more features has steps in its lead alone, and this many straight lines.
constexpr Index kFewFeatures = 5;

}  // namespace omicsieve::kernels
