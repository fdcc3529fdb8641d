#include "scan/composite/projected_score.hpp"

#include <algorithm>
#include <cmath>

#include "association/component/pulling.hpp"
#include "distributions/tails.hpp"
#include "linalg/columns.hpp"
#include "scan/constants.hpp"
#include "scan/lanes.hpp"
#include "study/residuals.hpp"

namespace omicsieve::scanning {

using linalg::Dense;
using linalg::DenseF;
using linalg::Vector;

namespace {

// out += sign × left'right, or only its lower triangle and a little more. The matrices are too
// small for a general product to pay for packing them, and have whole registers of rows.
void add_cross_products(const DenseF& left, const DenseF& right, float sign, bool lower,
                        DenseF& out) {
  constexpr Index rows = 4, cols = 3;
  const auto column = [](const DenseF& matrix, Index j) -> const Lanes* {
    return reinterpret_cast<const Lanes*>(matrix.col(std::min(j, matrix.cols() - 1)).data());
  };
  const Index length = left.rows() / kLanes;
  for (Index j = 0; j < right.cols(); j += cols) {
    const Lanes* const rights[cols] = {column(right, j), column(right, j + 1),
                                       column(right, j + 2)};
    for (Index i = lower ? j : 0; i < left.cols(); i += rows) {
      const Lanes* const lefts[rows] = {column(left, i), column(left, i + 1), column(left, i + 2),
                                        column(left, i + 3)};
      Lanes sums[rows][cols] = {};
      for (Index at = 0; at < length; ++at) {
#pragma GCC unroll 4
        for (Index a = 0; a < rows; ++a) {
#pragma GCC unroll 3
          for (Index b = 0; b < cols; ++b) sums[a][b] += lefts[a][at] * rights[b][at];
        }
      }
      Eigen::Array<float, kLanes, rows * cols> parts;
#pragma GCC unroll 12
      for (Index k = 0; k < rows * cols; ++k) {
        *reinterpret_cast<Lanes*>(parts.col(k).data()) = sums[k % rows][k / rows];
      }
      for (Index b = 0; b < std::min(cols, right.cols() - j); ++b) {
        for (Index a = 0; a < std::min(rows, left.cols() - i); ++a) {
          out(i + a, j + b) += sign * parts.col(a + b * rows).sum();
        }
      }
    }
  }
}

// Takes column k, as a random effect with this ridge, out of the later ones of a lower triangle.
// Returns what that adds to the log determinant of the covariance.
float eliminate(DenseF& moments, Index k, float ridge) {
  const float pivot = std::max(moments(k, k), 0.0F) + ridge;
  const float* source = moments.col(k).data();
  for (Index j = k + 1; j < moments.cols(); ++j) {
    const float factor = source[j] / pivot;
    float* target = moments.col(j).data();
#pragma omp simd
    for (Index i = j; i < moments.rows(); ++i) target[i] -= factor * source[i];
  }
  return std::log(pivot / ridge);
}

}  // namespace

Vector screened_errors(const study::Response& response) {
  Vector errors = response.errors;
  const double root = std::sqrt(double(errors.size() - response.basis.cols()));
  // Gross outliers inflate the deviation that the first rounds see.
  constexpr int rounds = 3;
  const bool pulls = response.family == Family::continuous && association::may_pull_in(response);
  for (int round = 0; pulls && round < rounds; ++round) {
    const double limit = association::kPullFrom * errors.norm() / root;
    errors = study::off_basis(response.basis, errors.cwiseMin(limit).cwiseMax(-limit));
  }
  return errors * (root / errors.norm());
}

Dense screened_outcomes(const study::Response& response) {
  const Vector errors = screened_errors(response);
  if (response.family != Family::survival) return errors;
  const Eigen::ArrayXd martingale = response.fit.residuals, event = response.event;
  const Eigen::ArrayXd logs = (event > 0).select((1 - martingale).max(1e-12).log(), 0);
  const Eigen::ArrayXd deviances = martingale.sign() * (-martingale - logs).max(0).sqrt();
  const Vector whitened =
      response.whitening.apply((deviances / response.scales.array().square()).matrix());
  Dense outcomes(errors.size(), 2);
  outcomes << errors, errors.norm() * study::off_basis(response.basis, whitened).normalized();
  return outcomes;
}

ProjectedScore::ProjectedScore(const study::Model& model, const DirectionStore& directions)
    : model_(model), response_(model.response()), directions_(directions) {
  const study::Response& response = response_;
  if (model.to_units.is_identity() && response.whitening.is_diagonal()) {
    scales_ = padded_floats(response.whitening.diagonal());
  }
  fixed_ = padded_floats(linalg::side_by_side(screened_outcomes(response), response.basis));
}

DenseF ProjectedScore::whitened(const std::vector<Term>& terms) const {
  if (scales_.size() == 0) {
    return padded_floats(
        response_.whitening.apply(model_.to_units.apply(term_columns(terms, model_.samples()))));
  }
  DenseF columns(scales_.size(), Index(terms.size()));
  for (Index j = 0; j < columns.cols(); ++j) {
    terms[j].write(columns.col(j).data(), columns.rows());
    columns.col(j).array() *= scales_.array();
  }
  return columns;
}

double ProjectedScore::log_p(const std::vector<Term>& terms, Index lower) const {
  const auto count = static_cast<Index>(terms.size()), tested = count - lower;
  const auto units = static_cast<float>(model_.units());
  const float freedom = units - float(response_.basis.cols());
  const DenseF columns = whitened(terms);
  DenseF along = DenseF::Zero(round_up(fixed_.cols(), kLanes), count);
  add_cross_products(fixed_, columns, 1, false, along);

  // The cross products of the terms and, last, the outcomes, all off the model's basis.
  const Index outcomes = fixed_.cols() - response_.basis.cols();
  DenseF moments = DenseF::Zero(count + outcomes, count + outcomes);
  moments.bottomLeftCorner(outcomes, count) = along.topRows(outcomes);
  moments.diagonal().tail(outcomes).setConstant(freedom);
  along.topRows(outcomes).setZero();
  add_cross_products(columns, columns, 1, true, moments);
  add_cross_products(along, along, -1, true, moments);
  for (Index k = 0; k < lower; ++k) eliminate(moments, k, units / kLowerSignal);

  // Twice the log likelihood ratio. Only a continuous outcome has a variance to estimate.
  const auto squares = moments.diagonal().tail(outcomes);
  const auto gain = [&](float explained) {
    if (response_.family != Family::continuous) return explained;
    return -freedom * std::log(std::max(1 - explained / squares[0], 1e-6F));
  };
  const float rounding = 1e-3F * units;
  const float lead = gain(moments.col(lower).tail(outcomes).cwiseAbs2().maxCoeff() /
                          std::max(moments(lower, lower), rounding));

  float total = 0, kernel = 0;
  for (Index k = lower; k < count; ++k) total += terms[k].priority;
  for (const float signal : kSignals) {
    DenseF rest = moments.bottomRightCorner(tested + outcomes, tested + outcomes);
    float penalty = 0;
    for (Index k = 0; k < tested; ++k) {
      penalty += eliminate(rest, k, units * total / (signal * terms[lower + k].priority));
    }
    const float ratio = gain((squares - rest.diagonal().tail(outcomes)).maxCoeff()) - penalty;
    if (!(ratio > kernel)) break;
    kernel = ratio;
  }
  return distributions::log_chi2_tail(std::fmax(lead, kernel), 1);
}

double ProjectedScore::interaction_log_p(const Tuple& tuple) const {
  std::vector<Term> terms;
  for (unsigned bits = 1; bits < tuple.whole(); ++bits) {
    const Tuple part = tuple.part(bits);
    terms.push_back(directions_.lead_term(part));
    const Directions& gene = directions_[part[0]];
    for (int k = 1; part.size() == 1 && k < std::min(gene.count(), kMainDirections); ++k) {
      terms.push_back(Term().times(gene, k));
    }
  }
  const auto lower = static_cast<Index>(terms.size());
  for (const Term& term : directions_.terms(tuple)) terms.push_back(term);
  return log_p(terms, lower);
}

double ProjectedScore::overall_log_p(const Tuple& tuple) const {
  std::vector<Term> terms;
  for (unsigned bits = tuple.whole(); bits > 0; --bits) {
    for (const Term& term : directions_.terms(tuple.part(bits))) terms.push_back(term);
  }
  return log_p(terms, 0);
}

}  // namespace omicsieve::scanning
