// From the tiles' findings to the result: the list of hits and its adjusted p-values.
#include <algorithm>
#include <cmath>
#include <map>

#include "distributions/false_discovery.hpp"
#include "runtime/parallel.hpp"
#include "scan/constants.hpp"
#include "scan/scan.hpp"

namespace omicsieve::scanning {

namespace {

// How many of these tuples would fail a product screen with a third of the gate.
std::size_t count_narrow_passes(Scan& scan, const std::vector<Tuple>& tuples) {
  constexpr double stricter = 3;
  Gates gates = scan.design.gates();
  const study::Model& model = scan.tester().model();
  if (tuples.empty() || gates.product_for(model) == 1 || !scan.listed.empty()) return 0;
  gates.product /= stricter;
  // The scores are scaled to a whole tile's products, as the scan's were.
  const Tile whole = scan.layout.tile(0);
  scan.directions.load(whole.genes());
  const ProductScreen typical(whole, scan.directions, model.samples());
  std::vector<SampleScores> outcomes{typical.scores_of(model)};
  if (scan.cleared()) outcomes.push_back(typical.scores_of(*scan.cleared()));
  return std::count_if(tuples.begin(), tuples.end(), [&](const Tuple& tuple) {
    Tile tile;
    for (const GeneId gene : tuple) tile.blocks.push_back({gene});
    scan.directions.load(tile.genes());
    const ProductScreen alone(tile, scan.directions, model.samples());
    return std::all_of(outcomes.begin(), outcomes.end(), [&](const SampleScores& outcome) {
      return alone.sweep(outcome, gates.product_for(model), [](const Tuple&) { return 0; }).empty();
    });
  });
}

// Replaces the shortlist by its hits, and returns whether it may have been too short.
bool settle_shortlist(Scan& scan, Leaders& found) {
  const Design& design = scan.design;
  const std::vector<Hit> shortlist = found.hits.sorted();
  Leaders tested(design.kept_count, std::log(design.kept_p), {});
  tested.untestable = found.untestable;
  tested.untestable_count = found.untestable_count;
  const auto tuples = double(scan.layout.size());
  const bool has_ended =
      test_shortlist(shortlist, scan.tester(), scan.factors, tuples, design.is_lenient, tested);
  found = std::move(tested);
  if (!has_ended && double(shortlist.size()) < tuples) return true;

  // The screen is meant to lose at most one significant hit in a hundred.
  constexpr std::size_t most_checked = 500;
  std::vector<Tuple> weakest;
  const std::vector<Hit> hits = found.hits.sorted();
  for (auto hit = hits.rbegin(); hit != hits.rend() && weakest.size() < most_checked; ++hit) {
    if (hit->log_p <= std::log(kSignificance / tuples)) weakest.push_back(hit->tuple);
  }
  return 100 * count_narrow_passes(scan, weakest) > weakest.size();
}

TupleTests test_sample(Scan& scan, const Leaders& found) {
  std::map<Tuple, double> sample;
  for (const Tuple& tuple : scan.layout.sample(scan.options.sample, scan.options.seed)) {
    sample[tuple] = tuple.size() == 1 ? scan.genes[tuple[0]].marginal_log_p : kMissing;
  }
  for (const Hit& hit : found.hits.unordered()) {
    if (sample.count(hit.tuple)) sample[hit.tuple] = hit.log_p;
  }
  std::vector<Tuple> unknown;
  for (const auto& [tuple, log_p] : sample) {
    if (std::isnan(log_p)) unknown.push_back(tuple);
  }
  runtime::expect_work(Index(unknown.size()));
  scan.store().for_each(unknown, [&](Index k) {
    sample.at(unknown[k]) = scan.test(unknown[k]);
    runtime::report_work();
  });
  std::vector<Hit> tests;
  for (const auto& [tuple, log_p] : sample) tests.push_back({log_p, tuple});
  return scan.to_public(tests);
}

// Counts among all that was kept, and returns the hits that are listed.
std::vector<Hit> list_hits(const Scan& scan, const Leaders& found, ScanResult& result) {
  const Design& design = scan.design;
  std::vector<Hit> hits = found.hits.sorted();
  const auto tests = double(std::max<std::int64_t>(result.tests, 1));
  std::vector<double> log_p;
  for (const Hit& hit : hits) log_p.push_back(hit.log_p);
  const std::vector<double> log_bh = distributions::log_benjamini_hochberg(log_p, tests);
  for (std::size_t k = 0; k < hits.size(); ++k) {
    result.p_bonferroni.push_back(std::min(1.0, std::exp(log_p[k]) * tests));
    result.p_bh.push_back(std::exp(log_bh[k]));
    result.bonferroni.count += result.p_bonferroni[k] <= kSignificance;
    result.bh.count += result.p_bh[k] <= kSignificance;
  }
  result.bonferroni.is_exact = found.log_cut() >= std::log(kSignificance / tests);
  result.bh.is_exact =
      found.log_cut() >= std::log(kSignificance) && design.search != Search::shortlisted;

  result.max_p = design.listed_p;
  if (scan.options.max_p == 0 && result.bh.count > 0) {
    const double passing = kSignificance * double(result.bh.count) / tests;
    result.max_p = std::max(result.max_p, std::min(passing, design.kept_p));
  }
  Index listed =
      std::upper_bound(log_p.begin(), log_p.end(), std::log(result.max_p)) - log_p.begin();
  result.truncated = scan.options.top > 0 && listed > scan.options.top;
  if (result.truncated) listed = scan.options.top;
  hits.resize(listed);
  result.p_bonferroni.resize(listed);
  result.p_bh.resize(listed);
  return hits;
}

std::vector<double> familywise_p(const std::vector<Hit>& hits, std::vector<double> permuted) {
  if (permuted.empty()) return {};
  std::sort(permuted.begin(), permuted.end());
  std::vector<double> adjusted;
  for (const Hit& hit : hits) {
    // A draw that ties with a hit but for rounding counts against it.
    const auto beaten = std::upper_bound(permuted.begin(), permuted.end(), hit.log_p * (1 - 1e-9)) -
                        permuted.begin();
    adjusted.push_back(double(1 + beaten) / double(1 + permuted.size()));
  }
  return adjusted;
}

}  // namespace

ScanResult conclude(Scan& scan) {
  ScanResult result;
  Leaders found = scan.leaders;
  if (scan.design.search == Search::shortlisted) {
    result.shortlist_too_short = settle_shortlist(scan, found);
  }
  const Index tuples = scan.listed.empty() ? scan.layout.size() : Index(scan.listed.size());
  result.tests = tuples - found.untestable_count;
  const std::vector<Hit> hits = list_hits(scan, found, result);
  result.hits = scan.to_public(found, scan.permuted);
  result.hits.best = scan.to_public(hits);
  result.p_familywise = familywise_p(hits, scan.permuted);

  result.sample = test_sample(scan, found);
  result.details = detail_hits(scan, hits);
  result.signals = find_signals(scan, found.hits.sorted(), double(result.tests));
  if (scan.options.test == ScanTest::composite && scan.design.order > 1) {
    result.groups = group_hits(scan, hits);
    result.interactions = explain_hits(scan, hits, result.groups);
    if (scan.options.background) result.background = *scan.background;
  }
  result.genes = scan.genes;
  result.outcome_weights = linalg::to_values(scan.plain.null().weights);
  result.model = scan.plain.model().summary;
  return result;
}

}  // namespace omicsieve::scanning
