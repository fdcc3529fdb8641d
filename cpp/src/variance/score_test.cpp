#include "variance/score_test.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/dense.hpp"

namespace omicsieve::variance {

using core::Dense;
using core::Op;
using core::Vector;

namespace {

// The tested kernel less its least-squares fit by others, in the metric tr(PAPB). The statistic
// then does not move, to first order, when their variances are estimated.
struct EfficientScore {
  Contrast contrast;
  double squared_norm;  // tr(PEPE).
  Dense diagonals;      // diag(PKⱼP) of the others.
};

enum class Diagonal {
  kept,
  // Every diagonal matrix is fitted too, so that PEP has a zero diagonal. Neither unequal
  // variances nor a single large residual can then raise the statistic.
  removed,
};

std::optional<EfficientScore> efficient_score(const MixedModel& model, std::vector<Index> listed,
                                              Diagonal diagonal) {
  const auto others = static_cast<Index>(listed.size());
  listed.push_back(model.components() - 1);
  const Information information = model.information(listed);
  Dense products = information.traces, matched = Dense::Zero(model.samples(), others + 1);
  if (diagonal == Diagonal::removed) {
    matched = model.match_diagonals(information.diagonals);
    core::gemm(matched, Op::transpose, information.diagonals, Op::none, products, -1, 1);
  }

  Vector weights = Vector::Unit(others + 1, others);
  if (others > 0) {
    const auto norms = information.traces.diagonal().head(others).array();
    Vector scales = (norms > 0).select(norms.rsqrt(), 0);
    if (diagonal == Diagonal::removed && listed.front() == 0) scales[0] = 0;  // Already fitted.
    Dense system =
        scales.asDiagonal() * products.topLeftCorner(others, others) * scales.asDiagonal();
    system.diagonal().array() += diagonal == Diagonal::removed ? 1e-6 : 1e-10;
    if (!core::cholesky(system)) return std::nullopt;
    Vector solution = scales.cwiseProduct(products.col(others).head(others));
    core::solve_cholesky(system, solution);
    weights.head(others) = -scales.cwiseProduct(solution);
  }
  EfficientScore score{{Vector::Zero(model.components()), -matched * weights},
                       weights.dot(products * weights),
                       information.diagonals.leftCols(others)};
  if (!(score.squared_norm > 1e-6 * information.traces(others, others))) return std::nullopt;
  score.contrast.weights(listed) = weights;
  return score;
}

// The noise, and the kernels whose variances are positive.
std::vector<Index> active_components(const RemlSolver& solver) {
  std::vector<Index> active;
  for (Index j = 0; j < solver.variances().size(); ++j) {
    if (solver.variances()[j] > 0) active.push_back(j);
  }
  return active;
}

// y'PEPy, from Py and its products with the kernels.
double quadratic_value(const Contrast& contrast, const Vector& residuals, const Dense& products) {
  return residuals.dot(products * contrast.weights) + residuals.cwiseAbs2().dot(contrast.diagonal);
}

double log_form_ratio_tail(const NullForm& form, double ratio) {
  return std::visit([&](const auto& held) { return log_ratio_tail(held, ratio); }, form);
}

// The scale of the residuals relative to their `expected` squares. It is taken from pairs of
// samples, like the statistic itself.
double dispersion(const Vector& residuals, const Vector& expected, Response response) {
  const auto pair_sum = [](const Vector& values) {
    return values.sum() * values.sum() - values.squaredNorm();
  };
  const double ratio = std::sqrt(pair_sum(residuals.cwiseAbs2()) / pair_sum(expected));
  // Residuals vanish as a fit separates cases from controls, which is no evidence of anything.
  constexpr double least_binary = 0.55;
  return response == Response::binary ? std::max(ratio, least_binary) : ratio;
}

// Each kernel gets more variance than was fitted. What a fit leaves of strong effects, at the edges
// of the data above all, would otherwise look like an interaction when layers are correlated. More
// samples see smaller remainders, so the total added goes from once to ten times the noise.
Vector undersmoothed(const RemlSolver& solver) {
  Vector variances = solver.variances() / solver.scale();
  const auto sizes = solver.sizes().segment(1, variances.size() - 2).array();
  const double multiple = std::clamp(static_cast<double>(solver.outcome().size()) / 110, 1.0, 10.0);
  const double added = multiple * variances[0] * solver.sizes()[0];
  const auto kernels = static_cast<double>((sizes > 0).count());
  variances.segment(1, sizes.size()).array() += (sizes > 0).select(added / (kernels * sizes), 0);
  return variances;
}

}  // namespace

double satterthwaite_log_tail(double statistic, double mean, double variance) {
  return log_chi2_tail(statistic * 2 * mean / variance, 2 * mean * mean / variance);
}

std::optional<Score> normal_score_test(const MixedModel& model, const RemlSolver& solver,
                                       Method method) {
  const Index tested = model.components() - 1;
  std::vector<Index> nuisance = active_components(solver);
  if (method == Method::paper) {
    nuisance.resize(static_cast<std::size_t>(tested));
    std::iota(nuisance.begin(), nuisance.end(), 0);
  }
  const auto efficient = efficient_score(model, nuisance, Diagonal::kept);
  if (!efficient) return std::nullopt;

  const double scale = solver.scale();
  const double score = solver.products().col(tested).dot(solver.residuals()) / scale;
  if (method == Method::paper) {
    return Score{score / (2 * scale), satterthwaite_log_tail(score, solver.traces()[tested],
                                                             2 * efficient->squared_norm)};
  }
  const double value = quadratic_value(efficient->contrast, solver.residuals(), solver.products());
  const NullForm form = model.null_form(efficient->contrast, solver.variances() / scale);
  return Score{score / (2 * scale),
               log_form_ratio_tail(form, value / solver.residuals().dot(solver.outcome()))};
}

std::optional<Score> robust_score_test(MixedModel& model, const OutcomeFit& fit) {
  const RemlSolver& solver = fit.solver();
  // A working outcome holds only near the fit that it was linearized at.
  if (fit.response() != Response::binary && !model.factor(undersmoothed(solver))) {
    return std::nullopt;
  }
  const std::vector<Index> active = active_components(solver);
  const auto efficient = efficient_score(model, active, Diagonal::removed);
  if (!efficient) return std::nullopt;

  const Vector variances = solver.variances() / solver.scale();
  const Vector residuals = model.project(solver.outcome());
  const double scale =
      dispersion(residuals, efficient->diagonals * Vector(variances(active)), fit.response());
  if (!(scale > 0)) return std::nullopt;
  const double value =
      quadratic_value(efficient->contrast, residuals, model.times(residuals)) / scale;
  const NullForm form = model.null_form(efficient->contrast, variances);
  return Score{value / std::sqrt(2 * efficient->squared_norm),
               log_form_ratio_tail(form, value / static_cast<double>(model.degrees_of_freedom()))};
}

double rough_log_p(const MixedModel& model, const OutcomeFit& fit) {
  const RemlSolver& solver = fit.solver();
  // For a binary outcome the other kernels shift the statistic too much to be left out.
  const bool binary = fit.response() == Response::binary;
  const auto efficient = efficient_score(
      model, binary ? active_components(solver) : std::vector<Index>(), Diagonal::removed);
  if (!efficient) return 0;
  const double value = quadratic_value(efficient->contrast, solver.residuals(), solver.products());
  const double z = value / dispersion(solver.residuals(), model.precisions(), fit.response()) /
                   std::sqrt(2 * efficient->squared_norm);
  return std::log(std::erfc(z / std::sqrt(2.0)) / 2);
}

}  // namespace omicsieve::variance
