#include "scan/composite/product_screen.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/dense.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "scan/composite/projected_score.hpp"
#include "scan/constants.hpp"
#include "scan/lanes.hpp"
#include "study/residuals.hpp"

namespace omicsieve::scanning {

using linalg::Dense;
using linalg::DenseF;
using linalg::Vector;

namespace {

// The upper quantile of a chi-square with D degrees of freedom, as D + a√D + b. It is exact at
// D = 1 and as D grows, and within a few percent between.
struct ChiSquareBar {
  explicit ChiSquareBar(double p)
      : single(float(std::pow(study::normal_quantile(p / 2), 2))),
        slope(float(-std::sqrt(2.0) * study::normal_quantile(p))) {}
  GroupValues at(const GroupValues& terms) const {
    return terms + slope * (terms.sqrt() - 1) + (single - 1);
  }
  float single, slope;
};

}  // namespace

/// Some heads, whose left columns stay in the cache while every panel passes them.
class ProductScreen::Batch {
 public:
  Batch(const ProductScreen& screen, const SampleScores& outcome, Index first, Index count)
      : screen_(screen),
        heads_(&screen.heads_[first]),
        tallies_(count),
        words_(outcome.scores.size() / kSamplesPerWord) {
    const Index length = outcome.scores.size();
    lead_weights_.resize(length, count);
    spread_weights_.resize(length, count);
    for (Index head = 0; head < count; ++head) {
      const Tuple& genes = heads_[head].genes;
      bool is_lead = true;
      for (const Term& term : screen.directions_.terms(genes)) {
        columns_.push_back({term, head, std::exchange(is_lead, false), 0});
      }
      auto lead = lead_weights_.col(head).array(), spread = spread_weights_.col(head).array();
      lead = spread = outcome.weights.array();
      for (const GeneId gene : genes) {
        lead *= screen.directions_[gene].columns.col(0).array().square();
        spread *= screen.directions_[gene].spread.array();
      }
    }
    // A strip of like columns is needed by the same panels.
    std::stable_sort(columns_.begin(), columns_.end(), [](const Column& a, const Column& b) {
      return std::pair(a.is_lead, a.term.priority) > std::pair(b.is_lead, b.term.priority);
    });
    left_.resize(words_ * round_up(Index(columns_.size()), kStrip));
    linalg::VectorF values(length);
    for (Index j = 0; j < Index(columns_.size()); ++j) {
      columns_[j].term.write(values.data(), length);
      values.array() *= outcome.scores.array();
      columns_[j].unit = write_words(values, &left_[j * words_]);
    }
  }

  void multiply(const std::vector<Panel>& group) {
    std::fill(tallies_.begin(), tallies_.end(), Tally());
    StripValues squares;
    for (const Panel& panel : group) {
      const GroupValues priorities = panel.priorities, units = panel.units;
      const float highest = priorities.maxCoeff();
      const auto counts = [&](const Column& column) {
        return (column.is_lead && &panel == &group[0]) ||
               column.term.priority * highest >= kLeastPriority;
      };
      for (Index first = 0; first < Index(columns_.size()); first += kStrip) {
        const Column* strip = &columns_[first];
        const Index width = std::min(kStrip, Index(columns_.size()) - first);
        if (std::none_of(strip, strip + width, counts)) continue;
        multiply_strip(&left_[first * words_], panel.words.data(), words_, squares);
        for (Index k = 0; k < width; ++k) {
          Tally& tally = tallies_[strip[k].head];
          squares.col(k) = (squares.col(k) * (strip[k].unit * units)).square();
          if (strip[k].is_lead && &panel == &group[0]) tally.lead = squares.col(k);
          const float least = kLeastPriority / strip[k].term.priority;
#pragma omp simd
          for (Index lane = 0; lane < kGroup; ++lane) {
            const float is_term = priorities.data()[lane] >= least ? 1.0F : 0.0F;
            tally.sum.data()[lane] += is_term * squares.data()[k * kGroup + lane];
            tally.terms.data()[lane] += is_term;
          }
        }
      }
    }
  }

  /// Those that pass, among the last product's tuples, whose partners start at `first`.
  void collect(Index first, const ChiSquareBar& bar, std::vector<Tuple>& passed) const {
    const Index width = std::min(kGroup, Index(screen_.partners_.size()) - first);
    const float least_lead = kLeastVariance * bar.single;
    for (Index head = 0; head < Index(tallies_.size()); ++head) {
      const Tally& tally = tallies_[head];
      const GroupValues excess = tally.sum / bar.at(tally.terms.max(1));
      if (tally.lead.maxCoeff() <= least_lead && excess.maxCoeff() <= 1) continue;
      for (Index lane = std::max<Index>(heads_[head].first_partner - first, 0); lane < width;
           ++lane) {
        if (tally.lead[lane] <= least_lead && excess[lane] <= 1) continue;
        const GeneId partner = screen_.partners_[first + lane];
        const Directions& gene = screen_.directions_[partner];
        const auto lead_variance = [&] {
          return lead_weights_.col(head).dot(gene.columns.col(0).cwiseAbs2());
        };
        if ((tally.lead[lane] > least_lead && tally.lead[lane] > bar.single * lead_variance()) ||
            (excess[lane] > 1 && excess[lane] > spread_weights_.col(head).dot(gene.spread))) {
          passed.emplace_back(heads_[head].genes).add(partner);
        }
      }
    }
  }

