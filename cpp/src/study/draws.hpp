// New outcomes from the null model, for tests that fit the outcome again.
#pragma once

#include "study/model.hpp"

namespace omicsieve::study {

/// Of a continuous response only the errors are new. Classes and survival are dealt out as if no
/// units were related, so the drawn response has the whitening of independent ones.
Response draw_response(const Response& response, runtime::RandomStream stream);

}  // namespace omicsieve::study
