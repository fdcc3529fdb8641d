// The hits of one tile, by the search that the design calls for.
#include <algorithm>
#include <mutex>

#include "runtime/parallel.hpp"
#include "scan/scan.hpp"

namespace omicsieve::scanning {

namespace {

// Cuts move only between batches, so the same tests are made whatever the number of threads.
void test_all(Scan& scan, const std::vector<Tuple>& tuples, Leaders& found,
              std::vector<double>& permuted) {
  constexpr std::size_t largest_batch = 1024;
  std::vector<linalg::Vector> draws;
  for (std::size_t draw = 0; draw < permuted.size(); ++draw) {
    draws.push_back(
        association::drawn_scores(scan.plain.null(), draw_stream(scan.options.seed, Index(draw))));
  }
  // Small batches come first, while the draws' cuts are still loose.
  std::size_t size = draws.empty() ? largest_batch : 4;
  for (std::size_t first = 0; first < tuples.size();
       first += size, size = std::min(2 * size, largest_batch)) {
    const std::vector<Tuple> batch(tuples.begin() + first,
                                   tuples.begin() + std::min(first + size, tuples.size()));
    std::vector<double> log_p(batch.size());
    const std::vector<double> cuts = permuted;
    const double log_cut = found.log_cut();
    std::mutex mutex;
    scan.store().for_each(batch, [&](Index k) {
      runtime::report_work();
      if (draws.empty()) return void(log_p[k] = scan.test(batch[k], log_cut));
      const Tester::Ready overall =
          ready_test(scan.plain, scan.options.test, scan.kernels, batch[k]);
      for (std::size_t draw = 0; draw < draws.size(); ++draw) {
        runtime::checkpoint();
        const double drawn = overall(draws[draw], cuts[draw]).log_p;
        if (!(drawn < cuts[draw])) continue;
        const std::lock_guard<std::mutex> lock(mutex);
        permuted[draw] = std::min(permuted[draw], drawn);
      }
      log_p[k] = overall(scan.plain.null().scores, log_cut).log_p;
    });
    for (std::size_t k = 0; k < batch.size(); ++k) found.offer({log_p[k], batch[k]});
  }
}

void search_interactions(Scan& scan, const Tile& tile, Leaders& found,
                         std::vector<double>& permuted) {
  const Shortlister shortlister(tile, scan.directions, scan.source.samples());
  const study::Model& model = scan.tester().model();
  if (scan.design.search == Search::shortlisted) {
    for (const Hit& hit : shortlister.shortlist(model, scan.design.gates(), scan.cleared(), true)) {
      found.offer(hit);
    }
  } else {
    std::vector<double> no_draws;
    test_all(scan, tile.tuples(), found, no_draws);
  }
  shortlister.test_draws(scan.tester(), scan.factors, scan.design.tuples, scan.options.seed,
                         permuted);
}

}  // namespace

void search_tile(Scan& scan, const Tile& tile, Leaders& found, std::vector<double>& permuted) {
  if (tile.size() == 0) return;
  if (scan.bounded) return scan.bounded->run(tile, scan.options.seed, found, permuted);
  if (scan.design.form == GeneForm::factors)
    return search_interactions(scan, tile, found, permuted);
  if (scan.design.search != Search::marginal || !permuted.empty()) {
    return test_all(scan, tile.tuples(), found, permuted);
  }
  for (const Tuple& gene : tile.tuples()) found.offer({scan.genes[gene[0]].marginal_log_p, gene});
  runtime::report_work(tile.size());
}

}  // namespace omicsieve::scanning
