#include "knockoffs/covariance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "knockoffs/constants.hpp"
#include "linalg/dense.hpp"
#include "linalg/spectral.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::knockoffs {
namespace {

using linalg::Dense;
using linalg::DenseF;
using linalg::Op;

// As a share of the first factor's: what rounding to single precision can leave.
constexpr double kLeastVariance = 1e-6;

Dense shrunk(Dense correlation, double shrinkage) {
  runtime::parallel_columns(correlation.rows(), correlation.cols(),
                            [&](Index j) { correlation.col(j) *= 1 - shrinkage; });
  correlation.diagonal().setOnes();
  return correlation;
}

Block make_block(std::vector<Index> genes, Dense correlation) {
  Dense precision(correlation.rows(), correlation.cols());
  runtime::parallel_columns(precision.rows(), precision.cols(),
                            [&](Index j) { precision.col(j) = correlation.col(j); });
  runtime::require(linalg::cholesky(precision), "the covariance is not positive definite");
  linalg::invert_cholesky(precision);
  return {std::move(genes), std::move(correlation), std::move(precision)};
}

/// Estimating it and solving for its s hold four such matrices at once, or eight with groups.
void require_block(Index size) {
  runtime::require_memory(64 * std::pow(size, 2),
                          "a dense covariance of " + std::to_string(size) + " genes");
}

std::vector<Index> all_genes(Index count) {
  require_block(count);
  std::vector<Index> genes(count);
  std::iota(genes.begin(), genes.end(), 0);
  return genes;
}

struct Tree {
  Dense correlation;
  double log_determinant = 0;
};

/// The most likely model in which the genes depend on each other along a tree (Chow and Liu, 1968).
Tree best_tree(const Dense& sample) {
  const Index size = sample.rows();
  Tree tree{Dense::Identity(size, size)};
  std::vector<Index> parents(size, 0), joined = {0};
  linalg::Vector links = sample.col(0).cwiseAbs();  // To the tree so far; -1 for its members.
  links[0] = -1;
  while (static_cast<Index>(joined.size()) < size) {
    Index gene;
    links.maxCoeff(&gene);
    const double edge = sample(gene, parents[gene]);
    for (const Index other : joined) {
      tree.correlation(other, gene) = tree.correlation(gene, other) =
          edge * tree.correlation(other, parents[gene]);
    }
    tree.log_determinant += std::log1p(-edge * edge);
    joined.push_back(gene);
    links[gene] = -1;
    for (Index other = 0; other < size; ++other) {
      if (links[other] < 0 || std::abs(sample(other, gene)) <= links[other]) continue;
      links[other] = std::abs(sample(other, gene));
      parents[other] = gene;
    }
  }
  return tree;
}

/// Sampling noise spreads a block's eigenvalues, which keeps knockoffs needlessly close to their
/// genes. This removes the share of its distance from the best tree that noise accounts for.
Dense shrink_to_tree(Dense sample, Index rows) {
  const auto size = static_cast<double>(sample.rows());
  Dense root = sample;
  if (size < 3 || kLeastRowsPerGene * sample.rows() > rows || !linalg::cholesky(root))
    return sample;
  const Tree tree = best_tree(sample);
  const double expected = (size - 1) * (size - 2) / 2;
  const double deviance = (static_cast<double>(rows) - size / 3) *
                          (tree.log_determinant - linalg::log_determinant(root));
  return sample + expected / std::max(expected, deviance) * (tree.correlation - sample);
}

/// How many of the falling `variances` pass Marchenko and Pastur's edge for the noise that the
/// components before them leave behind.
Index count_factors(const linalg::Vector& variances, Index rows, Index genes) {
  Index count = 0;
  double rest = variances.sum();
  for (; count < kMostFactors * variances.size(); rest -= variances[count++]) {
    const double height = rows - count, width = genes - count;
    const double edge = rest * std::pow(1 / std::sqrt(height) + 1 / std::sqrt(width), 2);
    if (variances[count] <= std::max(edge, kLeastVariance * variances[0])) break;
  }
  return count;
}

}  // namespace

Index block_limit(Index rows) {
  const Index genes =
      std::min(rows / kLeastRowsPerGene, std::max(kModuleGenes, rows / kRowsPerGene));
  return std::clamp<Index>(genes, 2, kLargestBlock);
}

double chance_correlation(Index rows, Index genes) {
  return std::tanh(std::sqrt(2 * std::log(genes) / std::max(1.0, rows - 2.0)));
}

std::vector<Block> estimate_blocks(linalg::ConstDenseFRef columns, const Labels& sets) {
  const std::vector<std::vector<Index>> genes = members(sets);
  for (const std::vector<Index>& set : genes) {
    if (static_cast<Index>(set.size()) > kLargestBlock) require_block(set.size());
  }
  std::vector<Block> blocks(genes.size());
  runtime::parallel_for(blocks.size(), [&](Index at) {
    if (genes[at].size() == 1) {
      blocks[at] = {genes[at], Dense::Ones(1, 1), Dense::Ones(1, 1)};
      return;
    }
    const Dense own = columns(Eigen::indexing::all, genes[at]).cast<double>();
    const Dense sample = shrunk(linalg::gram(own, Op::transpose), kLeastShrinkage);
    blocks[at] = make_block(genes[at], shrink_to_tree(sample, columns.rows()));
  });
  return blocks;
}

