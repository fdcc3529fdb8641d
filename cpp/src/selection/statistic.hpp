// A knockoff statistic weighs the copies of each gene, the real one and its κ knockoffs, without
// knowing which is real. So a null gene's real copy is as likely as any other to lead.
//
// To add one, implement Statistic in a file under statistics/, declare its maker below, and choose
// it in make_statistic().
#pragma once

#include <cmath>
#include <functional>
#include <memory>

#include "omicsieve/selection.hpp"
#include "runtime/random.hpp"
#include "selection/heavy_tails.hpp"
#include "selection/statistics/neighbourhoods.hpp"
#include "selection/statistics/working_outcome.hpp"

namespace omicsieve::selection {

/// The copies in one draw, as columns in the rows of knockoffs::Model::coordinates. Their lengths
/// are about 1. A statistic reads them either on demand or all at once, and not both ways.
class Copies {
 public:
  virtual ~Copies() = default;
  /// κ + 1.
  virtual Index count() const = 0;
  /// Every copy's product with `direction`: a row a copy and a column a gene.
  virtual void products(const linalg::VectorF& direction, linalg::DenseF& result) = 0;
  /// One gene's copies, side by side.
  virtual linalg::DenseF columns(Index gene) = 0;
  /// Each gene's copies in turn, perhaps with rows of zeros below them. `prepare` may change a
  /// gene's copies while they are in the cache, on any thread. Call it once.
  using Prepare = std::function<void(linalg::DenseFRef)>;
  virtual Eigen::Map<linalg::DenseF> all(const Prepare& prepare) = 0;
  /// Only a real copy can be other than Gaussian. A statistic may use that to lower the copy's
  /// importance, or to judge the kind of data as a whole, and for nothing else.
  struct Skewed {
    Index copy = 0;
    Tails shape;
  };
  virtual Skewed skewed(Index /*gene*/) const { return {}; }
};

/// In units of the noise's variance: the square of the largest score that noise gives among so
/// many copies. An effect of this size can just be found, so it is the prior variance of one.
inline double findable_variance(Index copies) { return 2 * std::log(static_cast<double>(copies)); }

struct Importance {
  linalg::Dense sizes;     ///< A row a copy and a column a gene; never negative.
  linalg::Vector effects;  ///< For each gene, as Draws::effects describes them.
  double trust = 0;        ///< In the network.

  /// Takes in one of several responses, such as classes. A gene's effect is its largest.
  void add(const Importance& next, Index responses);
};

class Statistic {
 public:
  virtual ~Statistic() = default;
  /// Called on several threads at once.
  virtual Importance weigh(Copies& copies, runtime::RandomStream stream) const = 0;
  /// The memory that it needs for each entry of Copies::all(); 0 if it reads on demand.
  virtual double bytes_per_entry() const = 0;
};

/// What a statistic may know. It borrows its arguments, and the statistics borrow it.
struct Problem {
  Problem(const knockoffs::Model& model, const study::Model& null, SparseView laplacian,
          const std::optional<GraceGrid>& grid = {}, Index grid_folds = 0)
      : genes(model),
        outcome(null),
        network(laplacian, model.genes()),
        damping(model),
        cross_validation(grid ? &*grid : nullptr),
        folds(grid_folds) {}

  const knockoffs::Model& genes;
  const study::Model& outcome;  ///< Its units are the rows of the genes.
  Neighbourhoods network;
  Damping damping;
  const GraceGrid* cross_validation;  ///< As in DrawOptions.
  Index folds;
};

std::unique_ptr<Statistic> elastic_net(const Problem& problem);
std::unique_ptr<Statistic> spike_and_slab(const Problem& problem);
/// The Grace-AKO paper's.
std::unique_ptr<Statistic> grace_coefficients(const Problem& problem);

/// The one for draws with so many knockoffs a gene.
std::unique_ptr<Statistic> make_statistic(const Problem& problem, Index knockoffs);

}  // namespace omicsieve::selection
