// The overall statistic of every triplet of a tile, in low precision, as one matrix product.
//
// The statistic is the sum of E₁∘E₂∘E₃∘S over pairs of samples, with E = 1 + cK for each gene and
// S from the scores. With lower triangles laid out as vectors, that is the product of a matrix
// with a row E₁∘E₂∘S for each pair of genes and one with a column E₃ for each third gene.
#pragma once

#include <array>
#include <vector>

#include "kernels/gram.hpp"
#include "scan/words.hpp"

namespace omicsieve::scanning {

class FirstTier {
 public:
  /// A null kernel stands for a layer that is not there. The kernels must outlive the tier.
  FirstTier(const std::array<std::vector<const kernels::Gram*>, 3>& layers, Index samples,
            double layer_weight);

  /// A row for each third gene, and a column for each pair, in which the second gene runs fastest.
  /// Rows beyond the third genes are padding.
  const linalg::DenseF& statistics(const linalg::Dense& score_matrix);

 private:
  void multiply(Index first_pair, Index pairs);

  Index chunk_length(Index chunk) const;

  float layer_weight_;
  Index entries_;  ///< Of a triangle.
  /// Of the first two layers, and those of them that their kernels do not hold.
  std::array<std::vector<const float*>, 2> triangles_;
  std::array<std::vector<linalg::LowerTriangleF>, 2> made_;
  /// The third layer, cut along the triangle into chunks. A column holds one chunk of every gene,
  /// group after group, and one of `units_` what a unit stands for in each of them.
  Eigen::MatrixX<Word> panels_;
  linalg::DenseF units_;
  linalg::LowerTriangleF scores_;
  linalg::DenseF statistics_;
};

}  // namespace omicsieve::scanning
