#include "knockoffs/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "grace/kernels.hpp"
#include "knockoffs/separation.hpp"
#include "linalg/dense.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::knockoffs {
namespace {

using linalg::Dense;
using linalg::DenseF;
using linalg::Op;

constexpr Index kPartsPerTask = 32;

/// Most blocks are a gene or two, for which setting up a matrix product costs more than it saves.
void multiply(linalg::ConstDenseFRef left, const DenseF& right, linalg::DenseFRef product) {
  if (right.rows() > 3) return linalg::gemm(left, Op::none, right, Op::none, product);
  for (Index j = 0; j < right.cols(); ++j) {
    product.col(j) = right(0, j) * left.col(0);
    for (Index i = 1; i < right.rows(); ++i) product.col(j) += right(i, j) * left.col(i);
  }
}

/// The same for an upper triangular matrix, most of whose zeros are skipped.
void multiply_upper(linalg::ConstDenseFRef left, const DenseF& upper, linalg::DenseFRef product) {
  constexpr Index kPanel = 64;
  if (upper.cols() <= 2 * kPanel) return multiply(left, upper, product);
  for (Index first = 0; first < upper.cols(); first += kPanel) {
    const Index count = std::min(kPanel, upper.cols() - first), end = first + count;
    linalg::gemm(left.leftCols(end), Op::none, upper.block(0, first, end, count), Op::none,
                 product.middleCols(first, count));
  }
}

/// U diag(scales), where U'U is the symmetric matrix whose columns `fill` gives. At the edge of the
/// feasible set, rounding can leave that matrix indefinite.
DenseF scaled_root(const std::function<void(Index, linalg::VectorRef)>& fill,
                   const linalg::Vector& scales) {
  const Index size = scales.size();
  Dense lower(size, size);
  for (double jitter = 1e-12;; jitter *= 100) {
    if (jitter > 1e-3)
      throw std::runtime_error("the knockoffs' covariance is not positive definite");
    runtime::parallel_columns(size, size, [&](Index j) {
      fill(j, lower.col(j));
      lower(j, j) += jitter * (std::abs(lower(j, j)) + 1e-6);
    });
    if (linalg::cholesky(lower)) break;
  }
  DenseF root(size, size);
  runtime::parallel_columns(size, size, [&](Index j) {
    root.col(j).head(j + 1) = (scales[j] * lower.row(j).head(j + 1)).cast<float>();
    root.col(j).tail(size - j - 1).setZero();
  });
  return root;
}

}  // namespace

Sampler::Sampler(const std::vector<Block>& blocks, const Labels& groups,
                 const linalg::Vector& spreads, const SeparationOptions& options)
    : knockoffs_(options.knockoffs), separation_(spreads.size()), parts_(blocks.size()) {
  runtime::parallel_for(blocks.size(), [&](Index at) {
    parts_[at] = make_part(blocks[at], groups, spreads, options);
  });
  for (std::size_t at = 1; at < parts_.size(); ++at) {
    parts_[at].first = parts_[at - 1].first + parts_[at - 1].genes.size();
  }
  places_.resize(spreads.size());
  for (std::size_t at = 0; at < parts_.size(); ++at) {
    Index place = 0;
    for (const Index gene : parts_[at].genes) places_[gene] = {at, place++};
  }
}

Sampler::Part Sampler::make_part(const Block& block, const Labels& groups,
                                 const linalg::Vector& spreads, const SeparationOptions& options) {
  const Index size = block.genes.size();
  const auto count = static_cast<double>(knockoffs_);
  const linalg::Vector spread = spreads(block.genes);
  Labels labels;
  for (const Index gene : block.genes) labels.push_back(groups[gene]);

  Part part{block.genes, 0, DenseF(size, size), {}, {}};
  const double room = (count + 1) / count;
  const linalg::Vector inverse = (spread.array() > 0).select(spread.cwiseInverse(), 0);
  // From a column of S⁻¹D.
  const auto set_shrinkage = [&](Index j, const auto& pull) {
    part.shrinkage.col(j) = (-spread[j] * inverse.cwiseProduct(pull)).template cast<float>();
    part.shrinkage(j, j) = static_cast<float>(spread[j] * inverse[j] * (1 - pull[j]));
  };
  if (members(renumber(labels)).size() == labels.size()) {
    const linalg::Vector s = knockoffs::separation(block.correlation, block.precision, options);
    separation_(block.genes) = s;
    runtime::parallel_columns(size, size,
                              [&](Index j) { set_shrinkage(j, s[j] * block.precision.col(j)); });
    const auto covariance = [&](Index j, linalg::VectorRef column) {
      column = -s[j] * s.cwiseProduct(block.precision.col(j));
      column[j] += room * s[j];
    };
    part.common = scaled_root(covariance, spread / std::sqrt(count));
    part.contrast = s.cwiseSqrt().cwiseProduct(spread).cast<float>();
  } else {
    const Dense s = group_separation(block.correlation, labels, options);
    separation_(block.genes) = s.diagonal();
    const Dense pull = linalg::product(block.precision, Op::none, s, Op::none);
    for (Index j = 0; j < size; ++j) set_shrinkage(j, pull.col(j));
    const Dense shared = linalg::product(s, Op::none, pull, Op::none);
    part.common = scaled_root(
        [&](Index j, linalg::VectorRef column) { column = room * s.col(j) - shared.col(j); },
        spread / std::sqrt(count));
    part.contrast =
        scaled_root([&](Index j, linalg::VectorRef column) { column = s.col(j); }, spread);
  }
  return part;
}

