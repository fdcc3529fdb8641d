#include "reml/reml_solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "linalg/dense.hpp"
#include "reml/constants.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::mixed {

using linalg::Dense;
using linalg::Op;
using linalg::Vector;

namespace {

bool fits_single_precision(double size) { return size > 1 / kRoughRange && size < kRoughRange; }

Vector remaining_traces(const MixedModel& model) {
  const Vector whole = model.plain_traces();
  Vector left = whole;
  for (Index k = 0; k < model.basis().cols(); ++k) {
    left -= model.times_basis(k).transpose() * model.basis().col(k);
  }
  return (left.array() > 1e-11 * whole.array().abs()).select(left, 0);
}

Vector mean_variances(const MixedModel& model) {
  return remaining_traces(model) / static_cast<double>(model.degrees_of_freedom());
}

}  // namespace

Vector bounded_newton_step(const Dense& hessian, const Vector& gradient, const Vector& lower,
                           const Vector& movable) {
  const Index size = gradient.size();
  Vector step = Vector::Zero(size);
  Vector free = (lower.array() < 0 || gradient.array() > 0).select(movable, 0);
  for (Index round = 0; round < 4 * size; ++round) {
    // The ridge settles components that stand in for each other.
    Dense system = free.asDiagonal() * hessian * free.asDiagonal();
    system.diagonal().array() = (1 + 1e-10) * system.diagonal().array() + (1 - free.array());
    Vector move = (gradient - hessian * step).cwiseProduct(free);
    if (!linalg::cholesky(system)) break;
    linalg::solve_cholesky(system, move);

    double length = 1;
    Index blocking = -1;
    for (Index j = 0; j < size; ++j) {
      if (move[j] < 0 && step[j] + length * move[j] < lower[j]) {
        length = (lower[j] - step[j]) / move[j];
        blocking = j;
      }
    }
    step += length * move;
    if (blocking >= 0) {
      step[blocking] = lower[blocking];
      free[blocking] = 0;
      continue;
    }
    Index released = 0;
    const Vector pull = (gradient - hessian * step).cwiseProduct(movable - free);
    if (!(pull.maxCoeff(&released) > 0)) break;
    free[released] = 1;
  }
  return step;
}

Overlaps overlaps(const MixedModel& model) {
  const Index kernels = model.components() - 1;
  Overlaps result{remaining_traces(model), Dense(kernels + 1, kernels + 1)};
  Dense products = model.plain_products();
  for (Index k = 0; k < model.basis().cols(); ++k) {
    const Dense images = model.times_basis(k).rightCols(kernels);
    const Dense inside = linalg::product(model.basis(), Op::transpose, images, Op::none);
    products += linalg::gram(inside, Op::transpose) - 2 * linalg::gram(images, Op::transpose);
  }
  result.products.bottomRightCorner(kernels, kernels) = products;
  result.products.col(0) = result.traces;
  result.products.row(0) = result.traces;
  return result;
}

RemlSolver::RemlSolver(MixedModel& model, Vector y, Index fitted, Scale scale)
    : model_(model),
      y_(std::move(y)),
      fitted_(fitted),
      scaling_(scale),
      sizes_(mean_variances(model)) {
  start_at(equal_shares());
}

RemlSolver::RemlSolver(MixedModel& model, Vector y, Index fitted, const RemlOptions& options)
    : model_(model),
      y_(std::move(y)),
      fitted_(fitted),
      scaling_(Scale::profiled),
      sizes_(mean_variances(model)) {
  const Vector start = equal_shares();
  const Vector near = approach(start, options);
  model_.use_single_precision(false);
  if (move_to(near)) {
    plan_step();
  } else {
    start_at(start);
  }
}

// Together the kernels have half the noise's variance, or half a unit of logit.
Vector RemlSolver::equal_shares() const {
  const double total = scaling_ == Scale::known ? 0.5 : 0.5 * sizes_[0];
  const double share = total / std::max(1.0, static_cast<double>(fitted_ - 1));
  Vector start = (sizes_.array() > 0).select(share / sizes_.array(), 0);
  start[0] = 1;
  start.tail(model_.components() - fitted_).setZero();
  return start;
}

// Steps in single precision, at half the cost, for as long as that can be trusted. Whether the
// point reached is the optimum is decided in double precision alone.
Vector RemlSolver::approach(const Vector& start, const RemlOptions& options) {
  if (model_.samples() < kRoughSamples) return start;
  const Vector traces = model_.plain_traces();
  const auto samples = static_cast<double>(model_.samples());
  const auto is_conditioned = [&](const Vector& variances) {
    return variances.dot(traces) < kRoughCondition * variances[0] * model_.noise().minCoeff();
  };
  bool fits = is_conditioned(start) && fits_single_precision(y_.squaredNorm() / samples);
  for (const double trace : traces) fits = fits && fits_single_precision(trace / samples);
  if (!fits || !model_.use_single_precision(true) || !move_to(start)) return start;
  plan_step();
  double before = std::numeric_limits<double>::infinity();
  while (steps_ < options.max_iterations && decrement() >= options.tolerance) {
    if (decrement() < kRoughDecrement) {
      ++steps_;
      return ahead(variances_, 1);
    }
    const bool stalls = decrement() < kRoughLoglik && decrement() > before;
    before = decrement();
    if (stalls || !is_conditioned(ahead(variances_, 1)) || !step(kRoughLoglik)) break;
  }
  curvature_.forget();
  return variances_;
}

