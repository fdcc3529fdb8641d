#include "selection/drawer.hpp"

#include <algorithm>
#include <atomic>

#include "grace/kernels.hpp"
#include "knockoffs/lazy_draw.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::selection {
namespace {

using linalg::DenseF;
using linalg::VectorF;

/// A gene's copies. Its knockoffs share its factors' rows, and follow it round from `place`.
void arrange(const knockoffs::Model& model, Index gene, Index place, linalg::ConstDenseFRef drawn,
             linalg::DenseFRef copies) {
  const Index rows = model.residuals().rows();
  const auto real = model.coordinates.col(gene);
  copies.col(place).head(real.size()) = real;
  for (Index at = 0; at < drawn.cols(); ++at) {
    auto copy = copies.col((place + 1 + at) % copies.cols());
    copy.head(model.factors()) = real.head(model.factors());
    copy.segment(model.factors(), rows) = drawn.col(at).head(rows);
  }
  copies.bottomRows(copies.rows() - real.size()).setZero();
}

class DrawnCopies final : public Copies {
 public:
  DrawnCopies(const knockoffs::Model& model, const std::vector<Tails>& shapes,
              const std::vector<Index>& real, Index knockoffs,
              const knockoffs::Sampler::Means& means, runtime::RandomStream stream, VectorF& space)
      : model_(model),
        space_(space),
        shapes_(shapes),
        real_(real),
        sampler_(model.sampler(knockoffs)),
        means_(means),
        stream_(stream),
        draw_(sampler_, means, stream),
        drawn_(knockoffs, model.genes()) {}

  Index count() const override { return drawn_.rows() + 1; }

  void products(const VectorF& direction, DenseF& result) override {
    const Index factors = model_.factors(), knockoffs = drawn_.rows();
    const VectorF rest = direction.tail(direction.size() - factors);
    const VectorF own = model_.residuals().transpose() * rest;
    VectorF shared = VectorF::Zero(own.size());
    if (factors > 0) {
      shared.noalias() = model_.coordinates.topRows(factors).transpose() * direction.head(factors);
    }
    draw_.products(rest, own, drawn_);
    result.resize(count(), model_.genes());
    for (Index gene = 0; gene < model_.genes(); ++gene) {
      Index at = place(gene);
      result(at, gene) = shared[gene] + own[gene];
      for (Index knockoff = 0; knockoff < knockoffs; ++knockoff) {
        at = at == knockoffs ? 0 : at + 1;
        result(at, gene) = shared[gene] + drawn_(knockoff, gene);
      }
    }
  }

  DenseF columns(Index gene) override {
    DenseF copies(model_.coordinates.rows(), count());
    arrange(model_, gene, place(gene), draw_.knockoffs(gene), copies);
    return copies;
  }

  Eigen::Map<DenseF> all(const Prepare& prepare) override {
    const Index rows = grace::padded(model_.coordinates.rows()), cols = count() * model_.genes();
    if (space_.size() < rows * cols) space_.resize(rows * cols);
    Eigen::Map<DenseF> copies(space_.data(), rows, cols);
    sampler_.draw(means_, stream_, [&](Index gene, linalg::ConstDenseFRef drawn) {
      auto own = copies.middleCols(gene * count(), count());
      arrange(model_, gene, place(gene), drawn, own);
      prepare(own.topRows(model_.coordinates.rows()));
    });
    return copies;
  }

  Skewed skewed(Index gene) const override { return {place(gene), shapes_[gene]}; }

 private:
  Index place(Index gene) const { return real_[model_.groups[gene]]; }

  const knockoffs::Model& model_;
  VectorF& space_;
  const std::vector<Tails>& shapes_;
  const std::vector<Index>& real_;
  const knockoffs::Sampler& sampler_;
  const knockoffs::Sampler::Means& means_;
  runtime::RandomStream stream_;
  knockoffs::LazyDraw draw_;
  DenseF drawn_;
};

}  // namespace

