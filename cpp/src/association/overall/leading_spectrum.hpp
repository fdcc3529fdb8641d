// A few numbers that stand in for the whole spectrum of the overall statistic's matrix.
#pragma once

#include "association/overall/quadratic_form.hpp"
#include "distributions/tails.hpp"

namespace omicsieve::association {

/// Orthonormal directions that hold a form's leading eigenvectors, by Lanczos' method.
class Krylov {
 public:
  /// `form` must outlive this.
  explicit Krylov(const QuadraticForm& form);
  /// Goes on to this many directions, up to kMostSteps, or as many as there are. Pauses change no
  /// bit.
  void extend(Index steps);

  auto directions() const { return found_.middleCols(form_.null().basis.cols(), steps_); }
  /// A times the directions.
  auto images() const { return images_.leftCols(steps_); }
  linalg::Tridiagonal reduced() const;
  /// Its eigenvalues, in rising order. The largest ones near those of A from below.
  const linalg::Vector& values() const { return values_; }

 private:
  const QuadraticForm& form_;
  Index steps_ = 0;
  linalg::Dense found_;  ///< The covariates, and then the directions.
  linalg::Dense images_;
  linalg::Vector next_, diagonal_, lengths_, values_;
};

/// The largest eigenvalues, which decide the upper tail, and two more values that have the count
/// and the first three moments of the rest.
distributions::Spectrum leading_spectrum(const Krylov& krylov,
                                         const distributions::PatternSums& sums, Index freedom);

/// The `count` largest values, and the mean of the rest. Its upper tail is below the true one.
distributions::Spectrum flattened_spectrum(const linalg::Vector& rising, Index count,
                                           Index freedom);

/// The form as FF' + rest P: its leading eigenvectors, and the mean of the other eigenvalues.
struct LeadingPart {
  linalg::Dense factor;
  double rest = 0;
};

LeadingPart leading_part(const QuadraticForm& form, Index rank);

}  // namespace omicsieve::association
