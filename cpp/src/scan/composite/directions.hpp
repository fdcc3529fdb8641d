// A gene as the composite screen takes it: a few columns, whose products are a tuple's terms.
#pragma once

#include <array>
#include <vector>

#include "scan/gene_store.hpp"

namespace omicsieve::scanning {

struct Directions {
  /// The gene's lead, then the leading eigenvectors of what that leaves of its kernel. Each has a
  /// mean square of 1, and they are padded to whole registers.
  linalg::DenseF columns;
  /// Each one's share of the kernel over the root of the largest share, in falling order. So a
  /// direction counts for less both beside a stronger one and among many equal ones.
  std::vector<float> priorities;
  /// For each sample, the mean square of its directions.
  linalg::VectorF spread;

  int count() const { return static_cast<int>(priorities.size()); }
  const float* column(int direction) const { return columns.col(direction).data(); }
  /// Genes with about the same breadth have about the same terms.
  double breadth() const;
};

Directions directions_of(const kernels::GeneFactors& gene);

/// The product of a direction of each of some genes.
struct Term {
  std::array<const float*, kMostGenes> factors{};
  int order = 0;
  float priority = 1;

  Term times(const Directions& gene, int direction) const;
  void write(float* out, Index length) const;
};

/// Holds the directions of every gene that it was asked for.
class DirectionStore {
 public:
  DirectionStore(GeneStore& factors, Index genes) : factors_(factors), directions_(genes) {}

  void load(std::vector<GeneId> genes);
  /// An untestable gene has no direction.
  const Directions& operator[](GeneId gene) const { return directions_[gene]; }
  /// Whether each of these genes has one, as terms need.
  bool covers(const Tuple& tuple) const;

  /// The product of the leads, then all others of at least kLeastPriority.
  std::vector<Term> terms(const Tuple& tuple) const;
  Term lead_term(const Tuple& tuple) const;

 private:
  GeneStore& factors_;
  std::vector<Directions> directions_;
};

/// The terms as columns in double precision, without the padding.
linalg::Dense term_columns(const std::vector<Term>& terms, Index samples);

}  // namespace omicsieve::scanning
