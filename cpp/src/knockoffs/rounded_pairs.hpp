// Rules out most pairs of columns by products in 8 bits, at a quarter of the cost of exact ones.
// With d for a unit column's rounding error, a product is off by at most |d| + |d'| + |d||d'|.
#pragma once

#include <functional>

#include "linalg/types.hpp"

namespace omicsieve::knockoffs {

/// Calls visit(earlier, later) for every pair of unit columns whose product may exceed
/// limits[later] in size. The calls for one `later` come from one thread, by rising `earlier`, and
/// may raise its limit. Returns false, and calls nothing, where exact products would be faster.
bool visit_likely_pairs(linalg::ConstDenseFRef columns, const linalg::VectorF& limits,
                        const std::function<void(Index earlier, Index later)>& visit);

}  // namespace omicsieve::knockoffs
