// The statistic for draws with few knockoffs, which select many genes or none: the sizes of the
// coefficients of a network-guided elastic net. See docs/methods/selection.md, whose steps these
// functions are named after.
#include <algorithm>
#include <cmath>

#include "grace/solver.hpp"
#include "selection/constants.hpp"
#include "selection/statistic.hpp"
#include "study/residuals.hpp"

namespace omicsieve::selection {
namespace {

using linalg::Dense;
using linalg::Vector;

// A fit ends within this share of its penalty, and so does the search for the noise.
constexpr double kFitTolerance = 0.05;
constexpr int kMostFits = 20;

/// Least squares on an outcome that may change between fits.
class WorkingLoss final : public study::OutcomeFamily {
 public:
  explicit WorkingLoss(Vector values) : outcome(std::move(values)) {}
  double evaluate(const Vector& predictor, Vector& residual) override {
    residual = outcome - predictor;
    return residual.squaredNorm() / 2;
  }
  bool least_squares() const override { return true; }
  Vector variances() const override { return Vector::Ones(outcome.size()); }
  double log_likelihood(Index sample, double predictor) const override {
    return predictor * (outcome[sample] - predictor / 2);
  }

  Vector outcome;
};

/// Penalized fits of one outcome, whose lasso penalty is a `level` times the residual noise.
class Fits {
 public:
  Fits(const grace::Design<float>& design, WorkingOutcome outcome, SparseView laplacian)
      : outcome_(std::move(outcome)),
        loss_(outcome_.residual.cast<double>()),
        solver_(design, loss_, laplacian),
        coefficients_(Dense::Zero(design.copies, design.genes)) {}

  /// A row a copy and a column a gene.
  const Dense& coefficients() const { return coefficients_; }
  Vector effects() const { return coefficients_.colwise().sum(); }
  Vector gene_sizes() const { return coefficients_.cwiseAbs().colwise().sum(); }
  const Vector& fitted() const { return fitted_; }
  double noise() const { return std::sqrt(outcome_.noise); }
  Tails noise_shape() const { return outcome_.shape; }

  void weigh(const Dense& weights) { solver_.set_weights({weights.data(), weights.size()}); }

  void fit(double level, double ridge, double graph = 0) {
    solver_.solve({level * noise(), graph, ridge}, kFitTolerance, grace::Check::likely);
    Vector::Map(coefficients_.data(), coefficients_.size()) = solver_.coefficients();
    fitted_ = loss_.outcome - solver_.residual();
    outcome_.residual = solver_.residual().cast<float>();
    outcome_.refresh();
    if (!outcome_.is_exact()) loss_.outcome = fitted() + outcome_.residual.cast<double>();
  }

  /// Until the strong genes are in, the noise changes with each fit, and the penalty with it.
  void settle(double level) {
    for (int count = 0; count < kMostFits; ++count) {
      const double before = noise();
      fit(level, 0);
      if (std::abs(noise() - before) <= kFitTolerance * before) return;
    }
  }

 private:
  WorkingOutcome outcome_;
  WorkingLoss loss_;
  grace::Solver<float> solver_;
  Dense coefficients_;
  Vector fitted_;
};

/// Single precision is enough for a weight, and much faster.
Vector raised(const Vector& values, double power) {
  return (values.cast<float>().array().log() * static_cast<float>(power)).exp().cast<double>();
}

/// Whether correlated genes act together, by the fit's sum of squares outside the factors.
bool is_coherent(const grace::Design<float>& design, Index factors, const Fits& fits) {
  const Index rows = design.rows - factors;
  const Vector effects = fits.effects();
  double separate = 0;
  for (Index gene = 0; gene < design.genes; ++gene) {
    if (effects[gene] == 0) continue;
    const auto copies = design.block(gene * design.copies, design.copies).bottomRows(rows);
    separate += effects[gene] * effects[gene] * copies.squaredNorm() / design.copies;
  }
  return fits.fitted().tail(rows).squaredNorm() > kCoherent * separate;
}

/// Above 1 for a gene whose neighbourhood has larger coefficients than most.
Vector network_support(const Neighbourhoods& network, const Vector& sizes, double guidance) {
  if (guidance == 0 || sizes.sum() == 0) return Vector::Ones(sizes.size());
  const Vector relative = network.average(sizes).cwiseMax(0) / sizes.mean();
  return raised((relative.array() + kLeastSupport) / (1 + kLeastSupport), kSupportPower * guidance);
}

class ElasticNet final : public Statistic {
 public:
  explicit ElasticNet(const Problem& problem) : problem_(problem) {}

