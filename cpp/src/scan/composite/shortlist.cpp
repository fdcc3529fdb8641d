#include "scan/composite/shortlist.hpp"

#include <algorithm>
#include <cmath>

#include "distributions/false_discovery.hpp"
#include "runtime/parallel.hpp"
#include "scan/composite/projected_score.hpp"
#include "scan/constants.hpp"
#include "study/draws.hpp"

namespace omicsieve::scanning {

namespace {

bool is_continuous(const study::Model& model) {
  return model.response().family == Family::continuous;
}

std::vector<Hit> best_of(std::vector<Hit> hits, const Gates& gates) {
  const auto fails = [&](const Hit& hit) { return !(hit.log_p <= gates.log_projected); };
  hits.erase(std::remove_if(hits.begin(), hits.end(), fails), hits.end());
  std::sort(hits.begin(), hits.end());
  const auto is_same = [](const Hit& left, const Hit& right) { return left.tuple == right.tuple; };
  hits.erase(std::unique(hits.begin(), hits.end(), is_same), hits.end());
  if (gates.capacity > 0 && Index(hits.size()) > gates.capacity) hits.resize(gates.capacity);
  return hits;
}

study::Model drawn_model(study::Model model, runtime::RandomStream stream) {
  model.responses[0] = study::draw_response(model.response(), stream);
  return model;
}

// The largest log p that is significant by Benjamini and Hochberg's rule, or would be.
double significant_log_p(const Leaders& leaders, double tuples) {
  std::vector<double> log_p;
  for (const Hit& hit : leaders.hits.unordered()) log_p.push_back(hit.log_p);
  const std::vector<double> adjusted = distributions::log_benjamini_hochberg(log_p, tuples);
  const auto passes = [](double value) { return value <= std::log(kSignificance); };
  const auto passing = std::count_if(adjusted.begin(), adjusted.end(), passes);
  return std::log(kSignificance * double(passing + 1) / tuples);
}

}  // namespace

Gates Gates::for_hits(double tuples, double p, Index most) {
  const double places = kShortlistRatio * kLeastFullTests;
  return {std::max(std::pow(p, kGateEvidence), kLeastProjected / tuples),
          std::log(std::max(kShortlistRatio * p, places / tuples)),
          most == 0 ? 0 : Index(std::clamp(kShortlistRatio * double(most), places, 1e15))};
}

double Gates::product_for(const study::Model& model) const {
  const double gate = is_continuous(model) ? product : std::pow(product, kScoreShortfall);
  return gate <= kWidestGate ? gate : 1;
}

Shortlister::Shortlister(const Tile& tile, DirectionStore& directions, Index samples)
    : tile_(tile), directions_(directions) {
  directions.load(tile.genes());
  if (!tile.blocks.empty()) screen_.emplace(tile, directions, samples);
}

std::vector<Hit> Shortlister::shortlist(const study::Model& model, const Gates& gates,
                                        const study::Model* cleared, bool reports_progress) const {
  const ProjectedScore projected(model, directions_);
  const auto rank = [&](const Tuple& tuple) { return projected.interaction_log_p(tuple); };
  std::vector<Hit> hits;
  const double gate = gates.product_for(model);
  if (screen_ && gate < 1) {
    if (cleared) hits = screen_->sweep(screen_->scores_of(*cleared), gate, rank);
    const std::vector<Hit> own =
        screen_->sweep(screen_->scores_of(model), gate, rank, reports_progress);
    hits.insert(hits.end(), own.begin(), own.end());
  } else {
    for (const Tuple& tuple : tile_.tuples()) hits.push_back({0, tuple});
    runtime::parallel_tiles(Index(hits.size()), 64, [&](Index first, Index count) {
      for (Index k = first; k < first + count; ++k) hits[k].log_p = rank(hits[k].tuple);
      if (reports_progress) runtime::report_work(count);
    });
  }
  return best_of(std::move(hits), gates);
}

void Shortlister::test_draws(const Tester& tester, GeneStore& factors, double tuples,
                             std::uint64_t seed, std::vector<double>& permuted) const {
  const Gates gates{std::max(1 / std::sqrt(tuples), kShortlistRatio * kFullTestsPerDraw / tuples),
                    0, kFullTestsPerDraw};
  const study::Model& model = tester.model();
  constexpr Index batch = 32;
  for (Index first = 0; first < Index(permuted.size()); first += batch) {
    const Index draws = std::min(batch, Index(permuted.size()) - first);
    std::vector<std::optional<association::InteractionModel>> tests(draws);
    std::vector<std::vector<Hit>> best(draws);
    runtime::parallel_for(draws, [&](Index k) {
      const study::Model drawn = drawn_model(model, draw_stream(seed, first + k));
      tests[k].emplace(drawn, tester.shared());
      best[k] = shortlist(drawn, gates);
    });
    std::vector<Tuple> chosen;
    std::vector<Index> owners;
    for (Index k = 0; k < draws; ++k) {
      for (const Hit& hit : best[k]) chosen.push_back(hit.tuple);
      owners.resize(chosen.size(), k);
      // What the screen dropped may be anywhere above its gate.
      if (screen_ && gates.product_for(model) < 1) {
        permuted[first + k] = std::min(permuted[first + k], std::log(gates.product / 2));
      }
    }
    std::vector<double> log_p(chosen.size());
    factors.for_each(chosen, [&](Index k) {
      log_p[k] = tests[owners[k]]
                     ->test(factors_of(genes_of(factors, chosen[k])), chosen[k].whole(),
                            association::Given::all_others)
                     .log_p;
    });
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      permuted[first + owners[k]] = std::fmin(permuted[first + owners[k]], log_p[k]);
    }
  }
}

