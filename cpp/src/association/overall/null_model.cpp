#include "association/overall/null_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "association/overall/constants.hpp"
#include "distributions/order_statistics.hpp"
#include "kernels/losses.hpp"
#include "linalg/dense.hpp"
#include "omicsieve/overall.hpp"
#include "runtime/checks.hpp"
#include "study/constants.hpp"
#include "study/residuals.hpp"

namespace omicsieve::association {

using Eigen::ArrayXd;
using linalg::Dense;
using linalg::Vector;
using runtime::require;
using study::off_basis;

namespace {

double ramp(double value, std::array<double, 2> range) {
  return std::clamp((value - range[0]) / (range[1] - range[0]), 0.0, 1.0);
}

ArrayXd far_values(const ArrayXd& residuals) {
  return (residuals.abs() > overall::kFarResidual).select(residuals, 0);
}

// From 0 to 1, as far values take over the variance. Residuals are in robust standard deviations.
double far_dominance(const ArrayXd& residuals) {
  return ramp(far_values(residuals).square().sum() / residuals.square().sum(),
              {overall::kClosingFrom, overall::kClosedFrom});
}

// Hampel's breaks for the positive residuals. They close in only as far values dominate, only on a
// side that has its part of them, and to just below them.
std::array<double, 3> hampel_breaks(const ArrayXd& residuals) {
  std::array<double, 3> breaks = overall::kWideBreaks;
  const ArrayXd far = far_values(residuals);
  if ((far == 0).all()) return breaks;
  const double closing =
      far_dominance(residuals) *
      ramp(far.max(0).square().sum() / far.square().sum(), {overall::kSideFrom, overall::kSideTo});
  const double typical =
      std::min(far.abs().sum() / double((far != 0).count()), overall::kMostFarSize);
  for (std::size_t k = 0; k < breaks.size(); ++k) {
    breaks[k] += closing * (overall::kClosedBreaks[k] * typical - breaks[k]);
  }
  return breaks;
}

// Turns least-squares residuals into robust ones, and sets the weights of samples and of layers.
void fit_robustly(NullModel& null, Vector& residuals) {
  const Dense& basis = null.basis;
  const double least_scale = 1e-12 * residuals.norm();
  study::refit_by_huber(basis, residuals);
  const double scale = std::max(study::robust_scale(residuals, basis.cols()), least_scale);
  null.layer_weight +=
      (overall::kTrimmedLayerWeight - overall::kLayerWeight) * far_dominance(residuals / scale);
  kernels::LossFunction above{Loss::hampel, hampel_breaks(residuals / scale)};
  kernels::LossFunction below{Loss::hampel, hampel_breaks(-residuals / scale)};
  const auto weigh = [&](const ArrayXd& current) -> ArrayXd {
    const ArrayXd distances = current.abs() / scale;
    return (current > 0).select(above.weights(distances), below.weights(distances));
  };
  // Too many to be outliers: they are only pulled in.
  if (distributions::OrderStatistics(weigh(residuals)).bulk_low() == 0) {
    above.loss = below.loss = Loss::huber;
  }
  study::reweigh(basis, residuals, weigh);
  null.weights = weigh(residuals);
}

Vector unit_scores(const NullModel& null, const Vector& errors) {
  return errors / errors.cwiseProduct(null.deviations).norm();
}

// Trims a continuous outcome, and returns what is left of its errors.
Vector trimmed_errors(NullModel& null) {
  Vector residuals = null.response.errors.stableNormalized();
  fit_robustly(null, residuals);
  Vector trimmed = null.weights.cwiseProduct(residuals);
  if (!null.combines_samples() && null.weights.minCoeff() == 0) {
    const auto is_dropped = [&](Index sample) { return null.weights[sample] == 0; };
    null.kept.erase(std::remove_if(null.kept.begin(), null.kept.end(), is_dropped),
                    null.kept.end());
    null.to_units = study::RowMap(null.size());
    null.whitening = study::RowMap::scaling(null.whitening.diagonal()(null.kept));
    null.basis =
        linalg::orthonormal_basis(null.basis(null.kept, Eigen::seqN(0, null.basis.cols())));
    trimmed = trimmed(null.kept).eval();
    require(null.freedom() >= study::kLeastFreedom,
            "too few samples are left once the outliers of y", " are dropped: ", null.size(),
            " for ", null.response.basis.cols() - 1, " covariates");
  }
  trimmed = off_basis(null.basis, trimmed);
  require(trimmed.norm() > 1e-10,
          "the covariates explain all of the outcome y but for its outliers");
  return trimmed;
}

NullModel model_of_response(const study::Model& model, const study::Response& response,
                            Method method) {
  NullModel null;
  null.method = method;
  null.response = response;
  null.to_units = model.to_units;
  null.whitening = response.whitening;
  null.basis = response.basis;
  null.weights = Vector::Ones(model.units());
  null.kept.resize(model.samples());
  std::iota(null.kept.begin(), null.kept.end(), Index{0});

  Vector errors = response.errors.stableNormalized();
  if (method == Method::robust) {
    null.layer_weight = overall::kLayerWeight;
    null.uses_diagonal = response.family == Family::continuous;
    const bool is_measured = null.uses_diagonal && model.responses.size() == 1 &&
                             !distributions::OrderStatistics(response.y).is_coarse();
    if (is_measured) errors = trimmed_errors(null);
  }
  null.weights = model.to_units.least_of_rows(null.weights);
  null.deviations = null.uses_diagonal ? Vector::Ones(null.units()) : response.scales;
  null.scores = unit_scores(null, errors);
  const distributions::PowerSums sums = distributions::power_sums(null.scores, null.deviations);
  null.kurtosis = sums[0] * sums[4];
  null.moment_weights = method == Method::robust
                            ? distributions::permutation_weights(sums, null.freedom())
                            : distributions::spherical_weights(null.freedom());
  return null;
}

}  // namespace

Dense NullModel::whiten(linalg::ConstDenseRef values) const {
  return whitening.apply(to_units.apply(values));
}

Dense NullModel::on_samples(linalg::ConstDenseRef values) const {
  return to_units.apply_transpose(whitening.apply_transpose(values));
}

study::Model fit_study(const Study& study, Method method) {
  study::ModelOptions options;
  options.adaptive = method == Method::robust;
  study::Model model = study::fit_model(study, options);
  require(method != Method::paper ||
              (study.outcome.family != Family::survival && model.responses.size() == 1 &&
               model.summary.repeats == Repeats::none && study.kinship.empty()),
          "the paper's method takes a continuous or binary outcome of independent samples:",
          " use the default method for survival, several classes, subjects or kinship");
  return model;
}

NullModel fit_null_model(const study::Model& model, Method method) {
  if (model.responses.size() == 1) return model_of_response(model, model.response(), method);
  std::vector<NullModel> classes;
  for (const study::Response& response : model.responses)
    classes.push_back(model_of_response(model, response, method));
  NullModel null = classes.front();
  null.scores.resize(null.units() * Index(classes.size()));
  for (std::size_t k = 0; k < classes.size(); ++k) {
    null.scores.segment(Index(k) * null.units(), null.units()) = classes[k].scores;
  }
  null.classes = std::move(classes);
  return null;
}

Vector drawn_scores(const NullModel& null, runtime::RandomStream stream) {
  Vector scores = null.scores;
  if (!null.classes.empty()) {
    // One stream deals all classes out alike, so that they stay as dependent as in the data.
    for (std::size_t k = 0; k < null.classes.size(); ++k) {
      scores.segment(Index(k) * null.units(), null.units()) = drawn_scores(null.classes[k], stream);
    }
    return scores;
  }
  if (null.response.family != Family::continuous)
    return unit_scores(null, study::draw_errors(null.response, stream));
  // Whitening and trimming have made these exchangeable.
  stream.shuffle(scores.data(), scores.size());
  return off_basis(null.basis, scores).normalized();
}

}  // namespace omicsieve::association

namespace omicsieve {

OutcomeScores outcome_scores(const Study& study, Method method) {
  const association::NullModel null =
      association::fit_null_model(association::fit_study(study, method), method);
  runtime::require(null.classes.empty(),
                   "an outcome with several classes has no one set of scores");
  const linalg::Vector on_kept = null.on_samples(null.scores).normalized();
  linalg::Vector scores = linalg::Vector::Zero(study.outcome.y.size);
  for (Index k = 0; k < null.size(); ++k) scores[null.kept[k]] = on_kept[k];
  return {linalg::to_values(scores), linalg::to_values(null.weights)};
}

}  // namespace omicsieve
