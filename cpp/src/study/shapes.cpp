#include "study/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/parallel.hpp"
#include "study/constants.hpp"
#include "study/residuals.hpp"

namespace omicsieve::study {

using linalg::Dense;
using linalg::Vector;

namespace {

using ShapeColumns = std::vector<ShapeColumn>;

struct ShapeCandidate {
  CovariateShape shape = CovariateShape::line;
  ShapeColumns columns;
  Dense values;  ///< On the units.
  double search_price = 0;
};

std::vector<double> sorted_values(linalg::ConstVectorRef values) {
  std::vector<double> sorted = linalg::to_values(values);
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

std::vector<double> distinct(std::vector<double> sorted) {
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return sorted;
}

// An effect for each value, if they are few: a step halfway between each two.
ShapeColumns step_columns(const Dense& covariates, Index j) {
  const std::vector<double> values = few_values(covariates.col(j));
  ShapeColumns columns;
  for (std::size_t k = 1; k < values.size(); ++k) {
    columns.push_back({j, {(values[k - 1] + values[k]) / 2}});
  }
  return columns;
}

// What a natural cubic spline has beyond a line, with knots evenly spread over the ranks.
ShapeColumns curve_columns(const Dense& covariates, Index j, Index count) {
  const std::vector<double> sorted = sorted_values(covariates.col(j));
  const Index last = covariates.rows() - 1;
  std::vector<double> knots;
  for (Index k = 0; k < count; ++k) {
    // The mean of two neighbours, so that a covariate's sign does not matter.
    const Index below = k * last / (count - 1), above = last - (count - 1 - k) * last / (count - 1);
    knots.push_back((sorted[below] + sorted[above]) / 2);
  }
  knots = distinct(knots);
  ShapeColumns columns;
  for (std::size_t k = 0; k + 2 < knots.size(); ++k) {
    columns.push_back({j, {knots[k], knots[knots.size() - 2], knots.back()}});
  }
  return columns;
}

// The one step that has the largest score, if any has one.
ShapeColumns threshold_column(const Dense& covariates, Index j, const RowMap& to_units,
                              const Leftover& left) {
  const auto covariate = covariates.col(j);
  const Vector scores = to_units.apply_transpose(left.scales.cwiseProduct(left.values));
  const Vector weights = to_units.apply_transpose(left.scales.cwiseAbs2()).cwiseAbs();
  const Dense loadings =
      to_units.apply_transpose(left.scales.asDiagonal() * left.basis).transpose();
  const std::vector<Index> order = rising_order(covariate);
  Vector explained = Vector::Zero(loadings.rows());
  double score = 0, length = 0, best = 0;
  ShapeColumns step;
  for (std::size_t k = 0; k + 1 < order.size(); ++k) {
    const Index i = order[k];
    score += scores[i];
    length += weights[i];
    explained += loadings.col(i);
    const auto smaller_side = static_cast<Index>(std::min(k + 1, order.size() - k - 1));
    const double variance = length - explained.squaredNorm();
    if (covariate[i] == covariate[order[k + 1]] || smaller_side < kLeastStepSamples) continue;
    if (variance > 1e-6 * length && score * score / variance > best) {
      best = score * score / variance;
      step = {{j, {(covariate[i] + covariate[order[k + 1]]) / 2}}};
    }
  }
  return step;
}

// The next finer spline, if there is room. The one that predicts best leaves a bias as large as its
// noise, and genes that follow the covariate would pick that up.
ShapeCandidate undersmoothed(const ShapeCandidate& curve, const std::vector<ShapeCandidate>& offers,
                             Index room) {
  const auto finer = std::find_if(offers.begin(), offers.end(), [&](const ShapeCandidate& other) {
    return other.shape == CovariateShape::curve && other.columns.size() > curve.columns.size() &&
           other.columns[0].covariate == curve.columns[0].covariate;
  });
  return finer != offers.end() && finer->values.cols() <= room ? *finer : curve;
}

}  // namespace

std::vector<double> few_values(linalg::ConstVectorRef covariate) {
  std::vector<double> values = distinct(sorted_values(covariate));
  const Index most = std::min(kMostBatches, covariate.size() / kUnitsPerColumn);
  if (Index(values.size()) > most) values.clear();
  return values;
}

Shapes add_shapes(Dense& design, const Dense& covariates, const RowMap& to_units,
                  const std::function<std::vector<Leftover>(const Dense& design)>& leftovers_of) {
  const auto candidate_of = [&](CovariateShape shape, ShapeColumns columns, double price = 0) {
    Dense values = to_units.apply_to_terms(shape_values(columns, covariates));
    return ShapeCandidate{shape, std::move(columns), std::move(values), price};
  };
  std::vector<ShapeCandidate> fixed;
  std::vector<Index> measured;
  double batch_offers = 0, curve_offers = 0;
  for (Index j = 0; j < covariates.cols(); ++j) {
    const auto values = static_cast<Index>(distinct(sorted_values(covariates.col(j))).size());
    if (values <= 2) continue;
    if (ShapeColumns steps = step_columns(covariates, j); !steps.empty()) {
      fixed.push_back(candidate_of(CovariateShape::steps, std::move(steps)));
      ++batch_offers;
    }
    if (values > kFirstKnots) measured.push_back(j), ++curve_offers;
    for (Index knots = kFirstKnots; knots <= kMostKnots && knots < values; knots = 2 * knots - 1) {
      ++curve_offers;
      fixed.push_back(candidate_of(CovariateShape::curve, curve_columns(covariates, j, knots)));
    }
  }

  // The best of m scores is higher by about 2 log m by chance alone.
  for (ShapeCandidate& candidate : fixed) {
    candidate.search_price =
        2 * std::log(candidate.shape == CovariateShape::steps ? batch_offers : curve_offers);
  }
  const double threshold_price = 2 * std::log(double(design.rows()) * double(measured.size()));
  const Index widest = design.rows() / kUnitsPerColumn;
  Shapes shapes{std::vector<CovariateShape>(covariates.cols(), CovariateShape::line), {}};
  while (!fixed.empty() && design.cols() < widest) {
    const std::vector<Leftover> leftovers = leftovers_of(design);
    ShapeCandidate best;
    double best_gain = 0;
    const auto offer = [&](const ShapeCandidate& candidate) {
      runtime::checkpoint();
      double gain = -candidate.search_price;
      for (const Leftover& left : leftovers) {
        const Addition added =
            score_addition(left.basis, left.scales.asDiagonal() * candidate.values, left.values);
        if (added.freedom == 0 || design.cols() + added.freedom > widest) return;
        gain += added.chi_square - kColumnPrice * double(added.freedom);
      }
      if (gain > best_gain) best_gain = gain, best = candidate;
    };
    for (const ShapeCandidate& candidate : fixed) offer(candidate);
    for (const Index j : measured) {
      for (const Leftover& left : leftovers) {
        offer(candidate_of(CovariateShape::steps, threshold_column(covariates, j, to_units, left),
                           threshold_price));
      }
    }
    if (best_gain == 0) break;
    if (best.shape == CovariateShape::curve)
      best = undersmoothed(best, fixed, widest - design.cols());
    const std::vector<Index> added = independent_columns(design, best.values);
    if (added.empty()) break;
    design = with_independent(design, best.values);
    for (const Index k : added) shapes.columns.push_back(best.columns[k]);
    const Index shaped = best.columns.front().covariate;
    // A covariate that is known not to be a line is refined at Akaike's price alone.
    for (ShapeCandidate& candidate : fixed) {
      const bool is_own = !candidate.columns.empty() && candidate.columns[0].covariate == shaped;
      if (is_own) candidate.search_price = 0;
    }
    if (shapes.kinds[shaped] == CovariateShape::line) shapes.kinds[shaped] = best.shape;
  }
  return shapes;
}

}  // namespace omicsieve::study
