#include "association/component/lower_fit.hpp"

#include <cmath>
#include <utility>

#include "association/component/constants.hpp"
#include "linalg/dense.hpp"
#include "reml/reml_solver.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::association {

using linalg::Dense;
using linalg::Op;
using linalg::Side;
using linalg::Vector;

namespace {

// The lower triangle of C - B A⁻¹ B'.
Dense schur_complement(Dense a, Dense b, Dense c) {
  if (a.size() == 0) return c;
  if (!linalg::cholesky(a)) throw NoFit{};
  linalg::solve_triangular(a, Side::right, Op::transpose, b);
  linalg::syrk(b, Op::none, c, -1, 1);
  return c;
}

// The random columns whose group has a variance, counted from the first, and their deviations.
struct ActiveColumns {
  Eigen::ArrayX<Index> positions;
  Vector deviations;
};

ActiveColumns active_columns(const Terms& terms, const Vector& variances) {
  Index count = 0;
  for (Index g = 0; g < terms.groups(); ++g) count += variances[g] > 0 ? terms.width(g) : 0;
  ActiveColumns active{Eigen::ArrayX<Index>(count), Vector(count)};
  for (Index g = 0, next = 0; g < terms.groups(); ++g) {
    for (Index j = 0; variances[g] > 0 && j < terms.width(g); ++j, ++next) {
      active.positions[next] = terms.start(g) - terms.fixed() + j;
      active.deviations[next] = std::sqrt(variances[g]);
    }
  }
  return active;
}

// [F y]'P[F y] at these variances, from the same with none.
Dense projected_products(const Dense& products, const ActiveColumns& active) {
  Dense across(products.rows(), active.positions.size());
  for (Index j = 0; j < across.cols(); ++j) {
    across.col(j) = active.deviations[j] * products.col(active.positions[j]);
  }
  Dense inner(across.cols(), across.cols());
  for (Index j = 0; j < across.cols(); ++j) {
    inner.col(j) = across.col(j)(active.positions).cwiseProduct(active.deviations);
  }
  inner.diagonal().array() += 1;
  Dense result = schur_complement(std::move(inner), std::move(across), products);
  linalg::mirror_lower(result);
  return result;
}

// The products of the shared columns, which come before the last two, as they would be with the
// last as a fixed effect. A true interaction then cannot pass for an unknown cause.
void set_tested_aside(Dense& products, Index shared, double least_square) {
  const Index tested = products.cols() - 1, first = tested - 1 - shared;
  if (!(products(tested, tested) > least_square)) return;
  const Vector along = products.col(tested) / std::sqrt(products(tested, tested));
  for (Index j = first; j < first + shared; ++j) products.col(j) -= along[j] * along;
  for (Index j = first; j < first + shared; ++j) products.row(j) = products.col(j).eval();
}

}  // namespace

Ridge::Ridge(Dense columns, const Vector& penalties)
    : hat(std::move(columns)), root(hat.cols(), hat.cols()) {
  runtime::checkpoint();
  linalg::syrk(hat, Op::transpose, root);
  root.diagonal() += penalties;
  if (!linalg::cholesky(root)) throw NoFit{};
  linalg::solve_triangular(root, Side::right, Op::transpose, hat);
  leverages = Vector::Zero(hat.rows());
  for (Index j = 0; j < hat.cols(); ++j) leverages += hat.col(j).cwiseAbs2();
}

std::unique_ptr<LowerFit> LowerFit::of(const study::Model& model, const Terms& terms) {
  if (model.units() - terms.fixed() < kLeastResiduals) throw NoFit{};
  const study::Response& response = model.response();
  return response.family == Family::continuous ? normal_fit(response, terms)
                                               : likelihood_fit(response, terms);
}

