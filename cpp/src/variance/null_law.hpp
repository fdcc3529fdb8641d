// The distribution of the overall statistic under the null hypothesis.
//
// Normal errors give it a tail that follows from the spectrum. Other scores change its moments,
// which are known exactly under permutation. Pearson's curve through those moments errs in the
// far tail, but nearly as much as it errs for normal errors, where the truth is known: so its
// logarithm is multiplied by the ratio that would have put it right there.
#pragma once

#include <optional>

#include "variance/quadratic_form.hpp"

namespace omicsieve::variance {

class NullLaw {
 public:
  /// Takes the moments alone. Call resolve() before log_p().
  explicit NullLaw(const QuadraticForm& form);

  /// Whether the moments are enough to show that log p is above `log_cut`.
  bool is_surely_above(double value, double log_cut) const;

  /// Finds the leading eigenvalues of the same form, which the law does not need afterwards.
  void resolve(const QuadraticForm& form);

  double log_p(double value) const;
  /// The value at which log p falls to `log_cut`, to a percent, or else the largest one possible.
  double critical_value(double log_cut) const;
  double deviation() const { return shape_.deviation; }

 private:
  double corrected(double value, double log_pearson) const;

  bool is_spherical_;
  PatternAccumulator patterns_;
  Shape shape_, spherical_shape_;
  Spectrum spectrum_;
  // Beyond this value the moments say nothing more, and log p keeps this offset from the
  // spherical tail. Both are found on first use.
  mutable std::optional<double> horizon_;
  mutable double offset_ = 0;
};

}  // namespace omicsieve::variance
