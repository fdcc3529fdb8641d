// The null law of a correlation, which is Student's t in other terms.
#pragma once

#include "omicsieve/views.hpp"

namespace omicsieve::distributions {

class CorrelationTest {
 public:
  /// The degrees of freedom are the samples less the columns fitted, the tested one included.
  explicit CorrelationTest(Index freedom);

  /// The two-sided p-value.
  double operator()(double correlation) const;

  /// The standard normal value with nearly the same tail (Wallace 1959). It never overflows.
  double z_score(double correlation) const;
  /// The inverse of z_score().
  double correlation(double z_score) const;

  /// The correlation that is as rare as two rankings of freedom + 2 samples that agree in full.
  double of_equal_rankings() const;

  /// The positive correlation, and the positive t, that have this two-sided p-value.
  double critical(double p_value) const;
  double critical_t(double p_value) const;

 private:
  double half_;
  double beta_;
};

}  // namespace omicsieve::distributions
