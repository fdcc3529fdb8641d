#include "variance/score_test.hpp"

#include <cmath>
#include <cstdio>

#include "core/dense.hpp"

namespace omicsieve::variance {

using core::Dense;
using core::Op;
using core::Vector;

namespace {

// The weights of the last component less its least-squares fit on the `included` others.
Vector efficient_weights(const Dense& information, const Vector& included) {
  const Index others = information.rows() - 1;
  const auto norms = information.diagonal().head(others).array();
  const Vector scales = (included.head(others).array() > 0 && norms > 0).select(norms.rsqrt(), 0);
  Dense system =
      scales.asDiagonal() * information.topLeftCorner(others, others) * scales.asDiagonal();
  system.diagonal().setConstant(1 + 1e-10);
  Vector weights = Vector::Unit(others + 1, others);
  if (!core::cholesky(system)) return Vector::Zero(others + 1);
  Vector solution = scales.cwiseProduct(information.col(others).head(others));
  core::solve_cholesky(system, solution);
  weights.head(others) = -scales.cwiseProduct(solution);
  return weights;
}

void dump(const MixedModel& model, const OutcomeFit& fit, const Information& info) {
  static FILE* file = fopen(getenv("DUMP"), "wb");
  static const char* variants = getenv("VARIANTS");
  const RemlSolver& solver = fit.solver();
  const Index n = model.samples(), k = model.components();
  const Vector e = solver.residuals(), p = model.precisions();
  const Dense P = model.project(Dense::Identity(n, n));
  const Dense H = P.cwiseAbs2();
  const bool binary = model.noise()[0] != 1;
  const double s = solver.scale();
  std::vector<double> out{double(model.degrees_of_freedom()), e.dot(solver.outcome()) / s,
                          double(solver.steps()), solver.variances()[0] * solver.traces()[0] / s};
  const Vector z = e.array() / (p.array().max(1e-12) * s).sqrt();
  for (int j : {2, 3, 4, 6}) out.push_back((e / std::sqrt(s)).array().pow(j).sum());
  for (int j : {2, 3, 4, 6}) out.push_back(z.array().pow(j).sum());
  for (int j : {1, 2, 3}) out.push_back(p.array().pow(j).sum());
  out.push_back(P.array().cube().sum());
  Vector skew = Vector::Ones(n);
  if (binary) skew = (1 - 2 * fit.fitted_probabilities().array()) * model.noise().array().square();
  for (const char* v = variants; *v; v += 2) {
    Vector included = v[0] == 'a'   ? Vector(Vector::Ones(k))
                      : v[0] == 's' ? solver.interior()
                                    : Vector(Vector::Zero(k));
    Dense removed = Dense::Zero(n, k), gram = info.traces;
    if (v[1] == 'x') {
      Dense L = H;
      L.diagonal() *= 1 + 1e-6;
      removed = info.diagonals;
      if (core::cholesky(L)) core::solve_cholesky(L, removed);
    } else if (v[1] == 'j') {
      removed = H.rowwise().sum().cwiseMax(1e-12).cwiseInverse().asDiagonal() * info.diagonals;
    }
    if (v[1] != 'k') {
      included[0] = 0;
      const Dense cross = core::product(removed, Op::transpose, info.diagonals, Op::none);
      gram += core::product(removed, Op::transpose, core::product(H, Op::none, removed, Op::none),
                            Op::none) -
              cross - cross.transpose();
    } else
      included[0] = 1;
    Contrast c{efficient_weights(gram, included), {}};
    c.diagonal = -removed * c.weights;
    const double value = (e.dot(solver.products() * c.weights) + e.cwiseAbs2().dot(c.diagonal)) / s;
    const auto form = std::get<core::Tridiagonal>(model.null_form(c));
    const Index m = form.diagonal.size();
    const Eigen::ArrayXd a = form.diagonal, b2 = form.off_diagonal.cwiseAbs2();
    out.insert(out.end(), {value, a.sum(), a.square().sum() + 2 * b2.sum(),
                           a.cube().sum() + 3 * (b2 * (a.head(m - 1) + a.tail(m - 1))).sum(),
                           log_ratio_tail(form, value / out[1]),
                           log_ratio_tail(form, value / out[0]), model.cubed_sum(c, skew)});
  }
  fwrite(out.data(), 8, out.size(), file);
  fflush(file);
}

}  // namespace

double satterthwaite_log_tail(double statistic, double mean, double variance) {
  return log_chi2_tail(statistic * 2 * mean / variance, 2 * mean * mean / variance);
}

std::optional<Score> score_test(const MixedModel& model, const OutcomeFit& fit, Method method) {
  const RemlSolver& solver = fit.solver();
  const Index tested = model.components() - 1;
  const Information information = model.information();
  if (getenv("DUMP")) {
    dump(model, fit, information);
    return Score{0, 0};
  }
  Vector included = Vector::Ones(model.components());
  if (method == Method::classical) included.tail(tested) = solver.interior().tail(tested);
  const Vector weights = efficient_weights(information.traces, included);
  const double variance = weights.dot(information.traces * weights);
  if (!(variance > 1e-8 * information.traces(tested, tested))) return std::nullopt;

  const double scale = solver.scale();
  const Vector scores = solver.products().transpose() * solver.residuals() / scale;
  Score score{scores[tested] / (2 * scale), 0};
  if (method == Method::paper) {
    score.log_p = satterthwaite_log_tail(scores[tested], solver.traces()[tested], 2 * variance);
    return score;
  }
  const NullForm form = model.null_form({weights, Vector::Zero(model.samples())});
  const double ratio = scores.dot(weights) * scale / solver.residuals().dot(solver.outcome());
  score.log_p = std::visit([&](const auto& held) { return log_ratio_tail(held, ratio); }, form);
  return score;
}

}  // namespace omicsieve::variance
