#include "kernels/functions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/constants.hpp"
#include "kernels/distances.hpp"
#include "linalg/dense.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::kernels {

using linalg::Dense;
using linalg::Vector;
using runtime::require;

namespace {

// With more features than this, no factor of a Gaussian kernel is narrow enough.
constexpr Index kFewGaussianFeatures = 2;

bool is_weighted(KernelKind kind) {
  return kind == KernelKind::weighted_ibs || kind == KernelKind::weighted_linear;
}

Vector feature_weights(linalg::ConstDenseRef training, const Kernel& kernel) {
  if (!is_weighted(kernel.kind)) return Vector::Ones(training.cols());
  if (!kernel.feature_weights.empty()) return linalg::to_vector(kernel.feature_weights);
  const Eigen::ArrayXd frequency = training.colwise().mean().transpose() / 2;
  const Eigen::ArrayXd density = 25 * frequency.max(1 - frequency).pow(24);
  // A variant that nobody carries would take the largest weight and dilute the others.
  return (frequency > 0 && frequency < 1).select(density.square(), 0);
}

// A kernel that is a function of the distance. `apply` turns distances into its values in place.
template <class Apply>
ColumnSource distance_columns(linalg::ConstDenseRef features, Metric metric, Apply apply) {
  return [&features, metric, apply](Index j) {
    Vector values = distances_to(features, features.row(j).transpose(), metric);
    apply(values);
    return values;
  };
}

template <class Apply>
std::optional<Dense> distance_factor(linalg::ConstDenseRef features, Metric metric, Index max_rank,
                                     Apply apply) {
  return pivoted_factor(Vector::Ones(features.rows()), distance_columns(features, metric, apply),
                        max_rank);
}

template <class Apply>
Gram from_distances(Dense distances, Apply apply) {
  for (Index j = 0; j < distances.cols(); ++j) {
    runtime::checkpoint();
    apply(distances.col(j).tail(distances.rows() - j));
  }
  linalg::mirror_lower(distances);
  return Gram::whole(std::move(distances));
}

Gram ibs(linalg::ConstDenseRef features, const Vector& weights, Index max_rank) {
  const Dense scaled = features * weights.asDiagonal();
  const double slope = weights.sum() > 0 ? 0.5 / weights.sum() : 0;
  const auto apply = [&](linalg::VectorRef values) { values = 1 - slope * values.array(); };
  // Over a wider range the kernel is positive semidefinite only once it is centred.
  if (max_rank > 0 && features.maxCoeff() - features.minCoeff() <= 2) {
    if (auto factor = distance_factor(scaled, Metric::manhattan, max_rank, apply)) {
      return Gram::factored(std::move(*factor));
    }
  }
  require_whole_kernels(features.rows(), 1);
  return from_distances(pairwise_distances(scaled, Metric::manhattan), apply);
}

// |x - x'| counts the alleles in which two dosages differ, so the centred kernel is linear in them.
Gram allele_factor(linalg::ConstDenseRef dosages, const Vector& weights) {
  Dense alleles(dosages.rows(), 2 * dosages.cols());
  Index count = 0;
  for (Index j = 0; j < dosages.cols(); ++j) {
    for (const double least : {1.0, 2.0}) {
      alleles.col(count) = std::sqrt(weights[j]) * (dosages.col(j).array() >= least).cast<double>();
      count += alleles.col(count).minCoeff() < alleles.col(count).maxCoeff();
    }
  }
  alleles.conservativeResize(Eigen::NoChange, count);
  return Gram::factored(std::move(alleles));
}

// Of a kernel with a unit diagonal. It starts from the sample nearest the mean, so that the
// samples' order does not matter. The loss is judged against the trace after centring, since a wide
// kernel is nearly all constant.
template <class Apply>
Gram truncated_factor(linalg::ConstDenseRef features, Metric metric, Apply apply) {
  double centred = 1;
  const auto next_pivot = [&](linalg::ConstDenseRef factor, const Vector& lacking) {
    Index pivot = 0;
    if (factor.cols() == 0) {
      distances_to(features, features.colwise().mean().transpose(), metric).minCoeff(&pivot);
    } else {
      centred -= std::pow(factor.rightCols(1).mean(), 2);
      lacking.maxCoeff(&pivot);
    }
    constexpr double rounding = 1e-14;
    const bool goes_on = lacking.mean() > std::max(kLostTrace * centred, rounding);
    return goes_on ? std::optional(pivot) : std::nullopt;
  };
  return Gram::factored(pivoted_cholesky(Vector::Ones(features.rows()),
                                         distance_columns(features, metric, apply),
                                         std::min(features.rows(), kMostPivots), next_pivot));
}

Gram gaussian(linalg::ConstDenseRef features, double width, Index training, Storage storage,
              Index max_rank) {
  constexpr Metric metric = Metric::squared_euclidean;
  double squared_width = width * width;
  // The floor keeps subnormal numbers, which are slow, out of the products of kernels.
  const auto apply = [&](linalg::VectorRef values) {
    const double rate = squared_width > 0 ? -0.5 / squared_width : 0;
    values = (rate * values.array()).max(-80).exp();
  };
  if (storage == Storage::truncated || (max_rank > 0 && features.cols() <= kFewGaussianFeatures)) {
    if (squared_width == 0) {
      Vector distances;
      squared_width = median_distance(training, [&](Index j) {
        distances = distances_to(features.middleRows(j + 1, training - j - 1),
                                 features.row(j).transpose(), metric);
        return distances.data();
      });
    }
    if (storage == Storage::truncated) return truncated_factor(features, metric, apply);
    if (auto factor = distance_factor(features, metric, max_rank, apply)) {
      return Gram::factored(std::move(*factor));
    }
  }
  require_whole_kernels(features.rows(), 1);
  Dense distances = pairwise_distances(features, metric);
  if (squared_width == 0) {
    squared_width = median_distance(training, [&](Index j) { return &distances(j + 1, j); });
  }
  return from_distances(std::move(distances), apply);
}

Gram linear(Dense features, Index max_rank) {
  const bool narrow = features.cols() <= max_rank;
  Gram gram = Gram::factored(std::move(features));
  return narrow ? gram : Gram::whole(gram.matrix());
}

Gram polynomial(linalg::ConstDenseRef features, const Kernel& kernel, Index max_rank) {
  Dense extended(features.rows(), features.cols() + 1);
  extended << features, Vector::Constant(features.rows(), std::sqrt(kernel.offset));
  const Gram base = linear(std::move(extended), max_rank);
  Gram power = base;
  for (int degree = 1; degree < kernel.degree; ++degree) power = hadamard(power, base);
  return power;
}

}  // namespace

