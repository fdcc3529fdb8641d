#include "knockoffs/importance.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "grace/solver.hpp"
#include "knockoffs/tune.hpp"

namespace omicsieve::knockoffs {
namespace {

using core::Dense;
using core::Vector;

double ramp(double value, double from, double to) {
  return std::clamp((value - from) / (to - from), 0.0, 1.0);
}

/// The z-score that noise passes in `share` of the columns.
double chance_score(double share) {
  double score = TUNE("cmin", 1.3);
  while (std::erfc(score / std::sqrt(2.0)) > share) score += 0.02;
  return score;
}

/// Penalized fits of one outcome, whose lasso penalty is a `level` times the residual noise.
class Fits {
 public:
  Fits(const grace::Design<float>& design, const Vector& outcome, SparseView laplacian)
      : rows_(design.rows),
        loss_(grace::make_loss(Family::continuous, {outcome.data(), outcome.size()})),
        solver_(design, *loss_, laplacian),
        present_{Dense::Zero(design.copies, design.genes), outcome, 0},
        tolerance_(TUNE("tol", 0.03)) {}

  const Dense& coefficients() const { return present_.coefficients; }
  const Vector& residual() const { return present_.residual; }
  /// The residuals' standard deviation, kept from vanishing when the outcome has no noise.
  double noise() const { return std::max(residual().norm(), TUNE("floor", 0.05)) / std::sqrt(rows_); }
  /// The share of the degrees of freedom that the fit leaves.
  double freedom() const { return std::max(1 - present_.nonzeros / rows_, 1 - kMostUsed); }

  void weigh(const Dense& weights) { solver_.set_weights({weights.data(), weights.size()}); }

  void fit(double level, double ridge, double graph = 0) {
    solver_.solve({level * noise(), graph, ridge}, tolerance_, grace::Check::likely);
    Vector::Map(present_.coefficients.data(), present_.coefficients.size()) = solver_.coefficients();
    present_.residual = solver_.residual();
    present_.nonzeros = solver_.nonzeros();
  }

  /// Lowers the level from `highest` for as long as generalized cross-validation improves, and
  /// returns the last such level, with its fit in place.
  double descend(double highest, double lowest, double ridge) {
    double best_risk = std::numeric_limits<double>::infinity(), best_level = highest;
    State best;
    for (double level = highest; level >= lowest;) {
      const double penalty = level * noise();
      fit(level, ridge);
      const double reached = penalty / noise();
      if (best.residual.size() == 0 && reached > TUNE("settle", 1.15) * level) continue;  // The noise is still falling.
      const double risk = noise() / freedom();
      const bool crowded = present_.nonzeros > kMostUsed * rows_;
      if (best.residual.size() > 0 && (risk >= TUNE("gain", .99) * best_risk || crowded)) break;
      best = present_;
      best_risk = risk;
      best_level = level;
      if (crowded) break;
      level *= TUNE("step", 0.85);
    }
    present_ = best;
    return best_level;
  }

 private:
  static constexpr double kMostUsed = 0.6;

  struct State {
    Dense coefficients;  // A column a gene.
    Vector residual;
    double nonzeros = 0;
  };

  double rows_;
  std::unique_ptr<grace::Loss> loss_;
  grace::Solver<float> solver_;
  State present_;
  double tolerance_;
};

/// The fit's sum of squares outside the factors, over what its genes would give with random signs.
/// It is large when correlated genes act together.
double coherence(const grace::Design<float>& design, Index shared_rows, const Vector& fitted,
                 const Vector& effects) {
  const Index rows = design.rows - shared_rows;
  double separate = 0;
  for (Index gene = 0; gene < design.genes; ++gene) {
    if (effects[gene] == 0) continue;
    const auto copies = design.block(gene * design.copies, design.copies).bottomRows(rows);
    separate += effects[gene] * effects[gene] * copies.squaredNorm() / design.copies;
  }
  return separate > 0 ? fitted.tail(rows).squaredNorm() / separate : 0;
}

}  // namespace

AdaptiveFit fit_adaptively(const grace::Design<float>& design, Index shared_rows,
                               const Vector& outcome, const Neighbourhoods& network, double least_level) {
  Fits fits(design, outcome, network.laplacian());
  const auto gene_sizes = [&]() -> Vector { return fits.coefficients().cwiseAbs().colwise().sum(); };
  const auto effects = [&]() -> Vector { return fits.coefficients().colwise().sum(); };

  const double highest = std::max(least_level, chance_score(TUNE("share", 0.3) * design.rows / design.penalized()));
  double level = fits.descend(highest, std::max(least_level, TUNE("lowest", .45) * highest), TUNE("l2", 0.03));

  const Vector first_residual = fits.residual();
  const double first_noise = fits.noise() / std::sqrt(fits.freedom());
  const double trust = network.trust(gene_sizes());
  const double smooth = trust > 0 ? trust * std::pow(ramp(network.smoothness(effects()), 0, TUNE("r0", 0.65)), 2) : 0;
  const double dense = ramp(coherence(design, shared_rows, outcome - fits.residual(), effects()), TUNE("h0", 1.8), TUNE("h1", 2.8));
  const double ridge = TUNE("l2b", 0.01) + TUNE("l2h", 0.12) * dense;
  level += dense * (highest - level);
  if (dense > 0) fits.fit(level, ridge);
  const Dense unguided = fits.coefficients().cwiseAbs();

  Eigen::ArrayXd support = Eigen::ArrayXd::Ones(design.genes);
  Dense weights(design.copies, design.genes);
  const int rounds = trust > 0 || dense < 1 ? TUNE("it", 3) : 0;
  for (int round = 0; round < rounds; ++round) {
    const Vector sizes = gene_sizes();
    if (trust > 0 && sizes.mean() > 0) {
      support = (network.average(sizes).array() / sizes.mean() + 0.5) / 1.5;
      support = (support.cast<float>().log() * static_cast<float>(TUNE("pw", 0.5) * trust)).exp().cast<double>();
    }
    const double scale = TUNE("cc", 4) * fits.noise() / fits.freedom(), up = TUNE("up", 1);
    for (Index gene = 0; gene < design.genes; ++gene) {
      for (Index copy = 0; copy < design.copies; ++copy) {
        const double own = (1 - dense) * std::abs(fits.coefficients()(copy, gene));
        weights(copy, gene) = (up + dense * (1 - up)) / (support[gene] * (1 + own / scale));
      }
    }
    fits.weigh(weights);
    fits.fit(level, ridge, TUNE("lg", 0.3) * smooth);
  }

  Importance result{fits.coefficients().cwiseAbs() + TUNE("ens", 3) * dense * (1 - smooth) * unguided, effects(), trust};
  if (smooth > 0) {
    result.sizes *= (support.cast<float>().log() * static_cast<float>(TUNE("ord", 1) * smooth)).exp().cast<double>().matrix().asDiagonal();
  }
  return {result, first_residual, first_noise, level};
}

}  // namespace omicsieve::knockoffs
