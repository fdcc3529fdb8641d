#include "association/component/variance_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "association/component/pulling.hpp"
#include "linalg/dense.hpp"
#include "reml/reml_fit.hpp"

namespace omicsieve::association {

using Eigen::ArrayXd;
using linalg::Dense;
using linalg::Vector;

namespace {

RemlFit fit_continuous(mixed::MixedModel& model, const study::Response& response,
                       const mixed::Design& design, bool pulls) {
  const RemlOptions options;
  mixed::RemlSolver solver(model, response.errors, model.components());
  Vector shifts = Vector::Zero(model.samples());
  for (int round = 0; pulls && round < options.max_iterations; ++round) {
    const Vector before = shifts;
    Vector residuals = solver.residuals();
    pull_in(
        model.precisions(), [&](const Vector& change) { return model.project(change); }, residuals,
        shifts);
    if (shifts == before && solver.decrement() < kFitTolerance) break;
    Vector pulled = response.errors - shifts;
    linalg::project_out(model.basis(), pulled);
    solver.set_outcome(std::move(pulled));
    if (!solver.step()) break;
  }
  const bool converged = solver.converge(options);
  RemlFit fit =
      mixed::summarize(model, solver, design, response.whitening.apply(response.y) - shifts);
  fit.converged = converged;
  return fit;
}

// The linear model that a likelihood is near a predictor.
struct WorkingModel {
  Vector outcome, noise;

  WorkingModel(study::OutcomeFamily& family, const Vector& predictor) {
    // A sample that says nothing, as one censored before any event, keeps a finite noise.
    constexpr double least_variance = 1e-5;
    family.evaluate(predictor, outcome);
    noise = family.variances().cwiseMax(least_variance).cwiseInverse();
    outcome = predictor + noise.cwiseProduct(outcome);
  }
};

// The noise of the latent outcome that the link stands for is logistic, or for a hazard an extreme
// value. The working model's own noise grows without bound as a gene separates the outcome.
std::vector<double> latent_shares(const mixed::RemlSolver& solver, Family family) {
  constexpr double pi = 3.14159265358979323846;
  Vector explained = solver.variances().cwiseProduct(solver.sizes());
  explained[0] = pi * pi / (family == Family::binary ? 3 : 6);
  return linalg::to_values(explained / explained.sum());
}

RemlFit fit_quasi_likelihood(mixed::MixedModel& model, const study::Response& response,
                             const mixed::Design& design) {
  const RemlOptions options;
  const auto family = response.likelihood();
  Vector predictor = response.fit.predictor, last_direction;
  WorkingModel working(*family, predictor);
  model.set_noise(working.noise);
  mixed::RemlSolver solver(model, working.outcome, model.components(), mixed::Scale::known);
  double unsettled = 1, damping = 1;
  for (int round = 0; round < options.max_iterations; ++round) {
    const Vector next = solver.outcome() - model.noise().cwiseProduct(solver.residuals());
    unsettled =
        solver.decrement() + (next - predictor).cwiseAbs2().dot(model.noise().cwiseInverse());
    if (unsettled < options.tolerance) break;
    // There is no likelihood to check a step against, so steps shrink when they turn back.
    const Vector& direction = solver.direction();
    if (round > 0) {
      const double turn = direction.dot(solver.average_information() * last_direction);
      damping = turn < -0.5 * solver.decrement() ? damping / 2 : std::min(1.0, 1.5 * damping);
    }
    last_direction = direction;
    constexpr double longest = 2;  // In log odds or log hazard, and in standard errors.
    predictor += (next - predictor).cwiseMax(-longest).cwiseMin(longest);
    working = WorkingModel(*family, predictor);
    solver.step_to_working_model(
        std::min(damping, longest / std::sqrt(solver.decrement() + 1e-300)), working.outcome,
        working.noise);
  }
  RemlFit fit = mixed::summarize(model, solver, design, solver.outcome());
  fit.shares = latent_shares(solver, response.family);
  fit.converged = unsettled < 1e-3;
  return fit;
}

void move_to_samples(RemlFit& fit, const RowMaps& maps, const mixed::MixedModel& unmapped) {
  Vector dual = linalg::to_vector(fit.dual_coefficients);
  for (auto map = maps.rbegin(); map != maps.rend(); ++map) dual = (*map)->apply_transpose(dual);
  const Dense effects = unmapped.times(dual) * linalg::to_vector(fit.components).asDiagonal();
  fit.dual_coefficients = linalg::to_values(dual);
  fit.blups = linalg::to_result(effects.rightCols(effects.cols() - 1));
}

}  // namespace

RemlFit fit_components(const study::Model& model, const ComponentBuilder& build,
                       MatrixView covariates, Method method) {
  const study::Response& response = model.response();
  const bool is_continuous = response.family == Family::continuous;
  const RowMaps maps = row_maps(model, is_continuous);
  Dense lines = Dense::Ones(model.units(), 1 + covariates.cols);
  if (covariates.cols > 0) {
    lines.rightCols(covariates.cols) = model.to_units.apply_to_terms(linalg::to_dense(covariates));
  }
  const mixed::Design design(is_continuous ? response.basis : response.design_basis,
                             is_continuous ? response.whitening.apply(lines) : lines);
  const auto mixed = build(design.basis, maps);
  RemlFit fit = is_continuous ? fit_continuous(*mixed, response, design,
                                               method == Method::robust && may_pull_in(response))
                              : fit_quasi_likelihood(*mixed, response, design);
  if (!maps.empty()) move_to_samples(fit, maps, *build(Dense(model.samples(), 0), {}));
  return fit;
}

}  // namespace omicsieve::association