bool is_dosage(linalg::ConstDenseRef features) {
  return (features.array() == 0 || features.array() == 1 || features.array() == 2).all();
}

KernelKind resolve_kind(KernelKind kind, linalg::ConstDenseRef features) {
  if (kind != KernelKind::automatic) return kind;
  return is_dosage(features) ? KernelKind::ibs : KernelKind::gaussian;
}

double likely_rank(linalg::ConstDenseRef features, const Kernel& kernel) {
  constexpr double whole = std::numeric_limits<double>::infinity();
  const auto columns = static_cast<double>(features.cols());
  switch (resolve_kind(kernel.kind, features)) {
    case KernelKind::ibs:
    case KernelKind::weighted_ibs:
      return 2 * columns;
    case KernelKind::linear:
    case KernelKind::weighted_linear:
      return columns;
    case KernelKind::polynomial:
      return std::pow(columns + 1, kernel.degree) / std::tgamma(kernel.degree + 1);
    case KernelKind::gaussian:
      return features.cols() <= kFewGaussianFeatures ? 3 * std::pow(10, columns) : whole;
    default:
      return whole;
  }
}

void require_semidefinite(linalg::ConstDenseRef kernel, const char* name) {
  require_whole_kernels(kernel.rows(), 2);
  // Centring comes first, as the intercept absorbs it. The slack admits a kernel that was
  // rounded to a few digits.
  Gram centred = Gram::whole(kernel);
  centred.centre(Vector::Constant(kernel.rows(), 1.0 / static_cast<double>(kernel.rows())));
  Dense shifted = std::move(centred).matrix();
  shifted.diagonal().array() += 1e-4 * kernel.norm() + 1e-300;
  require(linalg::cholesky(shifted), name, " is not positive semidefinite, so it is no kernel",
          " matrix (a matrix of distances is not one)");
}