Draw judge(const Statistic& statistic, Copies& copies, const knockoffs::Labels& groups,
           const std::vector<Index>& real, runtime::RandomStream stream) {
  Importance importance = statistic.weigh(copies, stream);
  const Index knockoffs = copies.count() - 1, count = real.size();
  linalg::Dense totals = linalg::Dense::Zero(copies.count(), count);
  for (Index gene = 0; gene < importance.sizes.cols(); ++gene) {
    totals.col(groups[gene]) += importance.sizes.col(gene);
  }
  Draw draw{knockoffs, linalg::Vector(count), std::move(importance.effects), importance.trust};
  for (Index group = 0; group < count; ++group) {
    const auto own = totals.col(group).array();
    const double largest = own.maxCoeff();
    const double lead = (largest - own).sum() / static_cast<double>(knockoffs);
    const bool wins = own[real[group]] == largest && (own == largest).count() == 1;
    draw.statistics[group] = wins || lead == 0 ? lead : -lead;
  }
  return draw;
}

Drawer::Drawer(const Problem& problem, std::uint64_t seed, std::uint64_t first_stream)
    : problem_(problem),
      model_(problem.genes),
      shapes_(gene_shapes(model_, problem.outcome.responses)),
      seed_(seed),
      next_stream_(first_stream) {}

Draw Drawer::draw_one(Index knockoffs, const runtime::RandomStream& stream, VectorF& space) const {
  // A fit may favour the first of two like columns, so the real one gets a random place.
  std::vector<Index> real(model_.group_count());
  runtime::RandomStream own = stream.split(0);
  for (Index& place : real) place = own.below(knockoffs + 1);
  const Set& set = sets_.at(knockoffs);
  DrawnCopies copies(model_, shapes_, real, knockoffs, set.means, stream.split(1), space);
  return judge(*set.statistic, copies, model_.groups, real, own);
}

Index Drawer::affordable_workers(Index knockoffs) const {
  const double samples = model_.samples(), genes = model_.genes(), count = knockoffs + 1;
  // On demand: the common noise, the shortlisted genes' copies, and a few products with each copy.
  const double on_demand =
      4 * samples * genes + count * (8 * samples * std::min(samples, genes) + 100 * genes);
  const double at_once = sets_.at(knockoffs).statistic->bytes_per_entry() * samples * genes * count;
  const double bytes = at_once > 0 ? at_once : on_demand;
  runtime::require_memory(bytes, "a draw of " + std::to_string(knockoffs) + " knockoffs a gene");
  return std::clamp<double>(available_memory() / (2 * bytes), 1, runtime::thread_count());
}

std::vector<Draw> Drawer::draw(const std::vector<std::int64_t>& knockoffs) {
  const Index count = knockoffs.size();
  runtime::require(count > 0, "there must be at least one draw");
  runtime::require_memory(32.0 * model_.genes() * count, "the statistics of these draws");
  std::vector<Index> fresh;
  for (const Index each : knockoffs) {
    if (sets_.try_emplace(each).second) fresh.push_back(each);
  }
  runtime::parallel_for(fresh.size(), [&](Index at) {
    sets_.at(fresh[at]) = {model_.sampler(fresh[at]).means(model_.residuals()),
                           make_statistic(problem_, fresh[at])};
  });

  // Cross-validation reports its own work.
  const bool reports = !problem_.cross_validation;
  if (reports) runtime::expect_work(count);
  std::vector<Draw> draws(count);
  std::atomic<Index> next{0};
  Index workers = count;
  for (const auto& set : sets_) workers = std::min(workers, affordable_workers(set.first));
  runtime::parallel_for(workers, [&](Index) {
    VectorF space;
    for (Index at; (at = next++) < count;) {
      draws[at] = draw_one(knockoffs[at], {seed_, next_stream_ + at}, space);
      if (reports) runtime::report_work();
    }
  });
  next_stream_ += count;
  return draws;
}

}  // namespace omicsieve::selection
