#include "selection/vote.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "selection/constants.hpp"

namespace omicsieve::selection {
namespace {

using Eigen::ArrayXd;
using Mask = Eigen::Array<bool, Eigen::Dynamic, 1>;

/// The draws with one number of knockoffs.
class Ballots {
 public:
  /// Only the `candidates` can get votes, and they need more than the share `majority` of them.
  Ballots(Mask candidates, double majority)
      : candidates_(std::move(candidates)), majority_(majority), wins_(candidates_.size()) {}

  void add(const Draw& draw) {
    const std::vector<double> q_values =
        knockoff_q_values({draw.statistics.data(), draw.statistics.size()}, draw.knockoffs);
    for (std::size_t gene = 0; gene < wins_.size(); ++gene) {
      if (q_values[gene] == 1 || !candidates_[gene]) continue;
      std::vector<double>& own = wins_[gene];
      own.insert(std::upper_bound(own.begin(), own.end(), q_values[gene]), q_values[gene]);
    }
    ++draws_;
  }

  Index draws() const { return draws_; }

  ArrayXd votes(double fdr) const {
    return for_genes([&](const std::vector<double>& own) {
      return std::upper_bound(own.begin(), own.end(), fdr) - own.begin();
    });
  }

  ArrayXd q_values() const {
    const auto middle = static_cast<std::size_t>(draws_ * majority_);
    return for_genes(
        [&](const std::vector<double>& own) { return middle < own.size() ? own[middle] : 1; });
  }

  /// The chance that as many new draws would elect each gene, by the normal approximation.
  ArrayXd chances(double fdr) const {
    return votes(fdr).unaryExpr([&](double count) {
      const double spread = std::sqrt(2 * count * (draws_ - count) / draws_);
      return spread > 0 ? std::erfc((draws_ * majority_ - count) / spread) / 2 : count / draws_;
    });
  }

 private:
  template <class Value>
  ArrayXd for_genes(Value&& value) const {
    ArrayXd values(wins_.size());
    for (Index gene = 0; gene < values.size(); ++gene) values[gene] = value(wins_[gene]);
    return values;
  }

  Mask candidates_;
  double majority_;
  std::vector<std::vector<double>> wins_;  // For each gene, the draws' q-values below 1, rising.
  Index draws_ = 0;
};

using Sets = std::map<Index, Ballots>;  // By knockoffs a gene.

/// The set that leaves most in doubt, or 0 if another seed would select nearly the same genes. The
/// line is at one FDR whichever was asked for, so that all of them get the same q-values.
Index most_doubtful(const Sets& sets) {
  std::map<Index, ArrayXd> left_out;
  ArrayXd by_all;
  for (const auto& [knockoffs, ballots] : sets) {
    const ArrayXd& own = left_out[knockoffs] = 1 - ballots.chances(kUsualFdr);
    by_all = by_all.size() > 0 ? ArrayXd(by_all * own) : own;
  }
  const double differing = (2 * by_all * (1 - by_all)).sum(), elected = (1 - by_all).sum();
  if (differing <= kDisagreement * std::max(1.0, elected)) return 0;
  Index chosen = 0;
  double most = 0;
  for (const auto& [knockoffs, own] : left_out) {
    const double doubt = (by_all * (1 - own)).sum();
    if (doubt <= most) continue;
    most = doubt;
    chosen = knockoffs;
  }
  return chosen > 0 && sets.at(chosen).draws() * (chosen + 1) < kMostCopies ? chosen : 0;
}

ArrayXd least_q_values(const Sets& sets, Index genes) {
  ArrayXd q_values = ArrayXd::Ones(genes);
  for (const auto& set : sets) q_values = q_values.min(set.second.q_values());
  return q_values;
}

}  // namespace

Vote vote(Drawer& drawer, const SelectOptions& options) {
  const Index genes = drawer.groups();
  Vote result;
  Sets sets;
  const auto cast = [&](const std::vector<std::int64_t>& knockoffs) {
    for (Draw& draw : drawer.draw(knockoffs)) {
      sets.at(draw.knockoffs).add(draw);
      result.draws.push_back(std::move(draw));
    }
  };
  const auto open = [&](const std::vector<std::int64_t>& sizes, const Mask& candidates,
                        double majority = 0.5) {
    std::vector<std::int64_t> knockoffs;
    for (const Index size : sizes) {
      sets.try_emplace(size, candidates, majority);
      knockoffs.insert(knockoffs.begin(), options.draws > 0 ? options.draws : kFirstDraws, size);
    }
    cast(knockoffs);
  };

  const Mask all = Mask::Constant(genes, true);
  if (!options.knockoffs.empty()) {
    open(options.knockoffs, all);
  } else {
    // No q-value is below 1 / (κ × the genes selected), so the fewer they are, the more knockoffs.
    open({1, kMostForElasticNet}, all);
    const Index many = (least_q_values(sets, genes) <= kUsualFdr).count();
    if (many < kManyGenes) open({kFewKnockoffs}, all);
    const ArrayXd q_values = least_q_values(sets, genes);
    const double least = q_values.minCoeff();
    if (least <= 1.0 / kFewKnockoffs && least > std::min(options.fdr, kLeastUsualFdr)) {
      const Index usual = std::lround(1 / kLeastUsualFdr);
      open({options.fdr < kLeastUsualFdr ? kStrictKnockoffs : usual}, q_values == least,
           kLoneMajority);
    }
  }
  while (const Index knockoffs = options.draws > 0 ? 0 : most_doubtful(sets)) {
    // In pairs, which keeps the number odd.
    const auto pairs = static_cast<Index>(kDrawGrowth * sets.at(knockoffs).draws() / 2);
    cast(std::vector<std::int64_t>(2 * pairs, knockoffs));
  }

  result.q_values = least_q_values(sets, genes);
  result.frequencies.setZero(genes);
  for (const auto& [knockoffs, ballots] : sets) {
    result.frequencies =
        result.frequencies.array().max(ballots.votes(options.fdr) / ballots.draws());
  }
  return result;
}

}  // namespace omicsieve::selection
