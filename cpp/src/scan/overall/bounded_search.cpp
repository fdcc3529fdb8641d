#include "scan/overall/bounded_search.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "association/overall/overall.hpp"
#include "runtime/parallel.hpp"
#include "scan/overall/first_tier.hpp"

namespace omicsieve::scanning {

using linalg::Vector;

namespace {

constexpr Index kLargestBatch = 1024;

// A tuple by its place in each block of a tile, where a scan of pairs has a first block of one.
struct Candidate {
  float promise;  ///< The statistic over its bound.
  std::array<std::uint16_t, 3> place;

  /// The more promising comes first.
  bool operator<(const Candidate& other) const {
    return std::tie(other.promise, place) < std::tie(promise, other.place);
  }
};

class Bounds {
 public:
  Bounds(const Tile& tile, Screen& screen) : tile_(tile), screen_(screen), terms_{{{{}}, {}, {}}} {
    for (std::size_t k = 0; k < tile.blocks.size(); ++k) terms(k).resize(tile.blocks[k].size());
  }

  /// Returns whether the cut has moved.
  bool move_to(double log_cut) {
    if (log_cut == log_cut_) return false;
    log_cut_ = log_cut;
    for (std::size_t k = 0; k < tile_.blocks.size(); ++k) {
      runtime::parallel_tiles(Index(tile_.blocks[k].size()), 8, [&](Index first, Index count) {
        for (Index at = first; at < first + count; ++at) {
          terms(k)[at] = screen_.terms(tile_.blocks[k][at], std::min(log_cut, kLoosestLogCut));
        }
      });
    }
    return true;
  }

