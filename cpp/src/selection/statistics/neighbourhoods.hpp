// What a gene network says about a fit. With A the normalized adjacency of absolute weights, a
// gene's neighbourhood is its row of A + A² without the diagonal, which is applied and never
// formed.
#pragma once

#include <cstdint>
#include <vector>

#include "linalg/types.hpp"

namespace omicsieve::selection {

class Neighbourhoods {
 public:
  /// Borrows the Laplacian, which may be empty, and checks it.
  Neighbourhoods(SparseView laplacian, Index genes);

  bool empty() const { return laplacian_.empty(); }
  SparseView laplacian() const { return laplacian_; }

  /// Each gene's neighbourhood mean of `values`, or the overall mean if it has no edge.
  linalg::Vector average(const linalg::Vector& values) const;

  /// From 0 to 1: how clearly large `sizes` lie closer together than in a random placement.
  /// For that z-score, it is James and Stein's factor 1 - 1/z².
  double trust(const linalg::Vector& sizes) const;

  /// b'Ab / b'b with signed weights: 1 if the Laplacian does not penalize b at all.
  double agreement(const linalg::Vector& coefficients) const;

 private:
  linalg::Vector step(const linalg::Vector& values) const;
  linalg::Vector gather(const linalg::Vector& values) const;

  /// An entry of A. A dense network is read from memory in each step, so it is kept small.
  struct Edge {
    std::int32_t gene;
    float weight;
  };

  SparseView laplacian_;
  std::vector<Edge> edges_;      // Gene by gene.
  std::vector<Index> starts_;    // Of each gene's edges, and then their end.
  linalg::Vector returns_;       // The diagonal of A².
  linalg::Vector inverse_mass_;  // Of each neighbourhood; 0 for an empty one.
  double null_spread_ = 0;       // Of trust()'s statistic, for independent values of variance 1.
};

}  // namespace omicsieve::selection