// Fisher scoring, which reaches a large variance from zero in one step. It needs only the products
// of the columns, so a step's cost does not grow with the samples.
double LowerFit::fit_variances(const Vector& roots, const Vector& outcome, bool estimates_noise) {
  const Index fixed = terms_.fixed(), random = terms_.lower.cols() - fixed;
  const Index groups = terms_.groups();
  Dense weighted(roots.size(), fixed + random + 2);
  weighted << roots.asDiagonal() * terms_.lower, roots.cwiseProduct(outcome),
      roots.cwiseProduct(terms_.tested.col(0));
  information_ = linalg::gram(weighted, Op::transpose);
  weights_ = roots.cwiseAbs2();
  information_.diagonal().head(fixed) *= 1 + 1e-12;
  Dense products = schur_complement(information_.topLeftCorner(fixed, fixed),
                                    information_.bottomLeftCorner(random + 2, fixed),
                                    information_.bottomRightCorner(random + 2, random + 2));
  linalg::mirror_lower(products);

  const auto freedom = static_cast<double>(roots.size() - fixed);
  double scale = 1;
  for (int step = 0; step < kScoringSteps; ++step) {
    runtime::checkpoint();
    Dense left = projected_products(products, active_columns(terms_, variances_));
    set_tested_aside(left, terms_.shared, kSpanned * weighted.rightCols(1).squaredNorm());
    if (estimates_noise) scale = left(random, random) / freedom;
    if (!(scale > 0)) throw NoFit{};
    Vector traces(groups), gradient(groups), movable(groups);
    Dense curvature(groups, groups);
    for (Index g = 0; g < groups; ++g) {
      const Index first = terms_.start(g) - fixed, width = terms_.width(g);
      traces[g] = left.diagonal().segment(first, width).sum();
      gradient[g] = left.col(random).segment(first, width).squaredNorm() / scale - traces[g];
      // The fixed effects span some groups, as they do the lines of one feature.
      movable[g] = products.diagonal().segment(first, width).sum() >
                   1e-8 * information_.diagonal().segment(first + fixed, width).sum();
      for (Index k = g; k < groups; ++k) {
        curvature(k, g) = curvature(g, k) =
            left.block(terms_.start(k) - fixed, first, terms_.width(k), width).squaredNorm();
      }
    }
    curvature.diagonal() *= 1 + kDamping;
    if (estimates_noise) curvature -= traces * traces.transpose() / freedom;
    variances_ += mixed::bounded_newton_step(curvature, gradient, -variances_, movable);
    variances_ = variances_.cwiseMax(0);
  }
  variances_ *= scale;
  weights_ /= scale;
  information_ /= scale;

  const ActiveColumns active = active_columns(terms_, variances_);
  active_.resize(roots.size(), fixed + active.positions.size());
  active_.leftCols(fixed) = terms_.lower.leftCols(fixed);
  for (Index j = 0; j < active.positions.size(); ++j) {
    active_.col(fixed + j) = active.deviations[j] * terms_.lower.col(fixed + active.positions[j]);
  }
  return scale;
}

double LowerFit::squared_score(const Vector& column) const {
  const Vector weighted = weigh(column);
  const double variance = weighted.dot(ridge_.residuals(weighted));
  const bool is_left = variance > kSpanned * kSpanned * weighted.squaredNorm();
  return is_left ? std::pow(weighted.dot(residuals_), 2) / variance : 0;
}

Dense LowerFit::guarded(Dense columns) const {
  const Index width = terms_.lower.cols() - terms_.shared;
  const auto lower = terms_.lower.leftCols(width);
  Dense root = information_.topLeftCorner(width, width);
  root.diagonal().tail(width - terms_.fixed()).array() += weights_.mean() / kGuardVariance;
  if (!linalg::cholesky(root)) throw NoFit{};
  Dense fit = linalg::product(lower, Op::transpose, weights_.asDiagonal() * columns, Op::none);
  linalg::solve_cholesky(root, fit);
  linalg::gemm(lower, Op::none, fit, Op::none, columns, -1, 1);
  return columns;
}

}  // namespace omicsieve::association