 private:
  struct Column {
    Term term;
    Index head;
    bool is_lead;
    float unit;
  };
  /// Squared scores of a head with each gene of a group.
  struct Tally {
    GroupValues lead = GroupValues::Zero(), sum = GroupValues::Zero(), terms = GroupValues::Zero();
  };

  const ProductScreen& screen_;
  const Head* heads_;
  std::vector<Column> columns_;
  std::vector<Tally> tallies_;
  Index words_;
  std::vector<Word> left_;
  DenseF lead_weights_, spread_weights_;
};

ProductScreen::ProductScreen(const Tile& tile, const DirectionStore& directions, Index samples)
    : directions_(directions), partners_(tile.blocks.back()), samples_(samples) {
  const int last = int(tile.blocks.size()) - 1;
  const auto count = static_cast<Index>(partners_.size());
  for (Index at = 0; at < Index(tile.blocks[last - 1].size()); ++at) {
    const Head head{Tuple(tile.blocks[last - 1][at]), tile.first_after(last, at)};
    if (head.first_partner >= count) continue;
    if (last == 1) heads_.push_back(head);
    for (Index other = 0; last == 2 && other < Index(tile.blocks[0].size()); ++other) {
      if (at >= tile.first_after(1, other))
        heads_.emplace_back(head).genes.add(tile.blocks[0][other]);
    }
  }

  groups_.resize((count + kGroup - 1) / kGroup);
  runtime::parallel_for(Index(groups_.size()), [&](Index group) {
    std::vector<Panel>& panels = groups_[group];
    std::vector<Word> words(round_up(samples, kLanes) / kSamplesPerWord);
    for (Index lane = 0; lane < std::min(kGroup, count - group * kGroup); ++lane) {
      const Directions& gene = directions[partners_[group * kGroup + lane]];
      for (int k = 0; k < gene.count(); ++k) {
        if (k == int(panels.size())) {
          const Eigen::ArrayXf zeros = Eigen::ArrayXf::Zero(kGroup);
          panels.push_back({std::vector<Word>(kGroup * words.size()), zeros, zeros});
        }
        panels[k].units[lane] = write_words(gene.columns.col(k), words.data());
        for (std::size_t i = 0; i < words.size(); ++i)
          panels[k].words[i * kGroup + lane] = words[i];
        panels[k].priorities[lane] = gene.priorities[k];
      }
    }
  });
}

SampleScores ProductScreen::scores_of(const study::Model& model) const {
  const study::Response& response = model.response();
  const auto to_samples = [&](linalg::ConstDenseRef values) {
    return model.to_units.apply_transpose(response.whitening.apply_transpose(values));
  };
  // Random signs give the diagonal of the scores' covariance, exactly if that is all it has.
  constexpr Index probes = 32;
  runtime::RandomStream stream(0, 0);
  Dense signs(model.units(), probes);
  for (Index k = 0; k < signs.size(); ++k) signs.data()[k] = stream.bits() & 1 ? 1 : -1;
  Vector weights = to_samples(signs).rowwise().squaredNorm();
  weights /= weights.sum();

  std::vector<Term> terms;
  for (Index k = 0; k < probes && !heads_.empty(); ++k) {
    const Head& head = heads_[stream.below(Index(heads_.size()))];
    const GeneId partner =
        partners_[head.first_partner + stream.below(Index(partners_.size()) - head.first_partner)];
    terms.push_back(directions_.lead_term(head.genes).times(directions_[partner], 0));
  }
  const Dense products = term_columns(terms, samples_);
  Dense whitened = model.whiten(products);
  linalg::project_out(response.basis, whitened);
  const double ratio = whitened.squaredNorm() / weights.dot(products.rowwise().squaredNorm());
  const double scale = ratio > 0 ? 1 / std::sqrt(ratio) : 0;
  // One product serves two outcomes by their mean, which is close to both.
  const Dense outcomes = screened_outcomes(response);
  const Vector mean = outcomes.col(0).norm() * outcomes.rowwise().sum().normalized();
  return {padded_floats(scale * to_samples(mean)), padded_floats(weights)};
}

std::vector<Hit> ProductScreen::sweep(const SampleScores& outcome, double gate,
                                      const std::function<double(const Tuple&)>& follow_up,
                                      bool reports_progress) const {
  if (heads_.empty()) return {};
  const ChiSquareBar bar(gate / 2);
  // Either way a batch has about a hundred left columns.
  const Index batch = heads_[0].genes.size() == 1 ? 8 * kStrip : 2 * kStrip;
  const auto partners = static_cast<Index>(partners_.size());
  std::vector<std::vector<Hit>> parts((heads_.size() + batch - 1) / batch);
  runtime::parallel_tiles(Index(heads_.size()), batch, [&](Index first, Index count) {
    Batch heads(*this, outcome, first, count);
    std::vector<Tuple> passed;
    for (Index group = heads_[first].first_partner / kGroup; group * kGroup < partners; ++group) {
      runtime::checkpoint();
      heads.multiply(groups_[group]);
      heads.collect(group * kGroup, bar, passed);
    }
    for (const Tuple& tuple : passed) {
      runtime::checkpoint();
      parts[first / batch].push_back({follow_up(tuple), tuple});
    }
    for (Index k = first; reports_progress && k < first + count; ++k) {
      runtime::report_work(partners - heads_[k].first_partner);
    }
  });
  std::vector<Hit> hits;
  for (const std::vector<Hit>& part : parts) hits.insert(hits.end(), part.begin(), part.end());
  return hits;
}

}  // namespace omicsieve::scanning
