// The score test of a model's last component, with the others fitted.
#pragma once

#include <optional>

#include "omicsieve/kernels.hpp"
#include "variance/outcome_fit.hpp"

namespace omicsieve::variance {

struct Score {
  double statistic;
  double log_p;
};

/// Nothing if the other components already span the last one.
std::optional<Score> score_test(const MixedModel& model, const OutcomeFit& fit, Method method);

/// The paper's tail: a scaled chi-square with the statistic's mean and variance.
double satterthwaite_log_tail(double statistic, double mean, double variance);

}  // namespace omicsieve::variance