void check_kernel(const Kernel& kernel, MatrixView features, const char* name) {
  require(features.rows > 0 && features.cols > 0, name, " is empty");
  if (kernel.kind == KernelKind::precomputed) {
    runtime::require_symmetric(features, name);
    return require_semidefinite(linalg::to_dense(features), name);
  }
  require(kernel.width >= 0 && std::isfinite(kernel.width), "the kernel width of ", name,
          " must be positive, not ", kernel.width);
  constexpr int highest_degree = 20;
  require(kernel.degree >= 1 && kernel.degree <= highest_degree, "the polynomial degree of ", name,
          " must be from 1 to ", highest_degree, ", not ", kernel.degree);
  require(kernel.offset >= 0 && std::isfinite(kernel.offset), "the polynomial offset of ", name,
          " must not be negative, and is ", kernel.offset);
  const std::vector<double>& weights = kernel.feature_weights;
  if (!weights.empty()) {
    require(is_weighted(kernel.kind), name, " has feature weights, but no weighted kernel");
    require(static_cast<Index>(weights.size()) == features.cols, name, " has ", features.cols,
            " features and ", weights.size(), " feature weights");
    const auto valid = [](double weight) { return weight >= 0 && std::isfinite(weight); };
    require(std::all_of(weights.begin(), weights.end(), valid), "the feature weights of ", name,
            " must be finite and not negative");
  } else if (is_weighted(kernel.kind)) {
    for (Index j = 0; j < features.cols; ++j) {
      for (Index i = 0; i < features.rows; ++i) {
        require(!(features(i, j) < 0 || features(i, j) > 2), "allele-frequency weights need ",
                "dosages from 0 to 2, and ", name, " holds ", features(i, j));
      }
    }
  }
}

Gram evaluate(linalg::ConstDenseRef features, const Kernel& kernel, Storage storage,
              Index training) {
  if (training == 0) training = features.rows();
  const auto known = features.topRows(training);
  const Index max_rank = storage == Storage::whole ? 0 : useful_rank(features.rows());
  const Index widest = storage == Storage::truncated ? features.rows() : max_rank;
  switch (resolve_kind(kernel.kind, known)) {
    case KernelKind::ibs:
    case KernelKind::weighted_ibs:
      if (storage == Storage::truncated && is_dosage(features)) {
        return allele_factor(features, feature_weights(known, kernel));
      }
      return ibs(features, feature_weights(known, kernel), max_rank);
    case KernelKind::linear:
    case KernelKind::weighted_linear:
      return linear(features * feature_weights(known, kernel).cwiseSqrt().asDiagonal(), widest);
    case KernelKind::polynomial:
      return polynomial(features, kernel, max_rank);
    case KernelKind::precomputed:
      return Gram::whole(features);
    default:
      return gaussian(features, kernel.width, training, storage, max_rank);
  }
}

}  // namespace omicsieve::kernels

namespace omicsieve {

Matrix gram_matrix(MatrixView features, const Kernel& kernel, const Control& control) {
  const runtime::CallScope scope(control);
  runtime::require_finite(features, "features");
  kernels::check_kernel(kernel, features, "features");
  kernels::require_whole_kernels(features.rows, 2);
  return linalg::to_result(kernels::evaluate(linalg::to_dense(features), kernel).values());
}

}  // namespace omicsieve
