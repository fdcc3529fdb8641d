// The genes as covariates' part + factors' part + residuals that are Gaussian, block by block.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "knockoffs/covariance.hpp"
#include "knockoffs/rotation.hpp"
#include "knockoffs/sampler.hpp"
#include "omicsieve/knockoffs.hpp"

namespace omicsieve::knockoffs {

/// What is left of a gene once the covariates are removed counts as nothing below this share.
constexpr double kNegligible = 1e-11;

/// 1 over the length of a rotated column past its first `fixed` rows; 0 if that is negligible.
inline double inverse_length(linalg::ConstVectorRef column, Index fixed) {
  const double length = column.tail(column.size() - fixed).stableNorm();
  return length > kNegligible * column.head(fixed).stableNorm() ? 1 / length : 0;
}

inline MatrixView columns_of(MatrixView x, Index first, Index count) {
  return {x.data + first * x.col_stride, x.rows, count, x.row_stride, x.col_stride};
}

class Model {
 public:
  /// `covariates` are orthonormal, and span the intercept if there is to be one.
  Model(MatrixView x, linalg::Dense covariates, const KnockoffOptions& options);

  Index samples() const { return basis.rows(); }
  Index genes() const { return coordinates.cols(); }
  Index factors() const { return factor_rotation_.rank(); }
  Index group_count() const { return group_count_; }
  auto residuals() const { return coordinates.bottomRows(coordinates.rows() - factors()); }
  /// See KnockoffModel for these three.
  linalg::Vector diagnostic() const;
  linalg::Vector separation(Index knockoffs) const;
  KnockoffSummary summary() const;

  /// A vector of sample values in the rows of `coordinates`.
  linalg::Vector to_coordinates(linalg::Vector values) const;
  /// The reverse, in place. The rows of `coordinates` are the last ones of `columns`.
  void to_samples(linalg::DenseRef columns) const;
  void to_samples(linalg::DenseFRef columns) const;

  /// Built on first use, and then kept.
  const Sampler& sampler(Index knockoffs) const;

  linalg::Dense basis;           ///< Of the intercept and the covariates.
  linalg::Dense covariate_part;  ///< The genes along the first axes of the rotation by `basis`.
  linalg::Vector lengths;        ///< Of what is left of each gene; 0 if nothing is.
  linalg::DenseF coordinates;    ///< That rest at unit length: the factors' rows, then residuals.
  /// The strongest factors would dominate a fit and make all genes look alike. Scaling their rows
  /// by these, in the genes and the outcome both, keeps a linear model true.
  linalg::Vector damping;
  std::vector<Block> blocks;
  Labels groups;
  std::vector<std::int64_t> twins;

 private:
  void standardize(MatrixView x);
  void find_groups(const KnockoffOptions& options);
  std::vector<Pair> find_pairs(const linalg::DenseF& columns);
  void fit_factors_and_blocks();
  linalg::DenseF unit_residuals() const;

  Rotation covariate_rotation_, factor_rotation_;
  Index group_count_ = 0;
  linalg::Vector diagnostic_;  // Empty unless the fit needed it.
  SeparationOptions separation_;
  mutable std::mutex mutex_;
  mutable std::map<Index, std::unique_ptr<Sampler>> samplers_;
};

}  // namespace omicsieve::knockoffs