Block ledoit_wolf(linalg::ConstDenseFRef columns) {
  std::vector<Index> genes = all_genes(columns.cols());
  const Dense values = columns.cast<double>();
  Dense sample = linalg::gram(values, Op::transpose);
  linalg::Vector squares(sample.cols());
  runtime::parallel_columns(sample.rows(), sample.cols(),
                            [&](Index j) { squares[j] = sample.col(j).squaredNorm(); });
  const double total = squares.sum();
  const double distance = total - sample.diagonal().squaredNorm();
  const double noise = values.rowwise().squaredNorm().squaredNorm() - total / values.rows();
  const double shrinkage = noise < distance ? std::max(noise / distance, kLeastShrinkage) : 1;
  return make_block(std::move(genes), shrunk(std::move(sample), shrinkage));
}

Block given_covariance(MatrixView covariance, Index genes) {
  runtime::require(covariance.rows == genes && covariance.cols == genes, "the covariance is ",
                   covariance.rows, " x ", covariance.cols, ", but there are ", genes, " genes");
  runtime::require_symmetric(covariance, "the covariance");
  std::vector<Index> members = all_genes(genes);
  Dense matrix = linalg::to_dense(covariance);
  runtime::require(matrix.diagonal().minCoeff() > 0, "the covariance is not positive definite");
  const linalg::Vector scales = matrix.diagonal().cwiseSqrt().cwiseInverse();
  matrix = scales.asDiagonal() * matrix * scales.asDiagonal();
  linalg::mirror_lower(matrix);
  return make_block(std::move(members), std::move(matrix));
}

Factors find_factors(linalg::ConstDenseFRef columns) {
  const Index rows = columns.rows(), genes = columns.cols();
  const bool wide = rows <= genes;
  Factors factors;
  const auto choose = [&](const linalg::Vector& rising) {
    const linalg::Vector variances = rising.reverse();
    const Index count = count_factors(variances, rows, genes);
    factors.variances = variances.head(count);
    if (count > 0)
      factors.next_variance = std::max(variances[count], kLeastVariance * variances[0]);
    return count;
  };
  DenseF scatter = DenseF::Zero(std::min(rows, genes), std::min(rows, genes));
  linalg::syrk(columns, wide ? Op::none : Op::transpose, scatter);
  factors.scores =
      linalg::leading_eigensystem(scatter.cast<double>(), choose).vectors.rowwise().reverse();
  if (!wide) {
    factors.scores = linalg::product(columns.cast<double>(), Op::none, factors.scores, Op::none);
    factors.scores.colwise().normalize();
  }
  return factors;
}

linalg::Vector excess_correlation(linalg::ConstDenseFRef columns,
                                  const std::vector<Block>& blocks) {
  const Index rows = columns.rows(), genes = columns.cols();
  // A gene's innovation is its residual from the rest of its block: what a knockoff replaces.
  DenseF innovations(rows, genes);
  const auto innovate = [&](Index at) {
    const Block& block = blocks[at];
    DenseF own = columns(Eigen::indexing::all, block.genes);
    if (block.genes.size() > 1) {
      linalg::gemm(DenseF(own), Op::none, block.precision.cast<float>(), Op::none, own);
    }
    for (Index j = 0; j < own.cols(); ++j) {
      innovations.col(block.genes[j]) = own.col(j).normalized();
    }
  };
  const bool wide = 2 * rows < genes;
  DenseF scatter(wide ? rows : 0, wide ? rows : 0);
  double others = 0;
  runtime::parallel_jobs({
      [&] {
        if (!wide) return;
        linalg::syrk(columns, Op::none, scatter);
        // The same quadratic form, in half of the entries.
        scatter.triangularView<Eigen::StrictlyUpper>().setZero();
        scatter.triangularView<Eigen::StrictlyLower>() *= 2;
      },
      [&] {
        others = std::max<Index>(1, (columns.colwise().squaredNorm().array() > 0).count() - 1);
        runtime::parallel_for(blocks.size(), innovate);
      },
  });

  linalg::Vector excess(genes);
  runtime::parallel_tiles(genes, 192, [&](Index first, Index count) {
    const auto tile = innovations.middleCols(first, count);
    DenseF products(wide ? rows : genes, count);
    if (wide) {
      constexpr Index kPanel = 192;
      for (Index top = 0; top < rows; top += kPanel) {
        const Index height = std::min(kPanel, rows - top), end = top + height;
        linalg::gemm(scatter.block(top, 0, height, end), Op::none, tile.topRows(end), Op::none,
                     products.middleRows(top, height));
      }
    } else {
      linalg::gemm(columns, Op::transpose, tile, Op::none, products);
    }
    for (Index j = 0; j < count; ++j) {
      const double all = wide ? products.col(j).dot(tile.col(j)) : products.col(j).squaredNorm();
      const double own = tile.col(j).dot(columns.col(first + j));
      excess[first + j] = own == 0 ? 0 : rows * std::max(0.0, all - own * own) / others - 1;
    }
  });
  return excess;
}

}  // namespace omicsieve::knockoffs
