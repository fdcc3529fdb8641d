// The full tests of a scan's tuples, whose genes must be loaded.
#pragma once

#include "association/tester.hpp"
#include "scan/gene_store.hpp"

namespace omicsieve::scanning {

using association::Tester;

/// The random numbers of one outcome that is drawn from the null model.
inline runtime::RandomStream draw_stream(std::uint64_t seed, Index draw) {
  return runtime::RandomStream(seed, 1).split(draw);
}

association::TestedGenes genes_of(const GeneStore& store, const Tuple& tuple);

/// The overall or the omnibus test, for any scores.
Tester::Ready ready_test(const Tester& tester, ScanTest test, const GeneStore& store,
                         const Tuple& tuple);

/// With a cut below 0, a log p that is sure to be above it may be given as 0.
double test_tuple(const Tester& tester, ScanTest test, const GeneStore& store, const Tuple& tuple,
                  double log_cut = 0);

}  // namespace omicsieve::scanning
