// Tail probabilities of quadratic forms in normal variables.
#pragma once

#include <vector>

#include "omicsieve/export.hpp"
#include "omicsieve/runtime.hpp"
#include "omicsieve/views.hpp"

namespace omicsieve {

/// log Pr[sum of weights[j] χ²(df[j]) > x] for each x, with a small relative error in the
/// probability however far out it is. Weights may have either sign. An empty `df` means ones.
OMICSIEVE_API std::vector<double> chi2_mixture_log_sf(VectorView x, VectorView weights,
                                                      VectorView df = {},
                                                      const Control& control = {});

}  // namespace omicsieve
