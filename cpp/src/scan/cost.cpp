// The memory and the time that a scan will take.
#include <algorithm>
#include <chrono>
#include <cmath>

#include "scan/composite/projected_score.hpp"
#include "scan/constants.hpp"
#include "scan/scan.hpp"

namespace omicsieve::scanning {

namespace {

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The first round only warms the caches.
template <class Work>
double least_seconds_of(Work work) {
  return std::min({seconds_of(work), seconds_of(work), seconds_of(work)});
}

// For one tuple of the overall scan's first tier, with the work of packing its pair shared out.
double first_tier_seconds(double samples, double thirds) {
  constexpr Index words = 256, strips = 200;
  const std::vector<Word> operand(kGroup * words);
  StripValues products;
  const double seconds = least_seconds_of([&] {
    for (Index k = 0; k < strips; ++k)
      multiply_strip(operand.data(), operand.data(), words, products);
  });
  const double multiply_add = seconds / double(strips * kStrip * kGroup * words * kSamplesPerWord);
  return multiply_add * samples * samples / 2 * (thirds + 3 * kGroup) / thirds;
}

// For one tuple, from a small tile of these genes whose last side is as long as a real one's.
double product_screen_seconds(Scan& scan, const std::vector<Tuple>& tuples, Index partners) {
  const int order = scan.design.order;
  Tile tile;
  for (int k = 0; k < order; ++k) {
    std::vector<GeneId>& block = tile.blocks.emplace_back();
    const Index length = k == order - 1 ? partners : order == 2 ? 48 : 6;
    for (Index at = 0; at < length; ++at) block.push_back(tuples[at % tuples.size()][k]);
    std::sort(block.begin(), block.end(), [&](GeneId left, GeneId right) {
      return scan.directions[left].breadth() > scan.directions[right].breadth();
    });
  }
  const ProductScreen screen(tile, scan.directions, scan.source.samples());
  const SampleScores scores = screen.scores_of(scan.plain.model());
  const auto sweep = [&] { screen.sweep(scores, 1e-9, [](const Tuple&) { return 0.0; }); };
  return least_seconds_of(sweep) / double(tile.size());
}

// Seconds for one of each.
struct Rates {
  double gene = 0, test = 0, projected = 0;
  std::vector<Tuple> tuples;  ///< Those that were timed.
};

// Tuples from all over the layers. Whole kernels are slow to build, so they get two rounds, and
// full tests stop after a hundredth of a second.
Rates time_some(Scan& scan) {
  constexpr int most_rounds = 16;
  constexpr double enough = 0.01;
  const Design& design = scan.design;
  const bool has_factors = design.form == GeneForm::factors;
  runtime::RandomStream stream(0, 0);
  Rates sums;
  double rounds = 0, tests = 0;
  for (int round = 0; round < std::min<double>(most_rounds, design.tuples / 8 + 1); ++round) {
    Tuple tuple;
    for (int k = 0; k < design.order; ++k) {
      const int layer = design.is_within ? 0 : k;
      tuple.add(scan.source.first(layer) + stream.below(scan.source.genes_in(layer)));
    }
    const double building = seconds_of([&] { scan.store().load({tuple.begin(), tuple.end()}); });
    const auto is_untestable = [&](GeneId gene) { return scan.store()[gene].kernel.untestable; };
    if (std::any_of(tuple.begin(), tuple.end(), is_untestable)) continue;
    ++rounds;
    sums.gene += building / design.order;
    if (has_factors) {
      scan.directions.load({tuple.begin(), tuple.end()});
      const ProjectedScore projected(scan.plain.model(), scan.directions);
      sums.projected += seconds_of([&] { projected.interaction_log_p(tuple); });
      sums.tuples.push_back(tuple);
    }
    if (sums.test < enough) {
      ++tests;
      sums.test +=
          seconds_of([&] { test_tuple(scan.plain, scan.options.test, scan.store(), tuple); });
    } else if (!has_factors) {
      break;
    }
    if (!has_factors && round > 0) break;
  }
  if (rounds == 0) return {};
  return {sums.gene / rounds, sums.test / tests, sums.projected / rounds, sums.tuples};
}

}  // namespace

double expected_bytes(const ScanOptions& options, const GeneSource& source, const Design& design) {
  constexpr double hit_bytes = 250, gene_bytes_per_sample = 40;
  const auto samples = double(source.samples()), genes = double(source.genes());
  double hits = design.wanted_p() * design.tuples;
  if (design.search == Search::shortlisted) hits *= kShortlistRatio;
  const double held = genes * gene_bytes_per_sample * samples + hits * hit_bytes;
  const GeneStore store(source, design.form, options.method);
  const double cached = std::min(kMemoryBudget, genes * store.gene_bytes());
  // Kernels of many samples may be held as narrow factors, but never in the first tier.
  if (design.search != Search::bounded &&
      (design.form == GeneForm::factors || kernels::useful_rank(source.samples()) > 0)) {
    return held + cached;
  }
  // Four whole matrices at work, and in the first tier a group of genes at 1 byte an entry.
  const double working =
      (4 * sizeof(double) + (design.search == Search::bounded ? kGroup : 0)) * samples * samples;
  const double loaded = std::min(genes, double(store.capacity())) * store.gene_bytes();
  return held + std::max(cached, loaded) + working;
}

ScanCost measure_cost(Scan& scan) {
  const Design& design = scan.design;
  const ScanOptions& options = scan.options;
  const Rates rates = time_some(scan);
  const auto samples = double(scan.source.samples()), genes = double(scan.source.genes());
  const double tuples = design.tuples, draws = double(options.permutations);
  // A detail is a fit and several tests.
  constexpr double tests_per_detail = 4;
  const auto last_side = [&] {
    return std::min(scan.source.genes_in(scan.source.layers() - 1),
                    design.edge(design.search, design.order, scan.store()));
  };

  double fixed = genes * (rates.gene + (design.form == GeneForm::factors ? 0 : rates.test));
  double tests = design.search == Search::marginal ? 0 : std::min(tuples, double(options.sample));
  double tests_per_hit = 0;
  if (design.search == Search::in_full) {
    tests += tuples;
  } else if (design.search == Search::bounded) {
    fixed += (1 + draws) * tuples * first_tier_seconds(samples, double(last_side()));
    // A hit comes with near misses, and with the hits that it pushes out of `top`.
    tests_per_hit = 2;
  } else if (design.search == Search::shortlisted) {
    const double projected = design.gates().product_for(scan.plain.model());
    const bool is_screened = projected < 1 && scan.listed.empty() && !rates.tuples.empty();
    const double screened =
        is_screened ? product_screen_seconds(scan, rates.tuples, std::min<Index>(last_side(), 256))
                    : rates.projected;
    fixed += tuples * ((1 + draws) * screened + (is_screened ? projected * rates.projected : 0));
    tests += double(least_full_tests(scan.plain.model(), tuples));
    tests_per_hit = kPatience;
  }
  if (design.form == GeneForm::factors) {
    // The background takes a batch of tests for each order at the least, and screens the pairs.
    tests += double(kStepBatch) * (design.order - 1);
    if (design.order == 3) fixed += std::min(genes * genes / 3, kLeastProjected) * rates.projected;
    const double tile =
        std::pow(design.edge(design.search, design.order, scan.store()), design.order);
    tests += draws * kFullTestsPerDraw * std::ceil(tuples / tile);
  } else {
    tests += draws * kFullTestsPerDraw;
  }
  const auto seconds = [&](double hits) {
    const double details = tests_per_detail * std::min(hits, double(options.details));
    return fixed + rates.test * (tests + details + std::min(tuples, tests_per_hit * hits));
  };
  const double by_chance = design.is_lenient ? kNearestMisses : design.wanted_p() * tuples;
  // One strong gene fills the list of an overall scan, and nothing does that of a composite one.
  const double most = design.search == Search::bounded ? double(options.top) : 0;
  return {tuples, seconds(by_chance), seconds(std::max(by_chance, std::min(tuples, most))),
          expected_bytes(options, scan.source, design)};
}

}  // namespace omicsieve::scanning
