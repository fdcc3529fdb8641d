#include "knockoffs/lazy_draw.hpp"

#include <algorithm>
#include <cmath>

namespace omicsieve::knockoffs {

using linalg::DenseF;
using linalg::VectorF;

namespace {

/// The unit vector along what orthonormal `axes` leave of `vector`; empty if that is only rounding.
VectorF new_axis(linalg::ConstDenseFRef axes, const VectorF& vector) {
  constexpr float kRounding = 1e-5f;
  if (axes.cols() == vector.size()) return {};
  VectorF rest = vector;
  for (int pass = 0; pass < 2 && axes.cols() > 0; ++pass) rest -= axes * (axes.transpose() * rest);
  return rest.norm() > kRounding * vector.norm() ? rest.normalized() : VectorF();
}

}  // namespace

LazyDraw::LazyDraw(const Sampler& sampler, const Sampler::Means& means,
                   runtime::RandomStream stream)
    : sampler_(sampler),
      means_(means),
      stream_(stream),
      genes_(means.values.cols()),
      directions_(means.rows, 0),
      along_(genes_ * (sampler.knockoffs() > 1 ? sampler.knockoffs() + 1 : 1), 0),
      slots_(sampler.parts().size() + genes_, -1) {}

VectorF LazyDraw::noise_products(const VectorF& direction) {
  if (const VectorF axis = new_axis(directions_.leftCols(seen_), direction); axis.size() > 0) {
    if (seen_ == along_.cols()) {
      directions_.conservativeResize(Eigen::NoChange, seen_ + 16);
      along_.conservativeResize(Eigen::NoChange, seen_ + 16);
    }
    directions_.col(seen_) = axis;
    stream_.fill_normal(&along_(0, seen_++), along_.rows());
  }
  const VectorF weights = directions_.leftCols(seen_).transpose() * direction;
  VectorF products = along_.leftCols(seen_) * weights;
  for (const Patch& patch : patches_) {
    const VectorF known = patch.values.transpose() * direction;
    if (patch.axes.size() == 0) {
      products.segment(patch.first, known.size()) = known;
      continue;
    }
    auto own = products.segment(patch.first, patch.axes.rows());
    const VectorF missing = known - patch.axes.transpose() * own;
    own.noalias() += patch.axes * missing;
  }
  return products;
}

void LazyDraw::fill_given(VectorF known, Eigen::Ref<VectorF> column) {
  stream_.fill_normal(column.data(), column.size());
  if (seen_ == 0) return;
  known.noalias() -= directions_.leftCols(seen_).transpose() * column;
  column.noalias() += directions_.leftCols(seen_) * known;
}

LazyDraw::Patch& LazyDraw::patch(Index slot, Index first) {
  if (slots_[slot] < 0) {
    slots_[slot] = patches_.size();
    patches_.push_back({first, {}, DenseF(means_.rows, 0)});
  }
  return patches_[slots_[slot]];
}

VectorF LazyDraw::common_noise(Index block, const VectorF& weights) {
  if (weights.isZero(0)) return VectorF::Zero(means_.rows);
  Patch& known = patch(block, sampler_.parts()[block].first);
  if (const VectorF axis = new_axis(known.axes, weights); axis.size() > 0) {
    const Index count = known.axes.cols() + 1;
    known.axes.conservativeResize(axis.size(), count);
    known.axes.col(count - 1) = axis;
    known.values.conservativeResize(Eigen::NoChange, count);
    fill_given(along_.block(known.first, 0, axis.size(), seen_).transpose() * axis,
               known.values.col(count - 1));
  }
  return known.values * (known.axes.transpose() * weights);
}

const DenseF& LazyDraw::contrast_noise(Index at) {
  const Index count = sampler_.knockoffs();
  Patch& known = patch(sampler_.parts().size() + at, genes_ + at * count);
  if (known.values.cols() == 0) {
    known.values.resize(means_.rows, count);
    for (Index j = 0; j < count; ++j) {
      fill_given(along_.row(known.first + j).head(seen_).transpose(), known.values.col(j));
    }
  }
  return known.values;
}

void LazyDraw::products(const VectorF& direction, const VectorF& real, linalg::DenseFRef result) {
  const Index count = sampler_.knockoffs();
  VectorF noise = noise_products(direction), ordered(genes_);
  noise.head(genes_) *= std::sqrt(static_cast<float>(count));
  Eigen::Map<DenseF> contrasts(noise.data() + genes_, count, count > 1 ? genes_ : 0);
  if (count > 1) contrasts.rowwise() -= contrasts.colwise().mean().eval();
  for (const Sampler::Part& part : sampler_.parts()) {
    const Index size = part.genes.size();
    for (Index j = 0; j < size; ++j) ordered[j] = real[part.genes[j]];
    for (Index j = 0; j < size; ++j) {
      auto own = result.col(part.genes[j]);
      own.setConstant(part.shrinkage.col(j).dot(ordered.head(size)) +
                      part.common.col(j).dot(noise.segment(part.first, size)));
      if (count == 1) continue;
      part.for_contrasts(
          j, [&](Index other, float weight) { own += weight * contrasts.col(part.first + other); });
    }
  }
}

DenseF LazyDraw::knockoffs(Index gene) {
  const Index count = sampler_.knockoffs();
  const auto [block, j] = sampler_.place(gene);
  const Sampler::Part& part = sampler_.parts()[block];
  VectorF centre = means_.values.col(part.first + j).head(means_.rows);
  centre += std::sqrt(static_cast<float>(count)) * common_noise(block, part.common.col(j));
  if (count == 1) return centre;
  DenseF result = DenseF::Zero(means_.rows, count);
  part.for_contrasts(
      j, [&](Index other, float weight) { result += weight * contrast_noise(part.first + other); });
  for (Index copy = 0; copy < count; ++copy) centre -= result.col(copy) / static_cast<float>(count);
  result.colwise() += centre;
  return result;
}

}  // namespace omicsieve::knockoffs