Vector RemlSolver::ahead(Vector origin, double length) const {
  origin.head(fitted_) += length * direction_;
  return origin.cwiseMax(0);
}

void RemlSolver::start_at(const Vector& variances) {
  runtime::require(move_to(variances), "a kernel matrix is not positive semidefinite");
  plan_step();
}

bool RemlSolver::move_to(const Vector& variances) {
  runtime::checkpoint();
  if (!model_.factor(variances)) return false;
  factored_at_ = variances;
  traces_.resize(0);
  evaluate();
  return std::isfinite(loglik_);
}

void RemlSolver::evaluate() {
  residuals_ = model_.project(y_);
  const auto degrees = static_cast<double>(model_.degrees_of_freedom());
  const double squares = residuals_.dot(y_);
  scale_ = scaling_ == Scale::profiled ? squares / degrees : 1;
  variances_ = scale_ * factored_at_;
  loglik_ = -(model_.log_determinant() + degrees * std::log(scale_) + squares / scale_) / 2;
}

void RemlSolver::plan_step() {
  if (traces_.size() == 0) traces_ = model_.traces();
  products_ = model_.times(residuals_);
  const auto fitted = products_.leftCols(fitted_);
  const Vector squares = fitted.transpose() * residuals_ / (scale_ * scale_);
  const Vector traces = traces_.head(fitted_) / scale_;
  gradient_ = (squares - traces) / 2;
  information_ = linalg::product(fitted, Op::transpose, model_.project(fitted), Op::none);
  information_ /= 2 * scale_ * scale_ * scale_;

  Vector movable = (sizes_.head(fitted_).array() > 0).cast<double>();
  if (scaling_ == Scale::known) movable[0] = 0;
  const Dense curvature = curvature_.at(variances_.head(fitted_), squares,
                                        traces.cwiseAbs().cwiseProduct(movable), information_);
  Vector lower = -variances_.head(fitted_);
  const double floor = kLeastNoise * variances_.dot(sizes_) / sizes_[0];
  lower[0] = std::min(0.0, lower[0] + std::max(noise_fall_ * variances_[0], floor));
  direction_ = bounded_newton_step(curvature / reach_, gradient_, lower, movable);
}

void RemlSolver::set_outcome(Vector y) {
  y_ = std::move(y);
  curvature_.forget();
  evaluate();
  plan_step();
}

void RemlSolver::step_to_working_model(double length, Vector y, Vector noise) {
  y_ = std::move(y);
  model_.set_noise(std::move(noise));
  curvature_.forget();
  ++steps_;
  start_at(ahead(variances_, length));
}

bool RemlSolver::step(double rounding) {
  const Vector origin = variances_, factored_origin = factored_at_;
  const double before = loglik_, promised = decrement();
  for (double length = 1; length > 1e-3;) {
    const Vector next = ahead(origin, length);
    const bool valid = move_to(next);
    const double gain = valid ? loglik_ - before : -1e300;
    if (gain + rounding > 1e-4 * length * promised) {
      // While the noise falls as fast as it may, it may fall ever faster.
      const bool falling = next[0] < 1.01 * noise_fall_ * origin[0];
      noise_fall_ = falling ? std::max(noise_fall_ / 10, 1e-3) : 0.1;
      // On a parabola half of the promise is gained. Nearly all of it means a flat ridge.
      const bool crawls = steps_ >= kUsualSteps && gain > 0.75 * length * promised + rounding;
      reach_ = crawls ? 2 * reach_ : 1;
      ++steps_;
      plan_step();
      return true;
    }
    // The top of the parabola through what was promised and what was gained.
    length *= std::clamp(length * promised / (2 * (length * promised - gain)), 0.2, 0.6);
  }
  move_to(factored_origin);
  reach_ = 1;
  curvature_.forget();
  plan_step();
  return false;
}

bool RemlSolver::converge(const RemlOptions& options) {
  while (decrement() >= options.tolerance) {
    if (steps_ >= options.max_iterations) return false;
    // A step that fails this close to the top has met rounding.
    if (!step()) return decrement() < 1e-3;
  }
  return true;
}

bool RemlSolver::noise_vanishes() const {
  return variances_[0] * sizes_[0] < 1e-4 * variances_.dot(sizes_) &&
         (direction_[0] < -0.5 * variances_[0] ||
          variances_[0] * sizes_[0] < 2 * kLeastNoise * variances_.dot(sizes_));
}

Vector RemlSolver::interior() const {
  Vector flags = (variances_.array() > 0).cast<double>();
  if (scaling_ == Scale::known || noise_vanishes()) flags[0] = 0;
  return flags;
}

}  // namespace omicsieve::mixed
