#include "scan/tester.hpp"

namespace omicsieve::scanning {

association::TestedGenes genes_of(const GeneStore& store, const Tuple& tuple) {
  association::TestedGenes genes;
  for (const GeneId gene : tuple) genes.push_back(&store[gene]);
  return genes;
}

Tester::Ready ready_test(const Tester& tester, ScanTest test, const GeneStore& store,
                         const Tuple& tuple) {
  return test == ScanTest::omnibus ? tester.omnibus(store[tuple[0]])
                                   : tester.overall(genes_of(store, tuple));
}

double test_tuple(const Tester& tester, ScanTest test, const GeneStore& store, const Tuple& tuple,
                  double log_cut) {
  // A single gene's kernel has no other component to allow for.
  if (test == ScanTest::composite && (tuple.size() > 1 || store.form() == GeneForm::factors)) {
    return tester.component(genes_of(store, tuple), tuple.whole(), association::Given::all_others)
        .log_p;
  }
  return ready_test(tester, test, store, tuple)(tester.null().scores, log_cut).log_p;
}

}  // namespace omicsieve::scanning
