// The statistic for draws with many knockoffs, which can select a few genes: a Bayesian regression
// in which at most one copy of a gene has an effect, fitted by Gibbs sampling. See
// docs/methods/selection.md, whose steps these functions are named after.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/parallel.hpp"
#include "selection/constants.hpp"
#include "selection/statistic.hpp"

namespace omicsieve::selection {
namespace {

using Eigen::ArrayXf;
using linalg::DenseF;

/// For a copy's product t with the residual, the Bayes factor of an effect is occam × exp(gain t²).
/// The effect is then normal, with mean shrinkage × t and standard deviation `spread`.
struct Slab {
  Slab(double variance, double noise)
      : shrinkage(variance / (variance + noise)),
        occam(std::sqrt(noise / (variance + noise))),
        gain(shrinkage / (2 * noise)),
        spread(std::sqrt(shrinkage * noise)) {}

  float shrinkage, occam, gain, spread;
};

class Chain {
 public:
  Chain(const Problem& problem, const study::Response& response, Copies& copies,
        runtime::RandomStream stream)
      : damping_(problem.damping),
        network_(problem.network),
        copies_(copies),
        stream_(stream),
        genes_(problem.genes.genes()),
        samples_(problem.genes.samples()),
        outcome_(problem.genes, response),
        columns_(genes_),
        separations_(genes_),
        effects_(ArrayXf::Zero(genes_)),
        chosen_(genes_),
        base_(1.f / genes_),
        linked_(base_),
        products_(copies.count()),
        chances_(copies.count()) {}

  Importance run() {
    Importance sums{linalg::Dense::Zero(copies_.count(), genes_), linalg::Vector::Zero(genes_)};
    const int burn_in = kRounds / 2;
    for (int round = 0; round < kRounds; ++round) {
      runtime::checkpoint();
      learn_slab();
      const ArrayXf bayes_factors = scan_genes();
      const double trust = learn_odds(bayes_factors, round);
      const std::vector<Index> genes = shortlist(odds_ * bayes_factors);
      for (int pass = 0; pass < kSweeps; ++pass) sweep(genes, round < burn_in ? nullptr : &sums);
      if (round >= burn_in) sums.trust += trust / (kRounds - burn_in);
    }
    const double kept = (kRounds - burn_in) * kSweeps;
    sums.sizes = (sums.sizes.array() / kept - kNegligibleChance).max(0);
    sums.effects.array() *= damping_.effect_units() / kept;
    return sums;
  }

 private:
  const DenseF& columns(Index gene) {
    DenseF& own = columns_[gene];
    if (own.size() > 0) return own;
    damping_.apply(own = copies_.columns(gene));
    separations_[gene] = 1 - own.col(0).dot(own.col(1));
    return own;
  }

  /// The mean square of the effects, with one more of the size that can just be found.
  void learn_slab() {
    const double findable = findable_variance(genes_ * copies_.count()) * outcome_.noise;
    variance_ = (effects_.square().sum() + findable) / ((effects_ != 0).count() + 1);
  }

  /// Each gene's Bayes factor, given the others' present effects.
  ArrayXf scan_genes() {
    constexpr float kCertain = 60;  // Keeps sums of exponentials finite.
    const Slab slab(variance_, outcome_.noise);
    copies_.products(outcome_.residual.array() * damping_.rows(), scanned_);
    for (Index gene = 0; gene < genes_; ++gene) {
      if (effects_[gene] == 0) {
        scanned_.col(gene) *= damping_.scales()[gene];
        continue;
      }
      const DenseF& own = columns(gene);
      scanned_.col(gene).noalias() =
          own.transpose() * (outcome_.residual + effects_[gene] * own.col(chosen_[gene]));
    }
    scanned_ = (slab.gain * scanned_.array().square()).min(kCertain).exp();
    return slab.occam * scanned_.colwise().mean();
  }

  /// A gene's prior odds are base + linked × (the share of its neighbourhood with an effect). The
  /// pseudo-likelihood is stationary where each term accounts for as many genes after seeing the
  /// outcome as before. Each round takes more steps towards that, as the chain
  /// settles. Returns the network's share of those genes.
  double learn_odds(const ArrayXf& bayes_factors, int steps) {
    ArrayXf near = ArrayXf::Zero(genes_);
    if (!network_.empty()) near = network_.average((effects_ != 0).cast<double>()).cast<float>();
    double trust = 0;
    odds_ = base_ + linked_ * near;
    for (int step = 0; step < steps; ++step) {
      const ArrayXf after = bayes_factors / (1 + odds_ * bayes_factors), before = 1 / (1 + odds_);
      // Neither weight may reach 0, from which it could not return.
      const float alone = 1 + base_ * after.sum(), joined = linked_ * (near * after).sum();
      base_ = std::min(1.f, alone / before.sum());
      linked_ = std::max(base_, joined / (1 + (near * before).sum()));
      odds_ = base_ + linked_ * near;
      trust = joined / (joined + alone);
    }
    return trust;
  }

