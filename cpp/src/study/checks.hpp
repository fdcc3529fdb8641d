// What a study must satisfy before anything is fitted.
#pragma once

#include "linalg/types.hpp"
#include "omicsieve/study.hpp"

namespace omicsieve::study {

bool is_zero_or_one(VectorView values);

/// Returns the covariates centred and of unit variance, which keeps every later fit well scaled.
linalg::Dense checked_covariates(const Study& study);

}  // namespace omicsieve::study
