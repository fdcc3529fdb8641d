#include "study/lead_effects.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/dense.hpp"
#include "study/lead_gene_constants.hpp"

namespace omicsieve::study {
namespace {

/// The interval is never narrower than the marker's test implies, which brings in the sandwich
/// variance, ties and relatives.
void set_interval(Marker& marker, double standard_error, const GeneTests& tests, Index freedom) {
  const double correlation = tests.law.correlation(tests.z_scores[marker.gene]);
  const double t = correlation * std::sqrt(double(freedom) / (1 - correlation * correlation));
  const double margin =
      tests.law.critical_t(1 - kConfidence) * std::max(standard_error, std::abs(marker.effect / t));
  marker.low = marker.effect - margin;
  marker.high = marker.effect + margin;
}

}  // namespace

void estimate_slope(Marker& marker, const GeneTests& tests, Index freedom) {
  marker.effect = tests.scores[marker.gene] / tests.squares[marker.gene];
  set_interval(marker, 0, tests, freedom);
}

void estimate_ratio(Marker& marker, const GeneTests& tests, Index freedom,
                    const linalg::Dense& earlier_design, const linalg::Vector& column,
                    const Response& fitted) {
  const Fit& fit = fitted.fit;
  linalg::Vector own = column, residuals;
  linalg::project_out(linalg::orthonormal_basis(earlier_design), own);
  marker.effect = own.dot(fit.predictor) / own.squaredNorm();

  // How the predictor moves with the effect, as the other coefficients follow it.
  const linalg::Vector weights = fit.variances.cwiseSqrt();
  linalg::Vector path = weights.cwiseProduct(column);
  linalg::project_out(linalg::orthonormal_basis(weights.asDiagonal() * earlier_design), path);
  path = (weights.array() > 0).select(path.cwiseQuotient(weights), 0.0);
  const auto likelihood = fitted.likelihood();
  const double at_best = likelihood->evaluate(fit.predictor, residuals);
  set_interval(marker, 1 / std::sqrt(likelihood->information(path)(0, 0)), tests, freedom);
  if (marker.low > 0 || marker.high < 0) return;

  // Wald's interval reaches zero when all carriers are cases, however clear the evidence. The end
  // nearer to zero then comes from the likelihood itself.
  const double critical = tests.law.critical_t(1 - kConfidence);
  const auto is_rejected = [&](double effect) {
    const linalg::Vector predictor = fit.predictor + (effect - marker.effect) * path;
    return 2 * (likelihood->evaluate(predictor, residuals) - at_best) > critical * critical;
  };
  if (!is_rejected(0)) return;
  double rejected = 0, kept = marker.effect;
  for (int halving = 0; halving < 30; ++halving) {
    const double middle = (rejected + kept) / 2;
    (is_rejected(middle) ? rejected : kept) = middle;
  }
  (marker.effect > 0 ? marker.low : marker.high) = rejected;
}

}  // namespace omicsieve::study
