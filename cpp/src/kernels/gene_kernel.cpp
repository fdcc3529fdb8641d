#include "kernels/gene_kernel.hpp"

#include <cmath>
#include <utility>
#include <vector>

#include "distributions/order_statistics.hpp"
#include "kernels/constants.hpp"
#include "kernels/kirwls.hpp"
#include "omicsieve/overall.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::kernels {

using Eigen::ArrayXd;
using linalg::Dense;
using linalg::Vector;

namespace {

// Takes a logarithm of a feature with one long tail, such as counts. Its origin comes from the
// data, so that the result does not depend on the feature's units, offset or sign.
void shorten_long_tail(linalg::VectorRef feature, const distributions::OrderStatistics& order,
                       Index training) {
  const bool flat_bulk = order.bulk_low() == order.bulk_high();
  const double above = (flat_bulk ? order.highest() : order.bulk_high()) - order.median();
  const double below = order.median() - (flat_bulk ? order.lowest() : order.bulk_low());
  if (order.levels() <= kCallLevels) return;
  if (above <= kLopsided * below && below <= kLopsided * above) return;

  const double direction = above > below ? 1 : -1;
  const double origin = above > below ? order.lowest() : order.highest();
  const ArrayXd excess = (direction * (feature.array() - origin)).max(0);
  std::vector<double> positive;
  for (Index i = 0; i < training; ++i) {
    if (excess[i] > 0) positive.push_back(excess[i]);
  }
  const double unit =
      distributions::OrderStatistics(linalg::to_vector(positive)).median() * kLogOffset;
  feature = direction * (1 + excess / unit).log();
}

// By the mean and the standard deviation of the training values where `counted` is 1.
void standardize(linalg::VectorRef feature, const ArrayXd& counted) {
  const auto known = feature.head(counted.size()).array();
  feature.array() -= (counted * known).sum() / counted.sum();
  const double deviation = (counted * known).matrix().stableNorm() / std::sqrt(counted.sum());
  feature /= deviation;
}

// Returns whether the feature can make a sample an outlier. Without far values, the result is the
// classical one.
bool standardize_robustly(linalg::VectorRef feature, Index training, bool may_transform) {
  const distributions::OrderStatistics order(feature.head(training));
  if (may_transform) shorten_long_tail(feature, order, training);
  if (order.is_coarse()) {
    standardize(feature, ArrayXd::Ones(training));
    return false;
  }
  const double centre = distributions::OrderStatistics(feature.head(training)).median();
  const ArrayXd distances = (feature.head(training).array() - centre).abs();
  const double bulk = distributions::OrderStatistics(distances).bulk_high();
  standardize(feature, (distances <= kFarthest / kNormalBulk * bulk).cast<double>());
  return true;
}

// Falls from 1 to 0 well past the end of the bulk, so that a large subgroup keeps its weight.
Vector weights_by_distance(const ArrayXd& distances, Index training) {
  const double bulk = distributions::OrderStatistics(distances.head(training)).bulk_high();
  if (!(bulk > 0)) return Vector::Ones(distances.size());
  return ((1 - distances / (kNoWeightFrom * bulk)) / (1 - kFullWeightUntil)).max(0).min(1);
}

struct Standardized {
  Dense features;
  Vector sample_weights;
};

Standardized standardize_all(linalg::ConstDenseRef features, KernelKind kind, Method method,
                             Index training) {
  Dense scores = features;
  ArrayXd squared_distances = ArrayXd::Zero(features.rows());
  for (Index j = 0; j < features.cols(); ++j) {
    runtime::checkpoint();
    if (!varies(scores.col(j).head(training))) {
      scores.col(j).setZero();
    } else if (method == Method::classical) {
      standardize(scores.col(j), ArrayXd::Ones(training));
    } else if (standardize_robustly(scores.col(j), training, kind == KernelKind::gaussian)) {
      squared_distances += scores.col(j).array().square();
    }
  }
  return {std::move(scores), weights_by_distance(squared_distances.sqrt(), training)};
}

bool takes_standard_scores(KernelKind kind) {
  return kind == KernelKind::gaussian || kind == KernelKind::linear ||
         kind == KernelKind::polynomial;
}

bool any_varies(linalg::ConstDenseRef features) {
  for (Index j = 0; j < features.cols(); ++j) {
    if (varies(features.col(j))) return true;
  }
  return false;
}

Gram linear_kernel(Dense features, const Vector& weights) {
  features.rowwise() -= weights.transpose() * features / weights.sum();
  features.array().colwise() *= weights.array();
  return Gram::factored(std::move(features));
}

}  // namespace

bool varies(linalg::ConstVectorRef values) {
  constexpr double rounding = 1e-13;
  return values.maxCoeff() - values.minCoeff() > rounding * values.cwiseAbs().maxCoeff();
}

GeneKernel gene_kernel(linalg::ConstDenseRef features, const Kernel& kernel, Method method,
                       Storage storage, Index training) {
  if (training == 0) training = features.rows();
  const auto known = features.topRows(training);
  Kernel chosen = kernel;
  chosen.kind = resolve_kind(kernel.kind, known);
  GeneKernel gene{{}, Vector::Ones(features.rows()), chosen.kind};
  const bool dosage = is_dosage(known);
  if (!any_varies(known)) {
    gene.untestable = features.cols() == 0 ? "no feature" : "no variation";
    return gene;
  }

  const auto evaluate_on = [&](linalg::ConstDenseRef values) {
    gene.gram = evaluate(values, chosen, storage, training);
    if (storage == Storage::truncated && chosen.kind == KernelKind::gaussian) {
      gene.linear = linear_kernel(values, gene.sample_weights);
    }
  };
  if (method != Method::paper && !dosage && takes_standard_scores(chosen.kind)) {
    Standardized standardized = standardize_all(features, chosen.kind, method, training);
    gene.sample_weights = std::move(standardized.sample_weights);
    evaluate_on(standardized.features);
  } else {
    evaluate_on(features);
  }

  const auto weighted_size = [&] {
    const ArrayXd sizes = gene.gram.diagonal().array() * gene.sample_weights.array().square();
    return sizes.head(training).mean();
  };
  const double raw_size = std::abs(weighted_size());
  Vector members = gene.sample_weights;
  members.tail(features.rows() - training).setZero();
  gene.gram.centre(method == Method::paper
                       ? linalg::to_vector(robust_centre(gene.gram, {}, members).weights)
                       : Vector(members / members.sum()));
  const double size = weighted_size();
  if (!std::isfinite(size) || size <= 1e-12 * raw_size) {
    gene.gram = {};
    gene.untestable = std::isfinite(size) ? "no variation under this kernel" : "values too large";
  } else if (method != Method::paper) {
    gene.gram.scale_samples(gene.sample_weights / std::sqrt(size));
  }
  return gene;
}

}  // namespace omicsieve::kernels

namespace omicsieve {

PreparedGene prepare_gene(MatrixView features, const Kernel& kernel, Method method,
                          const Control& control) {
  const runtime::CallScope scope(control);
  runtime::require_finite(features, "features");
  kernels::check_kernel(kernel, features, "features");
  kernels::require_whole_kernels(features.rows, 2);
  const kernels::GeneKernel gene = kernels::gene_kernel(linalg::to_dense(features), kernel, method);
  return {linalg::to_result(gene.gram.values()), linalg::to_values(gene.sample_weights),
          gene.untestable ? gene.untestable : ""};
}

}  // namespace omicsieve
