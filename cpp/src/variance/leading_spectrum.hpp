// A few numbers that stand in for the whole spectrum of the overall statistic's matrix.
#pragma once

#include "variance/quadratic_form.hpp"

namespace omicsieve::variance {

/// The largest eigenvalues, which decide the upper tail, and two more values that have the count
/// and the first three moments of the rest.
Spectrum leading_spectrum(const QuadraticForm& form, const PatternAccumulator& patterns);

/// The form as FF' + rest P: its leading eigenvectors, and the mean of the other eigenvalues.
struct LeadingPart {
  core::Dense factor;
  double rest = 0;
};

LeadingPart leading_part(const QuadraticForm& form, const PatternAccumulator& patterns, Index rank);

}  // namespace omicsieve::variance
