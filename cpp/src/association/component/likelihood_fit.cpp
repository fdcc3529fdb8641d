// A binary or survival outcome, by penalized likelihood.
#include <algorithm>
#include <cmath>
#include <utility>

#include "association/component/constants.hpp"
#include "association/component/lower_fit.hpp"
#include "linalg/dense.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::association {
namespace {

using linalg::Dense;
using linalg::Vector;

struct PenalizedFit {
  Vector coefficients, residuals;
  Dense root;  // The Cholesky factor of the information.
  double deviance = 0;
};

// Newton's method from `start`, which leaves the family evaluated at the fit.
PenalizedFit maximize(study::OutcomeFamily& family, const Vector& offset, const Dense& columns,
                      const Vector& penalties, Vector start) {
  constexpr int most_steps = 50;
  PenalizedFit fit{std::move(start), {}, {}, 0};
  const auto deviance_at = [&](const Vector& coefficients) {
    return 2 * family.evaluate(offset + columns * coefficients, fit.residuals) +
           penalties.dot(coefficients.cwiseAbs2());
  };
  fit.deviance = deviance_at(fit.coefficients);
  for (int count = 0;; ++count) {
    runtime::checkpoint();
    fit.root = family.information(columns);
    fit.root.diagonal() += penalties;
    if (!linalg::cholesky(fit.root)) throw NoFit{};
    const Vector gradient =
        columns.transpose() * fit.residuals - penalties.cwiseProduct(fit.coefficients);
    Vector step = gradient;
    linalg::solve_cholesky(fit.root, step);
    // Scores are of first order in the step, so the tolerance is squared.
    if (gradient.dot(step) < kFitTolerance * kFitTolerance || count == most_steps) return fit;
    double deviance = deviance_at(fit.coefficients + step);
    for (int halving = 0; !(deviance <= fit.deviance) && halving < 30; ++halving) {
      step /= 2;
      deviance = deviance_at(fit.coefficients + step);
    }
    fit.coefficients += step;
    fit.deviance = deviance;
  }
}

class LikelihoodFit final : public LowerFit {
 public:
  LikelihoodFit(const study::Response& response, const Terms& terms)
      : LowerFit(terms), response_(response), family_(response.likelihood()) {
    active_ = terms.lower.leftCols(terms.fixed());
    fit_.coefficients = Vector::Zero(terms.fixed());
    refit();
    // Penalized quasi-likelihood: REML on the working outcome of the fit before.
    for (int round = 0; round < 2; ++round) {
      fit_variances(roots_, working_, false);
      refit();
    }
    ridge_ = Ridge(weigh(active_), penalties_);
    residuals_ = ridge_.residuals(weigh(working_));
    unrelated_ = response.whitening.is_diagonal()
                     ? ridge_
                     : Ridge(roots_.asDiagonal() * active_, penalties_);
    // The weights depend on the outcome, so fitting a column takes more from the information than
    // from the residuals. This is a score's variance under permutation, over the model's.
    const double expected = (roots_.array().square() * (1 - unrelated_.leverages.array())).sum();
    dispersion_ = std::max(fit_.residuals.squaredNorm() / expected, 1.0);
    residuals_ /= std::sqrt(dispersion_);
  }

  // Relatives keep the correlation that the null model gave them.
  Dense weigh(linalg::ConstDenseRef columns) const override {
    if (response_.whitening.is_diagonal()) return roots_.asDiagonal() * columns;
    return response_.whitening.apply(roots_.cwiseQuotient(response_.scales).asDiagonal() * columns);
  }

  double freedom() const override { return 0; }

  // Barndorff-Nielsen's r* on the profile likelihood, which is a saddlepoint tail.
  double tail_factor(const Vector& column) const override {
    Vector explained = active_.transpose() * column.cwiseProduct(roots_.cwiseAbs2()).eval();
    linalg::solve_cholesky(unrelated_.root, explained);
    const Vector left = column - active_ * explained;
    const double length =
        std::sqrt(left.cwiseProduct(roots_).squaredNorm() + penalties_.dot(explained.cwiseAbs2()));
    const double score = column.dot(fit_.residuals) / length;
    if (!(std::abs(score) > kRefitFrom)) return 1;

    const Index last = active_.cols();
    Dense columns(active_.rows(), last + 1);
    columns << active_, column / length;
    Vector penalties(last + 1), start(last + 1);
    penalties << penalties_, 1 / (kTestedPrior * kTestedPrior);
    start << fit_.coefficients - score / length * explained, score;
    const PenalizedFit fit =
        maximize(*family_, response_.fit.predictor, columns, penalties, std::move(start));
    const double root = std::sqrt(fit_.deviance - fit.deviance);
    if (!(root > kRefitFrom)) return std::pow(kRefitFrom / score, 2);
    double log_wald = std::log(std::abs(fit.coefficients[last]) * fit.root(last, last));
    // In an exponential family, the other columns' information before and after allows for fitting
    // them, as Skovgaard's double saddlepoint has it. That takes the place of the dispersion. It
    // takes off too much where products are fitted, which rest on the same few samples as this one.
    const bool conditions = response_.family == Family::binary && !terms_.fits_products;
    if (conditions) {
      log_wald += (linalg::log_determinant(fit.root.topLeftCorner(last, last)) -
                   linalg::log_determinant(fit_.root)) /
                  2;
    }
    const double corrected = std::max(root + (log_wald - std::log(root)) / root, kRefitFrom);
    return (conditions ? dispersion_ : 1) * std::pow(corrected / score, 2);
  }

  Estimate last_fixed() const override {
    const Index last = terms_.fixed() - 1;
    Vector image = Vector::Unit(active_.cols(), last);
    linalg::solve_triangular(ridge_.root, linalg::Side::left, linalg::Op::none, image);
    return {fit_.coefficients[last], std::sqrt(dispersion_) * image.norm()};
  }

 private:
  void refit() {
    const Index fixed = terms_.fixed();
    penalties_ = Vector::Ones(active_.cols());
    penalties_.head(fixed).setConstant(1 / (kFixedPrior * kFixedPrior * double(active_.rows())));
    Vector start = Vector::Zero(active_.cols());
    start.head(fixed) = fit_.coefficients.head(fixed);
    fit_ = maximize(*family_, response_.fit.predictor, active_, penalties_, std::move(start));
    const Vector weights = family_->variances().cwiseMax(1e-10);
    roots_ = weights.cwiseSqrt();
    working_ = active_ * fit_.coefficients + fit_.residuals.cwiseQuotient(weights);
  }

  const study::Response& response_;
  std::unique_ptr<study::OutcomeFamily> family_;
  Vector penalties_, roots_, working_;
  PenalizedFit fit_;
  double dispersion_ = 1;
  Ridge unrelated_;  // Were the samples independent, as the likelihood has them.
};

}  // namespace

std::unique_ptr<LowerFit> likelihood_fit(const study::Response& response, const Terms& terms) {
  return std::make_unique<LikelihoodFit>(response, terms);
}

}  // namespace omicsieve::association
