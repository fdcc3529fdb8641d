// The first step of the composite screen: the score of every term of every tuple of a tile, as one
// matrix product in low precision.
//
// A term's score is Σ r u v w over the samples. So the left matrix has a column r∘u∘v for each pair
// of directions of the leading genes (the head of a tuple), and the right one a column w for each
// direction of the last gene. The product is never stored: its squares are summed for each tuple.
#pragma once

#include <functional>
#include <vector>

#include "scan/composite/directions.hpp"
#include "scan/layout.hpp"
#include "scan/leaders.hpp"
#include "scan/words.hpp"
#include "study/model.hpp"

namespace omicsieve::scanning {

/// An outcome in the space of the samples: Σ scores z has a variance of about Σ weights z², and
/// the weights sum to 1.
struct SampleScores {
  linalg::VectorF scores, weights;
};

class ProductScreen {
 public:
  /// The tile has two or three blocks, of genes that are loaded. Both must outlive the screen.
  ProductScreen(const Tile& tile, const DirectionStore& directions, Index samples);

  /// For a model's errors. The variance is matched to what the tile's own products have.
  SampleScores scores_of(const study::Model& model) const;

  /// The tuples whose lead product, or whose sum over all terms, has a p-value below `gate`, each
  /// with what `follow_up` makes of it. That is called from several threads.
  std::vector<Hit> sweep(const SampleScores& outcome, double gate,
                         const std::function<double(const Tuple&)>& follow_up,
                         bool reports_progress = false) const;

 private:
  struct Head {
    Tuple genes;
    Index first_partner;  ///< In the last block.
  };
  /// One direction of a group of neighbours in the last block, side by side for each sample.
  struct Panel {
    std::vector<Word> words;
    /// For each gene. The priority is 0 where it has no such direction.
    Eigen::ArrayXf units, priorities;
  };
  class Batch;

  const DirectionStore& directions_;
  const std::vector<GeneId>& partners_;
  Index samples_;
  std::vector<Head> heads_;
  std::vector<std::vector<Panel>> groups_;
};

}  // namespace omicsieve::scanning
