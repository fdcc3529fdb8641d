#include "knockoffs/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/dense.hpp"
#include "core/parallel.hpp"
#include "knockoffs/separation.hpp"

namespace omicsieve::knockoffs {
namespace {

using core::Dense;
using core::DenseF;
using core::Op;

/// U with U'U = matrix. At the edge of the feasible set, rounding can leave the matrix indefinite.
Dense upper_root(const Dense& matrix) {
  for (double jitter = 1e-12; jitter < 1e-3; jitter *= 100) {
    Dense root = matrix;
    root.diagonal() += jitter * (matrix.diagonal().array().abs() + 1e-6).matrix();
    if (core::cholesky(root)) return root.transpose();
  }
  throw std::runtime_error("the knockoffs' covariance is not positive definite");
}

}  // namespace

Sampler::Sampler(const std::vector<Block>& blocks, const Labels& groups,
                 const core::Vector& spreads, const SeparationOptions& options)
    : knockoffs_(options.knockoffs), separation_(spreads.size()), parts_(blocks.size()) {
  core::parallel_for(blocks.size(), [&](Index at) {
    parts_[at] = make_part(blocks[at], groups, spreads, options);
  });
}

Sampler::Part Sampler::make_part(const Block& block, const Labels& groups,
                                 const core::Vector& spreads, const SeparationOptions& options) {
  const Index size = block.genes.size();
  const auto count = static_cast<double>(knockoffs_);
  const core::Vector spread = spreads(block.genes);
  Labels labels;
  for (const Index gene : block.genes) labels.push_back(groups[gene]);

  Part part{block.genes, {}, {}, {}};
  Dense pull, covariance;  // S⁻¹D, and that of N.
  if (members(renumber(labels)).size() == labels.size()) {
    const core::Vector s = knockoffs::separation(block.correlation, options);
    separation_(block.genes) = s;
    pull = block.precision * s.asDiagonal();
    covariance = -(s.asDiagonal() * pull);
    covariance.diagonal() += (count + 1) / count * s;
    part.contrast = s.cwiseSqrt().cwiseProduct(spread).cast<float>();
  } else {
    const Dense s = group_separation(block.correlation, labels, options);
    separation_(block.genes) = s.diagonal();
    pull = core::product(block.precision, Op::none, s, Op::none);
    covariance = (count + 1) / count * s - core::product(s, Op::none, pull, Op::none);
    part.contrast = (upper_root(s) * spread.asDiagonal()).cast<float>();
  }
  const core::Vector inverse = (spread.array() > 0).select(spread.cwiseInverse(), 0);
  part.shrinkage =
      (inverse.asDiagonal() * (Dense::Identity(size, size) - pull) * spread.asDiagonal())
          .cast<float>();
  part.common = (upper_root(covariance) * (spread / std::sqrt(count)).asDiagonal()).cast<float>();
  return part;
}

DenseF Sampler::means(core::ConstDenseFRef residuals) const {
  DenseF result(residuals.rows(), residuals.cols());
  core::parallel_for(parts_.size(), [&](Index at) {
    const Part& part = parts_[at];
    const DenseF own = residuals(Eigen::indexing::all, part.genes);
    DenseF mean(own.rows(), own.cols());
    core::gemm(own, Op::none, part.shrinkage, Op::none, mean);
    result(Eigen::indexing::all, part.genes) = mean;
  });
  return result;
}

void Sampler::draw_part(const Part& part, const DenseF& means, core::RandomStream stream,
                        std::vector<float>& space, const Sink& sink) const {
  const Index rows = means.rows(), size = part.genes.size(), area = rows * size;
  const bool grouped = part.contrast.cols() > 1;
  space.resize(std::max<std::size_t>(space.size(), (knockoffs_ + 2) * area));
  // A gene's normals lie together, so each column of `normals` turns into its knockoffs in place.
  Eigen::Map<DenseF> normals(space.data(), rows * knockoffs_, size);
  Eigen::Map<DenseF> sums(normals.data() + normals.size(), rows, size);
  Eigen::Map<DenseF> common(sums.data() + area, rows, size);
  const auto copies_of = [&](Index j) {
    return Eigen::Map<DenseF>(&normals(0, j), rows, knockoffs_);
  };
  stream.fill_normal(normals.data(), normals.size());

  if (knockoffs_ > 1) {
    sums = normals.topRows(rows);
    for (Index copy = 1; copy < knockoffs_; ++copy) sums += normals.middleRows(copy * rows, rows);
  }
  const Eigen::Map<DenseF> total(knockoffs_ > 1 ? sums.data() : normals.data(), rows, size);
  if (size == 1) {
    common = part.common(0, 0) * total;
  } else {
    core::gemm(total, Op::none, part.common, Op::none, common);
  }
  const float share = 1.f / knockoffs_;
  if (grouped && knockoffs_ > 1) {
    core::gemm(DenseF(normals), Op::none, part.contrast, Op::none, normals);
    core::gemm(DenseF(sums), Op::none, part.contrast, Op::none, sums);
  }
  for (Index j = 0; j < size; ++j) {
    auto copies = copies_of(j);
    if (knockoffs_ == 1) {
      copies = means.col(part.genes[j]) + common.col(j);
    } else {
      const float scale = grouped ? 1 : part.contrast(j, 0);
      common.col(j) += means.col(part.genes[j]) - scale * share * sums.col(j);
      for (Index copy = 0; copy < knockoffs_; ++copy) {
        copies.col(copy) = common.col(j) + scale * copies.col(copy);
      }
    }
    sink(part.genes[j], copies);
  }
}

void Sampler::draw(const DenseF& means, const core::RandomStream& stream, const Sink& sink) const {
  constexpr Index kPartsPerTask = 16;
  core::parallel_tiles(parts_.size(), kPartsPerTask, [&](Index first, Index count) {
    std::vector<float> space;
    for (Index at = first; at < first + count; ++at) {
      draw_part(parts_[at], means, stream.split(at), space, sink);
    }
  });
}

}  // namespace omicsieve::knockoffs
