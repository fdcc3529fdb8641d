// Estimates of the genes' correlations. Columns have unit length or are zero, and each row is one
// degree of freedom: means and covariates are already rotated away.
#pragma once

#include <vector>

#include "knockoffs/clusters.hpp"
#include "linalg/types.hpp"

namespace omicsieve::knockoffs {

/// Genes that are modelled jointly, and as independent of all others given the factors.
struct Block {
  std::vector<Index> genes;
  linalg::Dense correlation;
  linalg::Dense precision;  ///< Its inverse.
};

/// The most genes whose joint correlations `rows` samples can support.
Index block_limit(Index rows);

/// The correlation that hardly any pair of independent genes reaches.
double chance_correlation(Index rows, Index genes);

/// A block for each set.
std::vector<Block> estimate_blocks(linalg::ConstDenseFRef columns, const Labels& sets);

/// All genes in one block, with correlations shrunk by Ledoit and Wolf's (2004) rule.
Block ledoit_wolf(linalg::ConstDenseFRef columns);

/// All genes in one block, with the correlations of a positive definite `covariance`.
Block given_covariance(MatrixView covariance, Index genes);

struct Factors {
  linalg::Dense scores;      ///< Orthonormal columns, the strongest first.
  linalg::Vector variances;  ///< The eigenvalue of each.
  double next_variance = 0;
};

/// The principal components that stand out from the noise that is left once they are removed.
Factors find_factors(linalg::ConstDenseFRef columns);

/// See KnockoffModel::diagnostic().
linalg::Vector excess_correlation(linalg::ConstDenseFRef columns, const std::vector<Block>& blocks);

}  // namespace omicsieve::knockoffs
