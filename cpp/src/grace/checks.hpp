// Argument checks of the public Grace functions. A failed one throws std::invalid_argument.
#pragma once

#include "omicsieve/grace.hpp"

namespace omicsieve::grace {

void check_symmetric(SparseView matrix, Index size, const char* name);
void check_problem(const GraceProblem& problem);
void check_penalties(VectorView values, const char* name);
void check_options(const GraceOptions& options);

}  // namespace omicsieve::grace
