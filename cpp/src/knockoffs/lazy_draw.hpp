// One draw of knockoffs, of which only what is looked at is ever generated. Gaussian noise is
// independent along orthogonal directions. So a product with a new direction costs one normal a
// column, and a column that is asked for later is drawn given its products so far. Whatever is
// asked, in whatever order, has the law that it would have in Sampler::draw().
#pragma once

#include <vector>

#include "knockoffs/sampler.hpp"

namespace omicsieve::knockoffs {

class LazyDraw {
 public:
  /// Borrows the first two.
  LazyDraw(const Sampler& sampler, const Sampler::Means& means, runtime::RandomStream stream);

  /// The knockoffs' products with `direction`, a row a knockoff and a column a gene, given the
  /// products of the real genes.
  void products(const linalg::VectorF& direction, const linalg::VectorF& real,
                linalg::DenseFRef result);

  /// A column for each of the gene's knockoffs.
  linalg::DenseF knockoffs(Index gene);

 private:
  /// What is known of consecutive columns of the noise: `values` is their product with the
  /// orthonormal `axes` or, without axes, the columns themselves. The noise has a common column for
  /// each gene, in the order of the blocks, and then κ contrast columns for each.
  struct Patch {
    Index first = 0;
    linalg::DenseF axes, values;
  };

  linalg::VectorF noise_products(const linalg::VectorF& direction);
  /// Normals, but for their products with the directions so far, which are `known`.
  void fill_given(linalg::VectorF known, Eigen::Ref<linalg::VectorF> column);
  Patch& patch(Index slot, Index first);
  /// A block's common noise times `weights`.
  linalg::VectorF common_noise(Index block, const linalg::VectorF& weights);
  /// Of the gene at this place in the order of the blocks.
  const linalg::DenseF& contrast_noise(Index at);

  const Sampler& sampler_;
  const Sampler::Means& means_;
  runtime::RandomStream stream_;
  Index genes_;
  linalg::DenseF directions_;  // Orthonormal.
  linalg::DenseF along_;       // A row for each column of the noise, and a column a direction.
  Index seen_ = 0;             // The directions in use.
  std::vector<Patch> patches_;
  std::vector<Index> slots_;  // Among the patches, or -1: for each block, and then each gene.
};

}  // namespace omicsieve::knockoffs