std::vector<Hit> shortlist_of(const Layout& layout, const Tester& tester,
                              DirectionStore& directions, const Gates& gates) {
  std::vector<Hit> hits;
  for (Index index = 0; index < layout.tiles(); ++index) {
    Tile tile = layout.tile(index);
    // An overall scan can hold a gene that has a kernel and no robust factor.
    directions.load(tile.genes());
    const auto is_empty = [&](GeneId gene) { return !directions.covers(Tuple(gene)); };
    for (std::vector<GeneId>& block : tile.blocks) {
      block.erase(std::remove_if(block.begin(), block.end(), is_empty), block.end());
    }
    if (tile.size() == 0) continue;
    const Shortlister shortlister(tile, directions, tester.model().samples());
    for (const study::Model& model : tester.class_models()) {
      const std::vector<Hit> own = shortlister.shortlist(model, gates);
      hits.insert(hits.end(), own.begin(), own.end());
    }
  }
  return best_of(std::move(hits), gates);
}

Index least_full_tests(const study::Model& model, double tuples) {
  const Index usual = kLeastFullTests * (is_continuous(model) ? 1 : kMoreFullTests);
  return std::min(usual, static_cast<Index>(std::max(tuples, kSmallScan) / kShortlistRatio));
}

bool test_shortlist(const std::vector<Hit>& shortlist, const Tester& tester, GeneStore& factors,
                    double tuples, bool is_lenient, Leaders& leaders) {
  const auto size = static_cast<Index>(shortlist.size());
  const Index least = least_full_tests(tester.model(), tuples);
  std::vector<double> log_p;
  for (Index needed = least;;) {
    const auto done = static_cast<Index>(log_p.size());
    if (done >= needed || done == size) return done >= needed || needed == least;
    const Index end = std::min({size, needed, done + std::max(kLeastFullTests, done / 4)});
    const std::vector<Tuple> batch = tuples_of({shortlist.begin() + done, shortlist.begin() + end});
    runtime::expect_work(end - done);
    log_p.resize(end);
    factors.for_each(batch, [&](Index k) {
      log_p[done + k] = test_tuple(tester, ScanTest::composite, factors, batch[k]);
      runtime::report_work();
    });
    for (Index k = done; k < end; ++k) {
      if (!std::isnan(log_p[k])) leaders.offer({log_p[k], shortlist[k].tuple});
    }

    const double wanted =
        std::min(leaders.log_cut(), is_lenient ? significant_log_p(leaders, tuples) : 0);
    Index last = end;
    while (last > 0 && !(log_p[last - 1] <= wanted)) --last;
    needed = std::max(least, kPatience * last);
    // Rough p-values can be far too small, and must not crowd out those that are right.
    if (shortlist[end - 1].log_p <= wanted) needed = std::max(needed, kPatience * end);
  }
}

}  // namespace omicsieve::scanning
