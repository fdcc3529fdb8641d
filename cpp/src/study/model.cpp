#include "study/model.hpp"

#include <cmath>
#include <set>
#include <utility>

#include "linalg/dense.hpp"
#include "runtime/checks.hpp"
#include "study/checks.hpp"
#include "study/constants.hpp"
#include "study/relatives.hpp"
#include "study/residuals.hpp"
#include "study/rules.hpp"
#include "study/shapes.hpp"
#include "study/units.hpp"
#include "study/variances.hpp"

namespace omicsieve::study {

using linalg::Dense;
using linalg::Vector;
using runtime::require;

namespace {

Family fitted_family(const Outcome& outcome, bool adaptive) {
  if (rules_of(outcome.family).is_censored()) return outcome.family;
  const bool has_two = std::set<double>(outcome.y.begin(), outcome.y.end()).size() == 2;
  return has_two ? (adaptive ? Family::binary : Family::continuous) : outcome.family;
}

// The outcome on the units, not yet fitted.
std::vector<Response> unit_responses(Family family, const Vector& y, VectorView event,
                                     const Units& units, bool adaptive) {
  std::vector<Vector> columns;
  if (family == Family::multiclass) {
    for (const double label : std::set<double>(y.begin(), y.end()))
      columns.push_back((y.array() == label).cast<double>());
    family = adaptive ? Family::binary : Family::continuous;
  } else {
    columns.push_back(family == Family::binary ? (y.array() == y.maxCoeff()).cast<double>() : y);
  }
  const bool is_censored = rules_of(family).is_censored();
  std::vector<Response> responses;
  for (const Vector& column : columns) {
    Response response;
    response.family = units.repeats == Repeats::contrasted ? Family::continuous : family;
    response.y = units.map.apply(column);
    if (is_censored) response.event.resize(response.y.size());
    // The mean of equal values may round.
    for (Index i = 0; response.family != Family::continuous && i < response.y.size(); ++i) {
      response.y[i] = column[units.examples[i]];
      if (is_censored) response.event[i] = event[units.examples[i]];
    }
    const bool is_usable =
        is_censored ? response.event.sum() > 0 : response.y.maxCoeff() > response.y.minCoeff();
    if (is_usable) responses.push_back(std::move(response));
  }
  require(!responses.empty(), "the outcome y is the same for every subject");
  return responses;
}

// Of a continuous outcome, or of a class by least squares, over the outcome's range.
Vector plain_residuals(const Response& response, const Dense& basis) {
  const Vector& y = response.y;
  return off_basis(basis, (y.array() - y.mean()).matrix() / (y.maxCoeff() - y.minCoeff()));
}

Vector huber_residuals(const Response& response, const Dense& basis) {
  Vector residuals = plain_residuals(response, basis);
  refit_by_huber(basis, residuals);
  return residuals;
}

void require_something_left(const Model& model) {
  require(model.units() >= model.design.cols() + kLeastFreedom, "there are ", model.units(),
          " independent observations once each subject's samples are combined, and ",
          model.design.cols() - 1, " covariates need at least ",
          model.design.cols() + kLeastFreedom);
  const Dense basis = linalg::orthonormal_basis(model.design);
  bool is_left = false;
  for (const Response& response : model.responses) {
    is_left = is_left || rules_of(response.family).is_censored() ||
              plain_residuals(response, basis).norm() >
                  1e-8 * plain_residuals(response, basis.leftCols(1)).norm();
  }
  require(is_left, "the covariates explain all of the outcome y: one of them may be a copy of it");
}

// The fit of one response as if the units were independent.
void fit_independent(Response& response, const Model& model, const Dense& basis) {
  response.design_basis = basis;
  const bool is_continuous = response.family == Family::continuous;
  if (!is_continuous) {
    const Eigen::ArrayXd variances =
        rules_of(response.family)
            .variances({response.y.data(), response.y.size()},
                       {response.event.data(), response.event.size()}, basis);
    response.scales = (variances / variances.mean()).max(kLeastVariance).sqrt();
  } else if (model.variance_columns.cols() > 0) {
    response.scales =
        fit_deviations(model.variance_columns, basis, huber_residuals(response, basis))
            .cwiseInverse();
  } else {
    response.scales = Vector::Ones(basis.rows());
  }
  response.scales /= std::sqrt(response.scales.squaredNorm() / double(basis.rows()));
  response.whitening = RowMap::scaling(response.scales);
  response.basis = response.whitening.is_identity()
                       ? basis
                       : linalg::orthonormal_basis(response.whitening.apply(basis));
  if (is_continuous) {
    const Vector centred = response.y.array() - response.y.mean();
    response.errors = off_basis(response.basis, response.scales.cwiseProduct(centred));
    const Vector residuals = response.errors.cwiseQuotient(response.scales);
    response.fit = {response.y - residuals, residuals, response.scales.array().square().inverse(),
                    response.errors.squaredNorm()};
  } else {
    response.fit = fit_columns(*response.likelihood(), basis);
    response.errors =
        off_basis(response.basis, response.fit.residuals.cwiseQuotient(response.scales));
  }
}

// Errors for the variance components, in which one outlier cannot pass for unrelated samples.
Vector tamed_errors(const Response& response, bool adaptive) {
  Vector errors = response.errors.stableNormalized();
  if (!adaptive || response.family != Family::continuous) return errors;
  Vector residuals = errors;
  refit_by_huber(response.basis, residuals);
  const double limit = kFarthestResidual * robust_scale(residuals, response.basis.cols());
  if (!(limit > 1e-6 * residuals.cwiseAbs().mean())) return errors;
  return residuals.cwiseMax(-limit).cwiseMin(limit);
}

void fit_independent(Model& model) {
  const Dense basis = linalg::orthonormal_basis(model.design);
  for (Response& response : model.responses) fit_independent(response, model, basis);
}

// The last step: the variance components, if any, and then the dispersion.
void allow_for_relatives(Model& model) {
  double mean_share = 0;
  for (Response& response : model.responses) {
    const double share =
        model.relatives
            ? model.relatives->estimate(response.basis, tamed_errors(response, model.adaptive))
                  .share
            : 0;
    mean_share += share / double(model.responses.size());
    if (share > 0) {
      response.whitening = model.relatives->whitening(share, response.scales);
      response.basis = linalg::orthonormal_basis(response.whitening.apply(response.design_basis));
      response.errors = off_basis(
          response.basis, response.whitening.apply(response.errors.cwiseQuotient(response.scales)));
    }
    response.dispersion =
        response.family == Family::continuous
            ? response.errors.squaredNorm() / double(model.units() - response.basis.cols())
            : response.fit.variances.mean();
  }
  if (!model.relatives) return;
  model.summary.subject_share = mean_share * model.relatives->subject_part();
  model.summary.kinship_share = mean_share - model.summary.subject_share;
}

std::vector<Leftover> leftovers_of(Model model, const Dense& design) {
  model.design = design;
  fit_independent(model);
  std::vector<Leftover> leftovers;
  for (const Response& response : model.responses) {
    Vector values = response.errors / std::sqrt(response.fit.variances.mean());
    if (response.family == Family::continuous) {
      const Vector residuals = huber_residuals(response, response.design_basis);
      // Rounded, so that equal outcomes stay tied.
      values =
          off_basis(response.basis,
                    normal_scores((residuals / residuals.cwiseAbs().mean() * 1e9).array().round()));
      values *= residuals.norm() > 1e-8 && values.norm() > 0
                    ? std::sqrt(double(design.rows() - design.cols())) / values.norm()
                    : 0;
    }
    leftovers.push_back({response.scales, response.basis, std::move(values)});
  }
  return leftovers;
}

}  // namespace

std::unique_ptr<OutcomeFamily> Response::likelihood() const {
  return make_family(family, {y.data(), y.size()}, {event.data(), event.size()});
}

Dense Model::whiten(linalg::ConstDenseRef values) const {
  return response().whitening.apply(to_units.apply(values));
}

Model fit_model(const Study& study, const ModelOptions& options) {
  const Dense covariates = checked_covariates(study);
  const Outcome& outcome = study.outcome;
  const Family family = fitted_family(outcome, options.adaptive);
  Vector y = linalg::to_vector(outcome.y);
  if (options.normal_scores && family == Family::continuous) y = normal_scores(y);

  const Units units =
      choose_units(family, y, outcome.event, study.subjects, options.independent_rows);
  Model model;
  model.adaptive = options.adaptive;
  model.to_units = units.map;
  model.summary.repeats = units.repeats;
  model.summary.units = model.units();
  model.responses = unit_responses(family, y, outcome.event, units, options.adaptive);
  model.design =
      with_independent(Dense::Ones(model.units(), 1), units.map.apply_to_terms(covariates));
  model.variance_columns.resize(model.units(), 0);
  require_something_left(model);

  model.summary.shapes.assign(covariates.cols(), CovariateShape::line);
  if (options.adaptive && covariates.cols() > 0) {
    Shapes shapes = add_shapes(model.design, linalg::to_dense(study.covariates), model.to_units,
                               [&](const Dense& design) { return leftovers_of(model, design); });
    model.summary.shapes = std::move(shapes.kinds);
    model.shape_columns = std::move(shapes.columns);
    require_something_left(model);
    if (family == Family::continuous) {
      const Dense basis = linalg::orthonormal_basis(model.design);
      // In single precision, means of equal values stay equal.
      const Dense means = units.means.apply(covariates).cast<float>().cast<double>();
      VarianceTerms terms =
          choose_variance_terms(means, basis, huber_residuals(model.response(), basis));
      model.variance_columns = std::move(terms.columns);
      model.summary.variance_covariates = std::move(terms.covariates);
    }
  }
  fit_independent(model);

  // Contrasts cancel whatever a subject shares with its relatives.
  const bool has_kinship =
      !study.kinship.empty() && !options.independent_rows && units.repeats != Repeats::contrasted;
  if (has_kinship || !units.subjects.empty()) {
    const Dense kinship =
        has_kinship ? units.map.congruence(linalg::to_dense(study.kinship)) : Dense();
    model.relatives = Relatives::fit(units.subjects, kinship, model.response().basis,
                                     tamed_errors(model.response(), options.adaptive));
  }
  allow_for_relatives(model);
  return model;
}

Model with_columns(const Model& model, linalg::ConstDenseRef columns) {
  Model extended = model;
  const Dense centred = columns.rowwise() - columns.colwise().mean();
  extended.design = with_independent(model.design, model.to_units.apply_to_terms(centred));
  require(extended.units() >= extended.design.cols() + kLeastFreedom,
          "there are too few samples for ", extended.design.cols(), " terms in the null model");
  fit_independent(extended);
  allow_for_relatives(extended);
  return extended;
}

}  // namespace omicsieve::study
