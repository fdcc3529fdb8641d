#include "scan/forward_selection.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "linalg/columns.hpp"
#include "linalg/dense.hpp"
#include "runtime/parallel.hpp"
#include "scan/composite/projected_score.hpp"
#include "scan/constants.hpp"

namespace omicsieve::scanning {

using linalg::append_columns;
using linalg::Dense;
using linalg::Vector;

namespace {

// Orthogonal matching pursuit: the best column, then each that is still supported.
void pursue(const Dense& columns, const study::Model& model, std::set<Index>& chosen) {
  const study::Response& response = model.response();
  Dense rest = model.whiten(columns);
  const Vector rounding = 1e-6 * rest.colwise().squaredNorm();
  linalg::project_out(response.basis, rest);
  Vector errors = response.errors;
  for (Index step = 0; step < columns.cols(); ++step) {
    const Eigen::ArrayXd sizes = rest.colwise().squaredNorm();
    const Eigen::ArrayXd scores = rest.transpose() * errors;
    Index best = 0;
    const double gain =
        Eigen::ArrayXd((sizes > rounding.array()).select(scores.square() / sizes, 0))
            .maxCoeff(&best);
    const double dispersion = response.family == Family::continuous
                                  ? errors.squaredNorm() / double(model.units())
                                  : response.dispersion;
    if (!(gain > (chosen.empty() ? 0 : kSupported * dispersion))) return;
    chosen.insert(best);
    const Vector unit = rest.col(best).normalized();
    errors -= unit * unit.dot(errors);
    linalg::project_out(unit, rest);
  }
}

}  // namespace

std::vector<Tuple> strongest_genes(const Scan& scan, Index count) {
  Least<Hit> genes(count);
  for (const GeneId gene : scan.testable_genes()) {
    genes.add({std::fmin(scan.genes[gene].marginal_log_p, 1), Tuple(gene)});
  }
  return tuples_of(genes.sorted());
}

ForwardSelection::ForwardSelection(Scan& scan, const Tester& start)
    : scan_(scan), current_(start), columns_(scan.source.samples(), 0) {}

std::vector<Hit> ForwardSelection::rank(const std::vector<Tuple>& candidates, ScanTest test) const {
  std::vector<Hit> ranked;
  for (const Tuple& tuple : candidates) ranked.push_back({0, tuple});
  for (const study::Model& model : current_.class_models()) {
    const ProjectedScore projected(model, scan_.directions);
    runtime::parallel_tiles(Index(ranked.size()), 64, [&](Index first, Index count) {
      for (Index k = first; k < first + count; ++k) {
        Hit& hit = ranked[k];
        hit.log_p = std::fmin(hit.log_p, test == ScanTest::composite
                                             ? projected.interaction_log_p(hit.tuple)
                                             : projected.overall_log_p(hit.tuple));
      }
    });
  }
  std::sort(ranked.begin() + 1, ranked.end());
  return ranked;
}

Dense ForwardSelection::supported_columns(const Tuple& tuple) const {
  std::vector<Term> terms;
  for (unsigned bits = 1; bits <= tuple.whole(); ++bits) {
    for (const Term& term : scan_.directions.terms(tuple.part(bits))) terms.push_back(term);
  }
  Dense columns = term_columns(terms, scan_.source.samples());
  for (const GeneId gene : tuple) {
    const kernels::GeneFactors& factors = scan_.factors[gene].factors;
    for (const Dense* part : {&factors.lines, &factors.steps}) {
      if (part->size() > 0) append_columns(columns, *part);
    }
  }
  std::set<Index> chosen;
  for (const study::Model& model : current_.class_models()) pursue(columns, model, chosen);
  Dense kept(columns.rows(), 0);
  for (const Index column : chosen) append_columns(kept, columns.col(column));
  return kept;
}

bool ForwardSelection::add_columns(const Dense& columns) {
  const study::Model& model = current_.model();
  if (columns.cols() == 0 || 2 * columns.cols() > model.units() - model.design.cols()) return false;
  // An outcome that the columns explain exactly would leave no model to test with.
  Dense basis = model.response().basis, errors = model.response().errors;
  append_columns(basis, model.whiten(columns));
  linalg::project_out(linalg::orthonormal_basis(basis), errors);
  if (errors.norm() < 1e-4 * scan_.plain.model().response().errors.norm()) return false;
  current_ = current_.with_columns(columns);
  append_columns(columns_, columns);
  return true;
}

void ForwardSelection::select(std::vector<Tuple> candidates, ScanTest test, GeneStore& store,
                              double tests, const Check& check) {
  Index room = (current_.model().units() - current_.model().design.cols()) / kSamplesPerLeadColumn;
  const double log_cut = std::log(kSignificance / tests);
  scan_.directions.load(Tile{{}, {}, candidates}.genes());
  const auto remove = [&](const auto& is_dropped) {
    candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_dropped),
                     candidates.end());
  };
  remove([&](const Tuple& tuple) { return !scan_.directions.covers(tuple); });

  while (!candidates.empty()) {
    const std::vector<Hit> ranked = rank(candidates, test);
    std::optional<Hit> best;
    std::set<Tuple> spent;
    // The rough p-values of later batches have to show at least half of the evidence needed.
    for (std::size_t first = 0; !best && first < std::min(ranked.size(), kStepBatch * kStepBatch) &&
                                (first == 0 || ranked[first].log_p <= log_cut / 2);
         first += kStepBatch) {
      std::vector<Hit> hits(ranked.begin() + first,
                            ranked.begin() + std::min(first + kStepBatch, ranked.size()));
      store.for_each(tuples_of(hits), [&](Index k) {
        hits[k].log_p = std::fmin(test_tuple(current_, test, store, hits[k].tuple, log_cut), 0);
      });
      std::sort(hits.begin(), hits.end());
      for (auto hit = hits.begin(); !best && hit != hits.end() && hit->log_p <= log_cut; ++hit) {
        scan_.factors.load({hit->tuple.begin(), hit->tuple.end()});
        spent.insert(hit->tuple);
        if (!check || check(current_, hit->tuple)) best = *hit;
      }
    }
    if (!best) return;
    const auto append_to = [&](Findings& findings) {
      scan_.append(best->tuple, findings.tuples);
      findings.log_p.push_back(best->log_p);
      findings.tests.push_back(tests);
    };
    append_to(findings_);
    const Dense columns = supported_columns(best->tuple);
    if (!add_columns(columns)) return;
    append_to(adjusted_for_);
    room -= columns.cols();
    if (room <= 0) return;
    remove([&](const Tuple& tuple) { return spent.count(tuple) > 0; });
  }
}

}  // namespace omicsieve::scanning
