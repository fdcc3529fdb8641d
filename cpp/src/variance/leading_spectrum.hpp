// A few numbers that stand in for the whole spectrum of the overall statistic's matrix.
#pragma once

#include "variance/quadratic_form.hpp"

namespace omicsieve::variance {

/// Orthonormal directions that hold the form's leading eigenvectors, by Lanczos' method.
struct Krylov {
  explicit Krylov(const QuadraticForm& form);

  core::Dense directions;
  core::Dense images;  ///< A times the directions.
  core::Tridiagonal reduced;
  core::Vector values;  ///< Its eigenvalues, in rising order.
};

/// The largest eigenvalues, which decide the upper tail, and two more values that have the count
/// and the first three moments of the rest.
Spectrum leading_spectrum(const Krylov& krylov, const PatternSums& sums, Index freedom);

/// The form as FF' + rest P: its leading eigenvectors, and the mean of the other eigenvalues.
struct LeadingPart {
  core::Dense factor;
  double rest = 0;
};

LeadingPart leading_part(const QuadraticForm& form, Index rank);

}  // namespace omicsieve::variance