  /// The genes with an effect and the likeliest others, the likeliest first.
  std::vector<Index> shortlist(const ArrayXf& odds) const {
    // Until a strong gene is in, all that resemble it look likely, and each costs its columns.
    const double expected =
        std::min<double>((odds / (1 + odds)).sum(), kManyGenes + (effects_ != 0).count());
    const double wanted = std::ceil(kShortlistRoom * (1 + expected));
    const Index room = std::min<double>(wanted, std::min(genes_, samples_));
    std::vector<Index> genes(genes_);
    std::iota(genes.begin(), genes.end(), 0);
    const auto likelier = [&](Index a, Index b) {
      return odds[a] > odds[b] || (odds[a] == odds[b] && a < b);
    };
    std::nth_element(genes.begin(), genes.begin() + room - 1, genes.end(), likelier);
    genes.erase(std::remove_if(genes.begin() + room, genes.end(),
                               [&](Index gene) { return effects_[gene] == 0; }),
                genes.end());
    std::sort(genes.begin(), genes.end(), likelier);
    return genes;
  }

  /// From `products_`, each copy's chance of having the gene's effect.
  void find_chances(Index gene, const Slab& slab) {
    float top = 0, total = 0;
    for (Index copy = 0; copy < chances_.size(); ++copy) {
      top = std::max(top, chances_[copy] = slab.gain * products_[copy] * products_[copy]);
    }
    for (float& chance : chances_) total += chance = std::exp(chance - top);
    chances_ /= total + std::exp(-top) * chances_.size() / (odds_[gene] * slab.occam);
  }

  /// Draws each gene's copy and effect given the others.
  void sweep(const std::vector<Index>& genes, Importance* sums) {
    const Slab slab(variance_, outcome_.noise);
    linalg::VectorF& residual = outcome_.residual;
    ArrayXf normals(genes.size());
    stream_.fill_normal(normals.data(), normals.size());
    for (std::size_t at = 0; at < genes.size(); ++at) {
      const Index gene = genes[at];
      const DenseF& own = columns(gene);
      float& effect = effects_[gene];
      if (effect != 0) residual += effect * own.col(chosen_[gene]);
      products_.noalias() = own.transpose() * residual;
      find_chances(gene, slab);
      double left = stream_.uniform();
      Index copy = 0;
      while (copy < own.cols() && (left -= chances_[copy]) >= 0) ++copy;
      effect = copy < own.cols() ? slab.shrinkage * products_[copy] + slab.spread * normals[at] : 0;
      if (effect != 0) residual -= effect * own.col(chosen_[gene] = copy);
      if (!sums) continue;
      sums->effects[gene] += slab.shrinkage * products_.dot(chances_.matrix());
      discount_heavy_tails(gene, slab);
      sums->sizes.col(gene).array() += chances_.cast<double>();
    }
    outcome_.refresh();
  }

  /// Lowers a skewed copy's chance in what is recorded, and never in the chain. It must hold its
  /// own against the other copies, by what it has beyond them, and against having no effect.
  void discount_heavy_tails(Index gene, const Slab& slab) {
    const auto [copy, shape] = copies_.skewed(gene);
    const auto discounted = [&, &shape = shape](double product, double variance) {
      const double unit = std::sqrt(variance);
      return unit > 0 ? unit * gaussian_score(product / unit, shape, outcome_.shape, samples_) : 0;
    };
    const double own = products_[copy], others = products_.size() - 1;
    const double centre = (products_.sum() - own) / others;
    const double beyond = outcome_.noise * separations_[gene] * (1 + 1 / others);
    const double cut = centre + discounted(own - centre, beyond);
    if (std::abs(cut) < std::abs(own)) {
      products_[copy] = static_cast<float>(cut);
      find_chances(gene, slab);
    }
    const double whole = discounted(own, outcome_.noise);
    const double against =
        std::exp(-slab.gain * whole * whole) * (others + 1) / (odds_[gene] * slab.occam);
    chances_[copy] = std::min(chances_[copy], static_cast<float>(1 / (1 + against)));
  }

  const Damping& damping_;
  const Neighbourhoods& network_;
  Copies& copies_;
  runtime::RandomStream stream_;
  Index genes_, samples_;
  WorkingOutcome outcome_;
  std::vector<DenseF> columns_;  // Empty until a gene is shortlisted.
  ArrayXf separations_;          // Of those genes: 1 minus the correlation of two copies.
  ArrayXf effects_;
  std::vector<Index> chosen_;  // The copy that has a gene's effect.
  double variance_ = 0;        // Of the slab.
  float base_, linked_;
  ArrayXf odds_;
  DenseF scanned_;
  linalg::VectorF products_;
  ArrayXf chances_;
};

class SpikeAndSlab final : public Statistic {
 public:
  explicit SpikeAndSlab(const Problem& problem) : problem_(problem) {}

  double bytes_per_entry() const override { return 0; }

  Importance weigh(Copies& copies, runtime::RandomStream stream) const override {
    Importance total;
    const std::vector<study::Response>& responses = problem_.outcome.responses;
    for (std::size_t at = 0; at < responses.size(); ++at) {
      total.add(Chain(problem_, responses[at], copies, stream.split(at)).run(), responses.size());
    }
    return total;
  }

 private:
  const Problem& problem_;
};

}  // namespace

std::unique_ptr<Statistic> spike_and_slab(const Problem& problem) {
  return std::make_unique<SpikeAndSlab>(problem);
}

}  // namespace omicsieve::selection
