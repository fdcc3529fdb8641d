// Knockoff draws: sample the copies, weigh them, and reveal which were real.
#pragma once

#include <map>
#include <vector>

#include "selection/statistic.hpp"

namespace omicsieve::selection {

struct Draw {
  Index knockoffs = 0;
  linalg::Vector statistics;  ///< For each group.
  linalg::Vector effects;     ///< For each gene.
  double trust = 0;
};

/// For each group, the statistic that Draws describes. `real` gives the place of each group's real
/// copy. A tie for the lead is a loss.
Draw judge(const Statistic& statistic, Copies& copies, const knockoffs::Labels& groups,
           const std::vector<Index>& real, runtime::RandomStream stream);

class Drawer {
 public:
  /// Borrows the problem.
  Drawer(const Problem& problem, std::uint64_t seed, std::uint64_t first_stream = 0);

  Index groups() const { return model_.group_count(); }

  /// A draw for each entry, with that many knockoffs a gene and the next random stream. They run in
  /// parallel, as many at once as memory allows.
  std::vector<Draw> draw(const std::vector<std::int64_t>& knockoffs);

 private:
  /// `space` is this thread's, and is reused between draws.
  Draw draw_one(Index knockoffs, const runtime::RandomStream& stream, linalg::VectorF& space) const;
  Index affordable_workers(Index knockoffs) const;

  /// What the draws with one number of knockoffs share.
  struct Set {
    knockoffs::Sampler::Means means;
    std::unique_ptr<Statistic> statistic;
  };

  const Problem& problem_;
  const knockoffs::Model& model_;
  std::vector<Tails> shapes_;
  std::uint64_t seed_, next_stream_;
  std::map<Index, Set> sets_;
};

}  // namespace omicsieve::selection
