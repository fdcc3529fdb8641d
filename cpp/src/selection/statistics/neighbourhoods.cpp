#include "selection/statistics/neighbourhoods.hpp"

#include <algorithm>
#include <cmath>

#include "grace/design.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"

namespace omicsieve::selection {

using linalg::Vector;

Neighbourhoods::Neighbourhoods(SparseView laplacian, Index genes) : laplacian_(laplacian) {
  if (laplacian.empty()) return;
  runtime::require_sparse(laplacian, genes, "the Laplacian");
  returns_.setZero(genes);
  edges_.reserve(laplacian.values.size);
  starts_.push_back(0);
  const grace::CopyLaplacian entries(laplacian, 1);
  for (Index gene = 0; gene < genes; ++gene) {
    double squares = 0;
    entries.for_neighbours(gene, [&](Index other, double entry) {
      const auto weight = static_cast<float>(std::abs(entry));
      edges_.push_back({static_cast<std::int32_t>(other), weight});
      squares += static_cast<double>(weight) * weight;
    });
    returns_[gene] = squares;
    starts_.push_back(static_cast<Index>(edges_.size()));
  }
  const Vector mass = gather(Vector::Ones(genes));
  inverse_mass_ = (mass.array() > 0).select(mass.cwiseInverse(), 0);

  // u'Wu has variance |W + W'|²/2 for a W with a zero diagonal. Random probes estimate that norm.
  constexpr int kProbes = 4;
  linalg::Dense probes(genes, kProbes);
  runtime::RandomStream stream(0, 0);
  for (Index i = 0; i < kProbes; ++i) stream.fill_normal(&probes(0, i), genes);
  Vector squares(kProbes);
  runtime::parallel_for(kProbes, [&](Index i) {
    const Vector probe = probes.col(i);
    squares[i] =
        (inverse_mass_.cwiseProduct(gather(probe)) + gather(inverse_mass_.cwiseProduct(probe)))
            .squaredNorm();
  });
  null_spread_ = std::sqrt(squares.mean() / 2);
}

// A is symmetric, so a few nonzero values are pushed along their edges, and many are pulled.
Vector Neighbourhoods::step(const Vector& values) const {
  Vector result = Vector::Zero(values.size());
  const bool few = 2 * (values.array() != 0).count() < values.size();
  for (Index gene = 0; gene < values.size(); ++gene) {
    const Edge *edge = edges_.data() + starts_[gene], *end = edges_.data() + starts_[gene + 1];
    if (few) {
      const double value = values[gene];
      for (; value != 0 && edge != end; ++edge) result[edge->gene] += edge->weight * value;
      continue;
    }
    double sums[4] = {};
    for (; end - edge >= 4; edge += 4) {
      for (int k = 0; k < 4; ++k) sums[k] += edge[k].weight * values[edge[k].gene];
    }
    for (; edge != end; ++edge) sums[0] += edge->weight * values[edge->gene];
    result[gene] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  return result;
}

Vector Neighbourhoods::gather(const Vector& values) const {
  const Vector near = step(values);
  return near + step(near) - returns_.cwiseProduct(values);
}

Vector Neighbourhoods::average(const Vector& values) const {
  return (inverse_mass_.array() > 0)
      .select(gather(values).cwiseProduct(inverse_mass_), values.mean());
}

double Neighbourhoods::trust(const Vector& sizes) const {
  if (laplacian_.empty()) return 0;
  const Vector roots = sizes.cwiseSqrt();
  const Vector centred = roots.array() - roots.mean();
  const double spread = null_spread_ * centred.squaredNorm() / centred.size();
  if (spread == 0) return 0;
  // average() is linear and keeps constants, so the sparse roots can stand in for the centred ones.
  const double score = centred.dot(average(roots)) / spread;
  return score > 1 ? 1 - 1 / (score * score) : 0;
}

double Neighbourhoods::agreement(const Vector& coefficients) const {
  const grace::CopyLaplacian edges(laplacian_, 1);
  double sum = 0;
  for (Index gene = 0; gene < coefficients.size(); ++gene) {
    if (coefficients[gene] == 0) continue;
    edges.for_neighbours(gene, [&](Index other, double entry) {
      sum -= entry * coefficients[gene] * coefficients[other];
    });
  }
  return sum > 0 ? sum / coefficients.squaredNorm() : 0;
}

}  // namespace omicsieve::selection
