// The distribution of the overall statistic under the null hypothesis.
//
// Normal errors give it a tail that follows from the spectrum. Other scores change its moments,
// which are known exactly under permutation. Pearson's curve through those moments errs in the
// far tail, but nearly as much as it errs at the same depth for normal errors, where the truth is
// known: so its logarithm is moved towards what would have put it right there.
#pragma once

#include <optional>

#include "association/overall/leading_spectrum.hpp"

namespace omicsieve::association {

/// The law is for scores of unit length. Binary and survival scores have that length only as
/// residuals, where the part that a kernel explains is `ratio` times as long. This moves a value to
/// what it would be if the explained part counted with its length as a score.
struct Stretch {
  double leading = 0;  ///< The form's largest eigenvalue, or 0 for no stretch.
  double ratio = 1;    ///< The mean variance of the samples, weighted by their part in the form.

  double apply(double value) const;
  double undo(double value) const;
};

/// Its methods take values that are already stretched. critical_value() gives one that is not.
class NullLaw {
 public:
  /// Takes the moments alone. Call resolve() before log_p().
  NullLaw(const NullModel& null, const distributions::PatternSums& sums, Stretch stretch);

  /// Whether the moments are enough to show that log p is above `log_cut`.
  bool is_surely_above(double value, double log_cut) const;

  /// Takes the leading eigenvalues of the same form.
  void resolve(const Krylov& krylov);

  double log_p(double value) const;
  /// The value at which log p falls to `log_cut`, to about a percent, or else the largest one
  /// possible.
  double critical_value(double log_cut) const;
  double deviation() const { return shape_.deviation; }

  /// The lowest that the method's log p can be, given the one for normal errors.
  static double least_log_p(Method method, double spherical);

 private:
  double corrected(double value, double log_pearson) const;

  Stretch stretch_;
  bool is_spherical_;
  double correction_share_;
  Index freedom_;
  distributions::PatternSums sums_;
  distributions::Shape shape_, spherical_shape_;
  distributions::Spectrum spectrum_;
  // The log tails at the point beyond which the moments say nothing more. Found on first use.
  struct Horizon {
    double spherical, log_p;
  };
  mutable std::optional<Horizon> horizon_;
};

}  // namespace omicsieve::association
