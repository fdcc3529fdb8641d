#pragma once

#include "core/types.hpp"
#include "knockoffs/clusters.hpp"

namespace omicsieve::knockoffs {

/// For each group, the statistic that Draws describes. `sizes` has a row a copy and a column a
/// gene, and `real` gives the row of each group's real copy. A tie for the lead is a loss.
core::Vector group_statistics(const core::Dense& sizes, const Labels& groups,
                              const std::vector<Index>& real);

void check_fdr(double fdr);

}  // namespace omicsieve::knockoffs
