// The distinct findings among a scan's hits.
#include <algorithm>
#include <cmath>
#include <set>

#include "distributions/tails.hpp"
#include "scan/constants.hpp"
#include "scan/forward_selection.hpp"

namespace omicsieve::scanning {

namespace {

// A gene contributes if the components that hold it, each tested given all others and combined by
// Fisher's method, are significant for the number of genes that could have had its place.
bool each_contributes(Scan& scan, const Tester& current, const Tuple& tuple) {
  std::vector<double> log_p(tuple.whole() + 1);
  scan.factors.for_each(std::vector<Tuple>(tuple.whole(), tuple), [&](Index k) {
    log_p[k + 1] = current
                       .component(genes_of(scan.factors, tuple), Component(k + 1),
                                  association::Given::all_others)
                       .log_p;
  });
  for (int member = 0; member < tuple.size(); ++member) {
    double evidence = 0, freedom = 0;
    for (unsigned component = 1; component <= tuple.whole(); ++component) {
      if (!(component >> member & 1) || std::isnan(log_p[component])) continue;
      evidence -= 2 * log_p[component];
      freedom += 2;
    }
    const auto rivals = double(scan.source.genes_in(scan.source.layer_of(tuple[member])));
    if (freedom == 0 ||
        distributions::log_chi2_tail(evidence, freedom) > std::log(kSignificance / rivals)) {
      return false;
    }
  }
  return true;
}

// A strong gene fills the list of hits, so where it is quick the composite screen adds the tuples
// that act beyond the findings so far.
void select_tuples(Scan& scan, ForwardSelection& selection, const std::vector<Hit>& hits,
                   int size) {
  const std::vector<Layout> layouts = scan.layouts(size, Search::shortlisted);
  double tests = 0;
  for (const Layout& layout : layouts) tests += double(layout.size());
  if (tests == 0) return;
  std::vector<Tuple> candidates;
  std::set<Tuple> seen;
  for (const Hit& hit : hits) {
    for (unsigned bits = 1; bits <= hit.tuple.whole(); ++bits) {
      const Tuple part = hit.tuple.part(bits);
      if (part.size() != size || Index(seen.size()) >= kMostCandidates) continue;
      if (seen.insert(part).second) candidates.push_back(part);
    }
  }
  Gates gates = Gates::for_hits(tests, 1 / tests, 1);
  gates.product = 1 / std::sqrt(tests);
  for (const Layout& layout : layouts) {
    if (tests > kMostScreenedForSignals || !scan.listed.empty()) break;
    for (const Hit& hit : shortlist_of(layout, selection.tester(), scan.directions, gates)) {
      if (hit.log_p <= -std::log(tests) / 2 && seen.insert(hit.tuple).second) {
        candidates.push_back(hit.tuple);
      }
    }
  }
  selection.select(candidates, ScanTest::overall, scan.kernels, tests,
                   [&](const Tester& current, const Tuple& tuple) {
                     return each_contributes(scan, current, tuple);
                   });
}

}  // namespace

Findings find_signals(Scan& scan, const std::vector<Hit>& hits, double tests) {
  std::vector<Hit> significant;
  for (const Hit& hit : hits) {
    if (hit.log_p <= std::log(kSignificance / tests)) significant.push_back(hit);
  }
  if (scan.options.test == ScanTest::composite && scan.design.order > 1) {
    ForwardSelection selection(scan, scan.tester());
    significant.resize(std::min<std::size_t>(significant.size(), kMostCandidates));
    selection.select(tuples_of(significant), ScanTest::composite, scan.store(), tests);
    return selection.findings();
  }

  if (significant.empty() && !scan.has_significant_gene()) return {};
  const auto genes = double(scan.testable_genes().size());
  ForwardSelection selection(scan, scan.plain);
  selection.select(strongest_genes(scan, kMostCandidates), scan.options.test, scan.kernels, genes);
  for (int size = 2; size <= scan.design.order; ++size) {
    select_tuples(scan, selection, significant, size);
  }
  return selection.findings();
}

}  // namespace omicsieve::scanning
