// The genes as the search for lead genes sees them: by their normal scores.
#pragma once

#include <cstdint>
#include <vector>

#include "study/model.hpp"

namespace omicsieve::study {

class GeneScores {
 public:
  /// x must outlive this.
  GeneScores(const Model& model, MatrixView x);

  Index genes() const { return scores_.cols(); }
  /// Whether many samples share a value, as with mutations, genotypes and counts of zero.
  bool is_tied(Index gene) const { return tied_[gene]; }
  /// A row for each unit. A gene that cannot be tested is all 0.
  linalg::Dense of_units(Index first, Index count) const;
  /// The same for all genes, as they are held.
  const linalg::DenseF& rounded() const { return scores_; }
  /// A row for each sample, with mean 0 and variance 1.
  linalg::Vector of_samples(Index gene) const;
  /// Other shapes that the gene's effect may have, with a row for each sample: its values as they
  /// are, and the square and the cube of its scores.
  linalg::Dense shapes(Index gene) const;
  /// For each unit, the sum over the genes.
  linalg::Vector totals() const;

 private:
  linalg::Dense values(Index first, Index count) const;

  MatrixView x_;
  linalg::Vector quantiles_;
  linalg::DenseF scores_;
  std::vector<std::uint8_t> tied_;
};

}  // namespace omicsieve::study
