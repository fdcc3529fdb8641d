#include "selection/heavy_tails.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/parallel.hpp"

namespace omicsieve::selection {

Tails shape_of(linalg::ConstVectorRef centred) {
  const linalg::Vector unit = centred.stableNormalized();
  const double count = unit.size();
  return {std::sqrt(count) * unit.array().cube().sum(),
          std::max(count * unit.array().square().square().sum() - 3, 0.0), 1};
}

Tails gene_shape(linalg::ConstVectorRef gene, const std::vector<study::Response>& responses) {
  Tails shape = shape_of(gene);
  for (const study::Response& response : responses) {
    if (response.family == Family::continuous) continue;
    const double even = response.fit.variances.mean() * gene.squaredNorm();
    const double actual = response.fit.variances.dot(gene.cwiseAbs2());
    if (even > 0) shape.spread = std::max(shape.spread, std::sqrt(actual / even));
  }
  return shape;
}

std::vector<Tails> gene_shapes(const knockoffs::Model& model,
                               const std::vector<study::Response>& responses) {
  std::vector<Tails> shapes(model.genes());
  runtime::parallel_tiles(model.genes(), 64, [&](Index first, Index count) {
    linalg::DenseF tile = linalg::DenseF::Zero(model.samples(), count);
    tile.bottomRows(model.coordinates.rows()) = model.coordinates.middleCols(first, count);
    tile.middleRows(model.basis.cols(), model.factors()).array().colwise() *=
        model.damping.array().cast<float>();
    model.to_samples(tile);
    for (Index j = 0; j < count; ++j)
      shapes[first + j] = gene_shape(tile.col(j).cast<double>(), responses);
  });
  return shapes;
}

// Over permutations, the score's cumulants are products of those of its two sides. Its tail is
// taken as that of a Poisson sum (Bennett's bound), with the jump size that matches them near the
// score.
double gaussian_score(double score, Tails gene, Tails noise, Index samples) {
  const double size = std::abs(score) / gene.spread;
  const double skewness = gene.skewness * noise.skewness / std::copysign(std::sqrt(samples), score);
  const double kurtosis = gene.kurtosis * noise.kurtosis / static_cast<double>(samples);
  const double jump =
      std::min(skewness + kurtosis * size / 4, std::max(std::abs(skewness), std::sqrt(kurtosis)));
  const double reach = jump * size;
  if (reach < 1e-3) return score / gene.spread;
  return std::copysign(std::sqrt(2 * ((1 + reach) * std::log1p(reach) - reach)) / jump, score);
}

}  // namespace omicsieve::selection
