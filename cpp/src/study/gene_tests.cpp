#include "study/gene_tests.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "distributions/resampled_sum.hpp"
#include "linalg/dense.hpp"
#include "runtime/parallel.hpp"
#include "study/lead_gene_constants.hpp"

namespace omicsieve::study {
namespace {

/// Whitened errors of rare events have far longer tails than any one sample's, so the plain
/// residuals are used wherever the whitening can be undone. These are the errors times this.
Eigen::ArrayXd residual_scales(const Response& response) {
  if (response.whitening.is_diagonal()) return response.whitening.diagonal();
  return Eigen::ArrayXd::Ones(response.errors.size());
}

/// Residuals that came out larger than their model expects widen every gene's score alike.
double score_dispersion(const Response& response) {
  if (response.family == Family::continuous) return response.dispersion;
  const double squares = (residual_scales(response) * response.errors.array()).square().sum();
  return std::max(response.dispersion,
                  squares / double(response.errors.size() - response.basis.cols()));
}

}  // namespace

linalg::Dense adjusted_columns(const Response& response, linalg::Dense columns) {
  if (!response.whitening.is_identity()) columns = response.whitening.apply(columns);
  const Eigen::ArrayXd before = columns.colwise().squaredNorm();
  linalg::project_out(response.basis, columns);
  for (Index j = 0; j < columns.cols(); ++j) {
    // The scores have variance 1, so less than 1 is what rounding leaves of a contrast.
    const double least = kUnexplainedLength * kUnexplainedLength * std::max(before[j], 1.0);
    if (columns.col(j).squaredNorm() <= least) columns.col(j).setZero();
  }
  return columns;
}

GeneTests::GeneTests(const GeneScores& genes, const Response& response, double level, bool screened)
    : scores(linalg::Vector::Zero(genes.genes())),
      squares(scores),
      z_scores(scores),
      p_values(linalg::Vector::Ones(genes.genes())),
      law(response.errors.size() - response.basis.cols() - 1),
      level_(level) {
  std::vector<Index> all(genes.genes());
  std::iota(all.begin(), all.end(), Index{0});
  test(genes, response,
       screened && response.whitening.is_diagonal() ? screen(genes, response) : all);
}

// No gene's variance is below the model's, which one product with the basis gives.
std::vector<Index> GeneTests::screen(const GeneScores& genes, const Response& response) {
  const Index terms = response.basis.cols(), units = response.errors.size();
  // Padded to whole SIMD vectors, without which the product is much slower.
  linalg::Dense axes = linalg::Dense::Zero(units, (terms + 8) / 8 * 8);
  axes.leftCols(terms + 1) << response.basis, response.errors;
  const linalg::DenseF weights = response.whitening.apply(axes).cast<float>();
  const linalg::VectorF scales = response.whitening.diagonal().cast<float>();
  const double critical = (1 - kScreenSlack) * law.critical(level_);
  const double limit = critical * critical * score_dispersion(response) * double(units - terms);
  std::vector<std::uint8_t> passed(genes.genes());
  runtime::parallel_tiles(genes.genes(), kGeneTile, [&](Index first, Index count) {
    const auto tile = genes.rounded().middleCols(first, count);
    linalg::DenseF products(weights.cols(), count);
    linalg::gemm(weights, linalg::Op::transpose, tile, linalg::Op::none, products);
    for (Index j = 0, gene = first; j < count; ++j, ++gene) {
      const double whole = tile.col(j).cwiseProduct(scales).squaredNorm();
      const double square = squares[gene] = whole - products.col(j).head(terms).squaredNorm();
      const double score = scores[gene] = products(terms, j);
      passed[gene] = square < kScreenSlack * whole || score * score > limit * square;
    }
  });
  std::vector<Index> found;
  for (Index gene = 0; gene < genes.genes(); ++gene) {
    if (passed[gene]) found.push_back(gene);
  }
  return found;
}

void GeneTests::test(const GeneScores& genes, const Response& response,
                     const std::vector<Index>& which) {
  const linalg::Vector& errors = response.errors;
  const auto units = double(errors.size()), freedom = units - double(response.basis.cols());
  const Eigen::ArrayXd scales = residual_scales(response);
  const Eigen::ArrayXd inverse_scales = (scales > 0).select(scales.inverse(), 0.0);
  const linalg::Vector residuals = scales * errors.array();
  const distributions::ResampledSum resampled(residuals);
  const double dispersion = score_dispersion(response);
  const double error_square = errors.squaredNorm();
  // Ranks can agree in full by chance, which values cannot.
  const double most = law.of_equal_rankings();

  runtime::parallel_tiles(Index(which.size()), kGeneTile, [&](Index first, Index count) {
    linalg::Dense tile(genes.rounded().rows(), count);
    for (Index j = 0; j < count; ++j) {
      tile.col(j) = genes.rounded().col(which[first + j]).cast<double>();
    }
    tile = adjusted_columns(response, std::move(tile));
    for (Index j = 0; j < count; ++j) {
      const Index gene = which[first + j];
      const auto z = tile.col(j);
      const double square = squares[gene] = z.squaredNorm();
      if (square == 0) continue;
      const double score = scores[gene] = z.dot(errors);
      // A true effect would pass for unequal variances, so it is taken out: from the errors, which
      // suits a rare mutation, or from the gene, which suits rare cases.
      const double sandwich =
          std::min(z.cwiseProduct(errors - score / square * z).squaredNorm(),
                   errors.cwiseProduct(z - score / error_square * errors).squaredNorm());
      // The model's variance holds the effect as score²/freedom, so the sandwich gets the same.
      const double variance =
          std::max(dispersion * square, (sandwich * units + score * score) / freedom);
      const double correlation =
          most * std::clamp(score / std::sqrt(variance * freedom), -1.0, 1.0);
      z_scores[gene] = law.z_score(correlation);
      p_values[gene] = law(correlation);
      if (!genes.is_tied(gene) || p_values[gene] > level_) continue;
      const double z_score = resampled.z_score((inverse_scales * z.array()).matrix(), score);
      if (std::abs(z_score) >= std::abs(z_scores[gene])) continue;
      z_scores[gene] = z_score;
      p_values[gene] = std::max(p_values[gene], std::erfc(std::abs(z_score) / std::sqrt(2.0)));
    }
  });
}

}  // namespace omicsieve::study
