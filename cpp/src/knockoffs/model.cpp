#include "knockoffs/model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "knockoffs/constants.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::knockoffs {

Model::Model(MatrixView x, linalg::Dense covariates, const KnockoffOptions& options)
    : basis(std::move(covariates)) {
  runtime::require_finite(x, "x");
  runtime::require(options.entropy_factor > 0 && std::isfinite(options.entropy_factor),
                   "entropy_factor must be positive, not ", options.entropy_factor);
  runtime::require_memory(24.0 * x.rows * x.cols, "the knockoff model");
  separation_.method = options.separation;
  separation_.entropy_factor = options.entropy_factor;
  separation_.tolerance = 1e-3;  // Any feasible s gives valid knockoffs.

  covariate_rotation_ = Rotation(basis);
  standardize(x);
  find_groups(options);
  if (options.covariance == Covariance::factor) {
    fit_factors_and_blocks();
  } else {
    const bool given = options.covariance == Covariance::given;
    blocks.push_back(given ? given_covariance(options.given, x.cols) : ledoit_wolf(coordinates));
    find_pairs(coordinates);
  }
}

void Model::standardize(MatrixView x) {
  const Index fixed = basis.cols(), rows = x.rows - fixed;
  covariate_part.resize(fixed, x.cols);
  lengths.resize(x.cols);
  coordinates.resize(rows, x.cols);
  runtime::parallel_tiles(x.cols, 64, [&](Index first, Index count) {
    linalg::Dense tile = linalg::to_dense(columns_of(x, first, count));
    covariate_rotation_.apply(tile);
    covariate_part.middleCols(first, count) = tile.topRows(fixed);
    for (Index j = 0; j < count; ++j) {
      const double scale = inverse_length(tile.col(j), fixed);
      lengths[first + j] = scale > 0 ? 1 / scale : 0;
      coordinates.col(first + j) = (scale * tile.col(j).tail(rows)).cast<float>();
    }
  });
}

void Model::find_groups(const KnockoffOptions& options) {
  runtime::require(options.groups.empty() || options.groups.size == genes(), "groups has ",
                   options.groups.size, " labels, but there are ", genes(), " genes");
  runtime::require(options.group_correlation > 0 && options.group_correlation <= 1,
                   "group_correlation must be above 0 and at most 1, not ",
                   options.group_correlation);
  groups.resize(genes());
  std::iota(groups.begin(), groups.end(), 0);
  if (!options.groups.empty()) groups = renumber(options.groups);
  if (options.group_correlation < 1) {
    groups = merge(groups, strong_pairs(coordinates, options.group_correlation),
                   block_limit(coordinates.rows()));
  }
  group_count_ = 1 + *std::max_element(groups.begin(), groups.end());
}

/// The pairs correlated beyond chance. Notes the twins among them.
std::vector<Pair> Model::find_pairs(const linalg::DenseF& columns) {
  const double chance = chance_correlation(columns.rows(), genes());
  std::vector<Pair> pairs = strong_pairs(columns, chance);
  linalg::VectorF correlations(pairs.size());
  runtime::parallel_columns(coordinates.rows(), correlations.size(), [&](Index at) {
    correlations[at] = coordinates.col(pairs[at].first).dot(coordinates.col(pairs[at].second));
  });
  twins.assign(genes(), -1);
  for (Index at = 0; at < correlations.size(); ++at) {
    if (std::abs(correlations[at]) < kTwinCorrelation) continue;
    const Pair& pair = pairs[at];
    if (twins[pair.first] < 0) twins[pair.first] = pair.second;
    if (twins[pair.second] < 0) twins[pair.second] = pair.first;
  }
  return pairs;
}

void Model::fit_factors_and_blocks() {
  const Index limit = block_limit(coordinates.rows());
  const auto fit_blocks = [&](const linalg::DenseF& residuals) {
    blocks = estimate_blocks(residuals, merge(groups, find_pairs(residuals), limit));
  };
  if (genes() <= kMostGenesWithoutFactors) {
    fit_blocks(coordinates);
    diagnostic_ = diagnostic();
    if (diagnostic_.mean() < kAdequate) return;
    diagnostic_.resize(0);
  }
  if (kLeastRowsPerGene * genes() <= coordinates.rows() && genes() <= kLargestBlock) {
    blocks = estimate_blocks(coordinates, Labels(genes(), 0));
    return;
  }
  Factors found = find_factors(coordinates);
  damping = (kDampedVariance * found.next_variance / found.variances.array()).min(1).sqrt();
  factor_rotation_ = Rotation(std::move(found.scores));
  factor_rotation_.apply(coordinates);
  fit_blocks(unit_residuals());
}

linalg::DenseF Model::unit_residuals() const {
  linalg::DenseF columns(residuals().rows(), genes());
  runtime::parallel_columns(columns.rows(), genes(), [&](Index gene) {
    columns.col(gene) = residuals().col(gene);
    columns.col(gene).normalize();
  });
  return columns;
}

linalg::Vector Model::diagnostic() const {
  return diagnostic_.size() > 0 ? diagnostic_ : excess_correlation(unit_residuals(), blocks);
}

linalg::Vector Model::separation(Index knockoffs) const {
  const linalg::Vector shares = residuals().colwise().squaredNorm().cast<double>();
  return sampler(knockoffs).separation().cwiseProduct(shares);
}

KnockoffSummary Model::summary() const {
  KnockoffSummary summary{factors(), static_cast<Index>(blocks.size()), 0, groups, twins};
  for (const Block& block : blocks) {
    summary.largest_block = std::max<Index>(summary.largest_block, block.genes.size());
  }
  return summary;
}

linalg::Vector Model::to_coordinates(linalg::Vector values) const {
  covariate_rotation_.apply(values);
  linalg::Vector rest = values.tail(coordinates.rows());
  factor_rotation_.apply(rest);
  return rest;
}

void Model::to_samples(linalg::DenseRef columns) const {
  factor_rotation_.undo(columns.bottomRows(coordinates.rows()));
  covariate_rotation_.undo(columns);
}

void Model::to_samples(linalg::DenseFRef columns) const {
  factor_rotation_.undo(columns.bottomRows(coordinates.rows()));
  covariate_rotation_.undo(columns);
}

const Sampler& Model::sampler(Index knockoffs) const {
  runtime::require(knockoffs >= 1 && knockoffs <= kMostKnockoffs,
                   "the number of knockoffs a gene must be from 1 to ", kMostKnockoffs, ", not ",
                   knockoffs);
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (const auto& kept = samplers_[knockoffs]) return *kept;
  }
  // Built outside the lock: it is slow, and its callbacks may use this model.
  SeparationOptions options = separation_;
  options.knockoffs = knockoffs;
  const linalg::Vector spreads =
      residuals().colwise().norm().transpose().cast<double>() / std::sqrt(residuals().rows());
  auto built = std::make_unique<Sampler>(blocks, groups, spreads, options);
  const std::lock_guard<std::mutex> lock(mutex_);
  auto& kept = samplers_[knockoffs];
  if (!kept) kept = std::move(built);
  return *kept;
}

}  // namespace omicsieve::knockoffs