Sampler::Means Sampler::means(linalg::ConstDenseFRef residuals) const {
  const Index rows = residuals.rows();
  Means result{DenseF(grace::padded(rows), residuals.cols()), rows};
  runtime::parallel_tiles(parts_.size(), kPartsPerTask, [&](Index first, Index count) {
    for (Index at = first; at < first + count; ++at) {
      const Part& part = parts_[at];
      auto own = result.values.middleCols(part.first, part.genes.size());
      own.bottomRows(own.rows() - rows).setZero();
      multiply(DenseF(residuals(Eigen::indexing::all, part.genes)), part.shrinkage,
               own.topRows(rows));
    }
  });
  return result;
}

void Sampler::draw_part(const Part& part, const Means& means, runtime::RandomStream stream,
                        linalg::VectorF& space, const Sink& sink) const {
  using Columns = Eigen::Map<DenseF>;
  const Index height = means.values.rows(), size = part.genes.size(), area = height * size;
  if (space.size() < (knockoffs_ + 2) * area) space.resize((knockoffs_ + 2) * area);
  // A gene's normals lie together, so each column of `normals` turns into its knockoffs in place.
  Columns normals(space.data(), height * knockoffs_, size);
  Columns common(normals.data() + normals.size(), height, size);
  Columns sums(knockoffs_ > 1 ? common.data() + area : normals.data(), height, size);
  stream.fill_normal(normals.data(), normals.size());
  using Lanes = grace::Chunk<float>;
  Lanes kept = Lanes::Ones();
  kept.tail(height - means.rows).setZero();
  Columns(normals.data(), height, knockoffs_ * size)
      .bottomRows<Lanes::SizeAtCompileTime>()
      .array()
      .colwise() *= kept;

  for (Index copy = 1; copy < knockoffs_; ++copy) {
    const auto next = normals.middleRows(copy * height, height);
    if (copy == 1) {
      sums = normals.topRows(height) + next;
    } else {
      sums += next;
    }
  }
  multiply_upper(sums, part.common, common);
  const bool grouped = part.contrast.cols() > 1;
  if (grouped && knockoffs_ > 1) {
    multiply(DenseF(normals), part.contrast, normals);
    multiply(DenseF(sums), part.contrast, sums);
  }
  for (Index j = 0; j < size; ++j) {
    Columns copies(&normals(0, j), height, knockoffs_);
    const auto mean = means.values.col(part.first + j);
    if (knockoffs_ == 1) {
      copies.col(0) = mean + common.col(j);
    } else {
      const float scale = grouped ? 1 : part.contrast(j, 0);
      common.col(j) += mean - scale / knockoffs_ * sums.col(j);
      for (Index copy = 0; copy < knockoffs_; ++copy) {
        copies.col(copy) = common.col(j) + scale * copies.col(copy);
      }
    }
    sink(part.genes[j], copies);
  }
}

void Sampler::draw(const Means& means, const runtime::RandomStream& stream,
                   const Sink& sink) const {
  runtime::parallel_tiles(parts_.size(), kPartsPerTask, [&](Index first, Index count) {
    linalg::VectorF space;
    for (Index at = first; at < first + count; ++at) {
      draw_part(parts_[at], means, stream.split(at), space, sink);
    }
  });
}

}  // namespace omicsieve::knockoffs
