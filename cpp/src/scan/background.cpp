// What a composite scan is adjusted for. A product of genes can stand in for any effect that the
// model lacks: another gene's, that of a subtype or an ancestry, or in a triplet another pair's.
#include <algorithm>
#include <cmath>

#include "distributions/tails.hpp"
#include "linalg/columns.hpp"
#include "scan/composite/projected_score.hpp"
#include "scan/constants.hpp"
#include "scan/forward_selection.hpp"
#include "study/residuals.hpp"

namespace omicsieve::scanning {

using linalg::Dense;

namespace {

bool has_background(const Scan& scan) {
  return scan.design.form == GeneForm::factors &&
         (scan.options.background || scan.design.search == Search::shortlisted);
}

// An effect that could fake a hit is at least as significant as that hit, so components that the
// outcome does not follow at all would only cost degrees of freedom.
void add_structure(Scan& scan, ForwardSelection& selection, ScanBackground& background) {
  for (int layer = 0; layer < scan.source.layers(); ++layer) {
    const Dense& components = broad_structure(scan).components[layer];
    if (components.cols() == 0) continue;
    const study::Model& model = selection.tester().model();
    const study::Addition addition = study::score_addition(
        model.response().basis, model.whiten(components), screened_errors(model.response()));
    if (addition.freedom == 0) continue;
    const double log_p =
        distributions::log_chi2_tail(addition.chi_square, double(addition.freedom));
    if (log_p > std::log(kSignificance) || !selection.add_columns(components)) continue;
    background.components[layer] = components.cols();
    background.components_log_p[layer] = log_p;
  }
}

// The model with further columns, and with the random effect and the noise that go with the genes'
// broad structure.
Tester allowing_for_structure(Scan& scan, const Dense& columns) {
  study::Model model = scan.plain.model();
  const BroadStructure& structure = broad_structure(scan);
  if (structure.distances.size() > 0 && model.response().family == Family::continuous) {
    linalg::append_columns(model.variance_columns, structure.distances);
  }
  return Tester(study::with_columns(model, columns), scan.options.method, structure.unknown_causes);
}

void add_pairs(Scan& scan, ForwardSelection& selection) {
  const std::vector<Layout> layouts = scan.layouts(2, Search::shortlisted);
  double pairs = 0;
  for (const Layout& layout : layouts) pairs += double(layout.size());
  if (pairs == 0) return;
  const Gates gates = Gates::for_hits(pairs, 1 / pairs, 1);
  std::vector<Hit> best;
  for (const Layout& layout : layouts) {
    for (const Hit& hit : shortlist_of(layout, selection.tester(), scan.directions, gates)) {
      best.push_back(hit);
    }
  }
  std::sort(best.begin(), best.end());
  selection.select(tuples_of(best), ScanTest::composite, scan.factors, pairs);
}

}  // namespace

ScanBackground find_background(Scan& scan) {
  ScanBackground background;
  background.components.resize(scan.source.layers());
  background.components_log_p.assign(scan.source.layers(), kMissing);
  if (!has_background(scan)) return background;

  ForwardSelection selection(scan, scan.plain);
  const std::vector<Tuple> genes = strongest_genes(scan, scan.source.genes());
  // The composite test of one gene sees a curve far better than the overall test does, and
  // products stand in for curves most easily.
  selection.select(genes, ScanTest::composite, scan.factors, double(genes.size()));
  add_structure(scan, selection, background);
  if (scan.design.order == 3) {
    selection.go_on_with(allowing_for_structure(scan, selection.columns()));
    add_pairs(scan, selection);
  }
  background.leads = selection.adjusted_for();
  background.columns = linalg::to_result(selection.columns());
  return background;
}

std::optional<Tester> adjusted_tester(Scan& scan, const Dense& columns) {
  if (!has_background(scan)) return std::nullopt;
  if (scan.options.background && broad_structure(scan).unknown_causes.size() > 0) {
    return allowing_for_structure(scan, columns);
  }
  if (columns.cols() == 0) return std::nullopt;
  return scan.plain.with_columns(columns);
}

}  // namespace omicsieve::scanning