  double bytes_per_entry() const override { return 4; }

  Importance weigh(Copies& copies, runtime::RandomStream) const override {
    const auto columns = copies.all([&](linalg::DenseFRef own) { problem_.damping.apply(own); });
    const grace::Design<float> design{columns.data(), problem_.genes.coordinates.rows(),
                                      columns.rows(), problem_.genes.genes(), copies.count()};
    Importance total;
    for (const study::Response& response : problem_.outcome.responses) {
      total.add(weigh_response(design, response, copies), problem_.outcome.responses.size());
    }
    return total;
  }

 private:
  Importance weigh_response(const grace::Design<float>& design, const study::Response& response,
                            const Copies& copies) const {
    const Neighbourhoods& network = problem_.network;
    Fits fits(design, {problem_.genes, response}, network.laplacian());
    const double level = choose_level(design, copies);
    fits.settle(level);
    const double error = fits.noise();

    const double trust = network.trust(fits.gene_sizes());
    const double agreement = trust > 0 ? network.agreement(fits.effects()) / kSmooth : 0;
    const double smooth = trust * std::pow(std::min(1.0, agreement), kSmoothPower);
    const bool coherent = is_coherent(design, problem_.genes.factors(), fits);

    // Coherent effects are shared out by a ridge. Among them, those that a faulty network favours
    // would crowd out the rest, so it guides them only as far as it explains them. Separate effects
    // are freed from the lasso's bias, which null genes would otherwise take up.
    const double findable = std::sqrt(findable_variance(design.penalized()));
    const double ridge = coherent ? kCoherentRidge : 0, guidance = coherent ? smooth : trust;
    if (coherent) fits.fit(level, ridge);
    Vector support;
    for (int refit = 0; refit < kRefits && (guidance > 0 || !coherent); ++refit) {
      support = network_support(network, fits.gene_sizes(), guidance);
      const double relief = coherent ? 0 : 1 / (findable * fits.noise());
      const Dense own = 1 + relief * fits.coefficients().array().abs();
      fits.weigh((own * support.asDiagonal()).cwiseInverse());
      fits.fit(level, ridge, smooth * kCoherentRidge);
    }
    Importance importance{fits.coefficients().cwiseAbs(), fits.effects(), trust};
    if (smooth > 0) importance.sizes *= raised(support, smooth).asDiagonal();
    discount_heavy_tails(importance, copies, fits.noise_shape(), error, level);
    importance.sizes /= std::sqrt(problem_.genes.samples());
    importance.effects.array() *= problem_.damping.effect_units();
    return importance;
  }

  /// The score that noise passes in a share of as many copies as a lasso can hold.
  static double choose_level(const grace::Design<float>& design, const Copies& copies) {
    Index sparse = 0;
    for (Index gene = 0; gene < design.genes; ++gene) {
      sparse += copies.skewed(gene).shape.kurtosis > kSparseKurtosis;
    }
    const double share = kChanceEntries * std::min(1.0, 1.0 * design.rows / design.penalized());
    return std::max(-study::normal_quantile(share / 2),
                    2 * sparse > design.genes ? kSparseLevel : 0);
  }

  /// A coefficient is what the copy's score, in standard errors, has in excess of the level.
  void discount_heavy_tails(Importance& importance, const Copies& copies, Tails noise, double error,
                            double level) const {
    for (Index gene = 0; gene < problem_.genes.genes(); ++gene) {
      const double excess = importance.effects[gene] / error;
      if (excess == 0) continue;
      const auto [copy, shape] = copies.skewed(gene);
      const double score = excess + std::copysign(level, excess);
      const double cut = score - gaussian_score(score, shape, noise, problem_.genes.samples());
      importance.sizes(copy, gene) *= std::max(0.0, 1 - cut / excess);
    }
  }

  const Problem& problem_;
};

}  // namespace

std::unique_ptr<Statistic> elastic_net(const Problem& problem) {
  return std::make_unique<ElasticNet>(problem);
}

}  // namespace omicsieve::selection