  std::vector<Candidate> candidates(const linalg::DenseF& statistics) const {
    std::vector<std::vector<Candidate>> parts(terms_[0].size());
    runtime::parallel_for(Index(parts.size()), [&](Index first) {
      linalg::VectorF promises(terms_[2].size());
      for (std::size_t second = 0; second < terms_[1].size(); ++second) {
        if (tile_.blocks.size() == 3 && Index(second) < tile_.first_after(1, first)) continue;
        const float* column = statistics.col(pair_of(first, second)).data();
        const BoundTerms one = terms_[0][first], two = terms_[1][second], *three = terms_[2].data();
#pragma omp simd
        for (Index third = 0; third < promises.size(); ++third) {
          promises.data()[third] = promise(column[third], one, two, three[third]);
        }
        if (!passes(promises.maxCoeff())) continue;
        for (Index third = tile_.first_after(int(tile_.blocks.size()) - 1, Index(second));
             third < promises.size(); ++third) {
          if (!passes(promises[third])) continue;
          parts[first].push_back(
              {promises[third],
               {std::uint16_t(first), std::uint16_t(second), std::uint16_t(third)}});
        }
      }
    });
    std::vector<Candidate> all;
    for (const std::vector<Candidate>& part : parts)
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  void narrow(std::vector<Candidate>& candidates, const linalg::DenseF& statistics) const {
    std::size_t kept = 0;
    for (Candidate candidate : candidates) {
      const auto [first, second, third] = candidate.place;
      candidate.promise = promise(statistic_of(candidate, statistics), terms_[0][first],
                                  terms_[1][second], terms_[2][third]);
      if (passes(candidate.promise)) candidates[kept++] = candidate;
    }
    candidates.resize(kept);
  }

  float statistic_of(const Candidate& candidate, const linalg::DenseF& statistics) const {
    const auto [first, second, third] = candidate.place;
    return statistics(third, pair_of(first, second));
  }

  Tuple tuple_of(const Candidate& candidate) const {
    const std::size_t absent = terms_.size() - tile_.blocks.size();
    Tuple tuple;
    for (std::size_t k = absent; k < terms_.size(); ++k) {
      tuple.add(tile_.blocks[k - absent][candidate.place[k]]);
    }
    return tuple;
  }

 private:
  static float promise(float statistic, BoundTerms first, BoundTerms second, BoundTerms third) {
    const float ratio =
        (statistic + 2 * kRounding) / (Screen::bound(first, second, third) + kRounding);
    // Unscaled kernels can overflow single precision, and are then tested in full.
    return std::abs(ratio) < 1e30F && ratio != 0 ? ratio : 1;
  }
  bool passes(float promise) const { return promise >= 1 || log_cut_ > kLoosestLogCut; }
  Index pair_of(Index first, Index second) const {
    return first * Index(terms_[1].size()) + second;
  }
  std::vector<BoundTerms>& terms(std::size_t block) {
    return terms_[terms_.size() - tile_.blocks.size() + block];
  }

  const Tile& tile_;
  Screen& screen_;
  std::array<std::vector<BoundTerms>, 3> terms_;
  double log_cut_ = 1;
};

// Takes out `count` values, or all if there are no more: the least, if that matters.
template <class Value>
std::vector<Value> take(std::vector<Value>& values, Index count, bool least) {
  count = std::min(count, Index(values.size()));
  if (least) std::nth_element(values.rbegin(), values.rbegin() + count, values.rend());
  std::vector<Value> taken(values.end() - count, values.end());
  values.erase(values.end() - count, values.end());
  return taken;
}

}  // namespace

BoundedSearch::BoundedSearch(const Tester& tester, GeneStore& store, Index genes)
    : tester_(tester), store_(store) {
  for (const association::NullModel& each : tester.null().classes)
    screens_.emplace_back(each, genes);
  if (screens_.empty()) screens_.emplace_back(tester.null(), genes);
}

double BoundedSearch::learn(GeneId gene) {
  const Vector& scores = tester_.null().scores;
  const bool shares_law = screens_.size() == 1 && tester_.null().method != Method::paper;
  double log_p = shares_law ? 0 : test_tuple(tester_, ScanTest::overall, store_, Tuple(gene));
  for (Screen& screen : screens_) {
    association::OverallTester alone(screen.reference(), {&store_[gene].kernel.gram});
    if (shares_law) log_p = alone.test(scores).log_p;
    screen.learn(gene, alone.law());
  }
  return log_p;
}

// The most promising go first, so that `top` tightens the cut before the rest are reached. The
// second tier ranks them better than the first, so where it applies it runs some batches ahead.
void BoundedSearch::sift(const Tile& tile, Screen& screen, const linalg::DenseF& statistics,
                         const Vector& scores, std::set<Tuple>& tested, Leaders& leaders) {
  constexpr Index lookahead = 6;
  Bounds bounds(tile, screen);
  bounds.move_to(leaders.log_cut());
  std::vector<Candidate> candidates = bounds.candidates(statistics);
  std::vector<Hit> waiting;  // Each with the least log p that it can have.
  const bool is_limited = leaders.capacity() > 0;
  Index batch =
      is_limited ? std::clamp<Index>(leaders.capacity(), 4, kLargestBatch) : kLargestBatch;
  bool is_deep = screen.has_second_tier(leaders.log_cut());
  for (; !candidates.empty() || !waiting.empty(); batch = std::min(2 * batch, kLargestBatch)) {
    const auto chosen = take(candidates, is_deep ? lookahead * batch : batch, is_limited);
    const auto first = static_cast<Index>(waiting.size());
    for (const Candidate& candidate : chosen) {
      waiting.push_back({-std::numeric_limits<double>::infinity(), bounds.tuple_of(candidate)});
    }
    if (is_deep) {
      runtime::parallel_for(Index(genes_.size()), [&](Index k) {
        screen.learn_leading_part(genes_[k], store_[genes_[k]].kernel.gram);
      });
      runtime::parallel_for(Index(chosen.size()), [&](Index k) {
        Hit& hit = waiting[first + k];
        hit.log_p = screen.least_log_p(hit.tuple, bounds.statistic_of(chosen[k], statistics));
      });
      const auto fails = [&](const Hit& hit) { return hit.log_p > leaders.log_cut(); };
      waiting.erase(std::remove_if(waiting.begin(), waiting.end(), fails), waiting.end());
    }

    std::vector<Hit> hits;
    for (const Hit& hit : take(waiting, is_limited ? batch : lookahead * batch, is_limited)) {
      if (screens_.size() == 1 || tested.insert(hit.tuple).second) hits.push_back(hit);
    }
    // Neighbours then share kernels, which stay in the cache.
    std::sort(hits.begin(), hits.end(),
              [](const Hit& left, const Hit& right) { return left.tuple < right.tuple; });
    const double log_cut = leaders.log_cut();
    runtime::parallel_for(Index(hits.size()), [&](Index k) {
      hits[k].log_p = tester_.overall(genes_of(store_, hits[k].tuple))(scores, log_cut).log_p;
    });
    for (const Hit& hit : hits) leaders.offer(hit);
    const auto is_far = [&](const Hit& hit) { return screen.has_second_tier(hit.log_p); };
    is_deep = screen.has_second_tier(leaders.log_cut()) ||
              (is_limited && 2 * std::count_if(hits.begin(), hits.end(), is_far) > batch);
    if (!candidates.empty() && bounds.move_to(leaders.log_cut())) {
      bounds.narrow(candidates, statistics);
    }
  }
}

void BoundedSearch::run(const Tile& tile, std::uint64_t seed, Leaders& leaders,
                        std::vector<double>& permuted) {
  genes_ = tile.genes();
  std::sort(genes_.begin(), genes_.end());
  genes_.erase(std::unique(genes_.begin(), genes_.end()), genes_.end());
  store_.load(genes_);
  runtime::parallel_for(Index(genes_.size()), [&](Index k) {
    if (!screens_.back().knows(genes_[k])) learn(genes_[k]);
  });

  std::array<std::vector<const kernels::Gram*>, 3> grams;
  const std::size_t absent = grams.size() - tile.blocks.size();
  if (absent) grams[0] = {nullptr};
  for (std::size_t k = 0; k < tile.blocks.size(); ++k) {
    for (const GeneId gene : tile.blocks[k]) grams[absent + k].push_back(&store_[gene].kernel.gram);
  }
  const Index samples = tester_.model().samples();
  FirstTier first_tier(grams, samples, screens_[0].reference().layer_weight);
  // The combined p-value of several classes is never below the least of theirs.
  const auto search = [&](const Vector& scores, Leaders& found) {
    std::set<Tuple> tested;
    for (std::size_t k = 0; k < screens_.size(); ++k) {
      const association::NullModel& null = screens_[k].reference();
      linalg::Dense matrix = linalg::Dense::Zero(samples, samples);
      matrix(null.kept, null.kept) =
          score_matrix(null, scores.segment(Index(k) * null.units(), null.units()));
      sift(tile, screens_[k], first_tier.statistics(matrix), scores, tested, found);
    }
  };

  const auto draws = static_cast<Index>(permuted.size());
  const auto report = [&](Index outcome) {
    runtime::report_work(tile.size() * (outcome + 1) / (draws + 1) -
                         tile.size() * outcome / (draws + 1));
  };
  search(tester_.null().scores, leaders);
  report(0);
  for (Index draw = 0; draw < draws; ++draw) {
    Leaders least(1, permuted[draw], {});
    search(association::drawn_scores(tester_.null(), draw_stream(seed, draw)), least);
    permuted[draw] = least.log_cut();
    report(draw + 1);
  }
}

}  // namespace omicsieve::scanning
