#include "selection/bends.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "runtime/parallel.hpp"
#include "selection/constants.hpp"
#include "selection/genes.hpp"
#include "selection/heavy_tails.hpp"

namespace omicsieve::selection {
namespace {

using linalg::Dense;
using linalg::Vector;

Vector gene_values(MatrixView x, Index gene) {
  return linalg::to_dense(knockoffs::columns_of(x, gene, 1));
}

/// The bends on the units, centred and of unit length.
class Bends {
 public:
  Bends(const study::Model& model, MatrixView x, const std::vector<Index>& genes)
      : columns_(model.units(), genes.size()), shapes_(genes.size()) {
    runtime::parallel_tiles(genes.size(), 64, [&](Index first, Index count) {
      Dense tile(x.rows, count);
      // Read together, as x may lie row by row.
      const Index least = genes[first], span = genes[first + count - 1] + 1 - least;
      const Dense values = linalg::to_dense(knockoffs::columns_of(x, least, span));
      for (Index j = 0; j < count; ++j) tile.col(j) = bend_of(values.col(genes[first + j] - least));
      if (!units_are_samples(model)) tile = on_units(model, tile);
      for (Index j = 0; j < count; ++j) {
        tile.col(j).array() -= tile.col(j).mean();
        columns_.col(first + j) = tile.col(j).normalized().cast<float>();
        shapes_[first + j] = gene_shape(tile.col(j), model.responses);
      }
    });
  }

  /// The size of each bend's score against what `model` leaves; the largest over the classes.
  Vector scores(const study::Model& model) const {
    Vector largest = Vector::Zero(columns_.cols());
    const Index units = model.units();
    for (const study::Response& response : model.responses) {
      const Vector& errors =
          response.family == Family::continuous ? response.errors : response.fit.residuals;
      const linalg::VectorF products =
          columns_.transpose() * errors.stableNormalized().cast<float>();
      const Tails noise = shape_of(errors);
      double unit = std::sqrt(units - response.basis.cols());
      if (response.family != Family::continuous) {
        unit *= std::min(1.0, errors.norm() / std::sqrt(response.fit.variances.sum()));
      }
      for (Index at = 0; at < largest.size(); ++at) {
        const double score = gaussian_score(unit * products[at], shapes_[at], noise, units);
        largest[at] = std::max(largest[at], std::abs(score));
      }
    }
    return largest;
  }

 private:
  linalg::DenseF columns_;
  std::vector<Tails> shapes_;
};

}  // namespace

Vector bend_of(Vector gene) {
  constexpr double kRounding = 1e-6;
  gene.array() -= gene.mean();
  gene.stableNormalize();
  Vector bend = gene.cwiseAbs();
  bend.array() -= bend.mean();
  bend -= bend.dot(gene) * gene;
  return bend * (bend.norm() > kRounding ? 1 / bend.norm() : 0);
}

std::vector<Index> find_bends(const study::Model& model, MatrixView x,
                              const std::vector<Index>& genes, const std::vector<Marker>& markers) {
  const Bends bends(model, x, genes);
  const double level = kBendError / (genes.size() * model.responses.size());
  Dense given(x.rows, markers.size());
  for (Index at = 0; at < given.cols(); ++at) given.col(at) = gene_values(x, markers[at].gene);

  // All that pass are kept, so that the knockoffs choose between a bend and those that resemble it.
  std::set<Index> found;
  while (2 * (model.design.cols() + given.cols()) < model.units()) {
    const Vector scores =
        bends.scores(given.cols() > 0 ? study::with_columns(model, given) : model);
    for (Index at = 0; at < scores.size(); ++at) {
      if (std::erfc(scores[at] / std::sqrt(2.0)) <= level) found.insert(genes[at]);
    }
    Index best;
    if (std::erfc(scores.maxCoeff(&best) / std::sqrt(2.0)) > level) break;
    given.conservativeResize(Eigen::NoChange, given.cols() + 1);
    given.rightCols(1) = bend_of(gene_values(x, genes[best]));
  }
  return {found.begin(), found.end()};
}

}  // namespace omicsieve::selection
