// The overall test: no component of one to five layers has any variance.
#pragma once

#include <vector>

#include "kernels/gram.hpp"
#include "variance/null_model.hpp"

namespace omicsieve::variance {

struct OverallTest {
  double statistic = 0;
  /// The natural logarithm. NaN if the covariates leave nothing of the kernels.
  double log_p = 0;
};

/// The robust or the classical test, as `null` was fitted. `layers` are gene kernels on all n
/// samples, or on those kept. With one kernel this is that layer's marginal test.
OverallTest overall_test(const NullModel& null, const std::vector<const kernels::Gram*>& layers);

}  // namespace omicsieve::variance
