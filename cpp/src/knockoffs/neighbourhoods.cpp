#include "knockoffs/neighbourhoods.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/random.hpp"
#include "grace/design.hpp"

namespace omicsieve::knockoffs {
namespace {

using core::Vector;

// The weight of the overall mean in each neighbourhood. A typical one weighs about 2.
constexpr double kPriorMass = 0.05;
constexpr int kProbes = 4;

}  // namespace

Neighbourhoods::Neighbourhoods(SparseView laplacian, Index genes) : laplacian_(laplacian) {
  if (laplacian.empty()) return;
  core::require_sparse(laplacian, genes, "the Laplacian");
  returns_.setZero(genes);
  const grace::CopyLaplacian edges(laplacian, 1);
  for (Index gene = 0; gene < genes; ++gene) {
    edges.for_neighbours(gene, [&](Index, double entry) { returns_[gene] += entry * entry; });
  }
  inverse_mass_ = (gather(Vector::Ones(genes)).array() + kPriorMass).inverse();

  // u'Wu has variance |W + W'|²/2 for a W with a zero diagonal. Random probes estimate that norm.
  Vector probe(genes);
  core::RandomStream stream(0, 0);
  double sum = 0;
  for (int i = 0; i < kProbes; ++i) {
    stream.fill_normal(probe.data(), genes);
    sum += (inverse_mass_.cwiseProduct(gather(probe)) + gather(inverse_mass_.cwiseProduct(probe)))
               .squaredNorm();
  }
  null_spread_ = std::sqrt(sum / (2 * kProbes));
}

Vector Neighbourhoods::step(const Vector& values) const {
  Vector result = Vector::Zero(values.size());
  const grace::CopyLaplacian edges(laplacian_, 1);
  for (Index gene = 0; gene < values.size(); ++gene) {
    const double value = values[gene];
    if (value == 0) continue;
    edges.for_neighbours(
        gene, [&](Index other, double entry) { result[other] += std::abs(entry) * value; });
  }
  return result;
}

Vector Neighbourhoods::gather(const Vector& values) const {
  const Vector near = step(values);
  return near + step(near) - returns_.cwiseProduct(values);
}

Vector Neighbourhoods::average(const Vector& values) const {
  return (gather(values).array() + kPriorMass * values.mean()) * inverse_mass_.array();
}

double Neighbourhoods::trust(const Vector& sizes) const {
  if (laplacian_.empty()) return 0;
  const Vector roots = sizes.cwiseSqrt();
  const Vector centred = roots.array() - roots.mean();
  const double spread = null_spread_ * centred.squaredNorm() / centred.size();
  if (spread == 0) return 0;
  // average() is linear and keeps constants, so the sparse roots can stand in for the centred ones.
  const double score = centred.dot(average(roots)) / spread;
  return std::clamp((score - 1) / 2, 0.0, 1.0);
}

double Neighbourhoods::smoothness(const Vector& coefficients) const {
  const grace::CopyLaplacian edges(laplacian_, 1);
  double agreement = 0;
  for (Index gene = 0; gene < coefficients.size(); ++gene) {
    if (coefficients[gene] == 0) continue;
    edges.for_neighbours(gene, [&](Index other, double entry) {
      agreement -= entry * coefficients[gene] * coefficients[other];
    });
  }
  return agreement > 0 ? agreement / coefficients.squaredNorm() : 0;
}

}  // namespace omicsieve::knockoffs
