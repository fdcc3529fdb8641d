// The constants of the search for lead genes. See docs/methods/markers.md.
#pragma once

#include "omicsieve/views.hpp"

namespace omicsieve::study {

/// With this share of the samples on one value, a gene's normal scores are no longer near normal.
/// `python -m bench.studies.selection_ablation` measures it.
constexpr double kTiedShare = 0.1;
/// A tied gene's p-value is checked by resampling where it could be read as significant.
constexpr double kResampledBelow = 0.05;
/// A gene is explained if less of its length is left: single precision leaves about 1e-7.
constexpr double kUnexplainedLength = 1e-5;
/// The screens in single precision leave this margin, a hundred times their rounding error.
constexpr double kScreenSlack = 0.01;
/// A look-alike leaves a marker less than this share of its squared z-score: it explains most.
constexpr double kLookAlikeLeaves = 0.5;
/// Of the intervals.
constexpr double kConfidence = 0.95;
/// More rows are folded into so many, which estimate a variance to within 9%.
constexpr Index kProfileRows = 256;
/// Columns taken at once, which stay in the cache.
constexpr Index kGeneTile = 64;

}  // namespace omicsieve::study
