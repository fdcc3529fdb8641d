#include "variance/components.hpp"

#include <algorithm>
#include <bitset>

#include "core/checks.hpp"
#include "core/dense.hpp"
#include "core/spectral.hpp"

namespace omicsieve {

namespace variance {

using core::Dense;
using kernels::Gram;

namespace {

// A component is its first layer times the rest.
Component first_layer(Component component) { return component & (~component + 1); }

Index position_of(Component component, const std::vector<Component>& components) {
  return std::find(components.begin(), components.end(), component) - components.begin();
}

// Calls visit(position, left, right) so that both factors have come before. A main effect has
// its layer's number as `left`, and -1 as `right`.
template <class Visit>
bool build_in_order(const std::vector<Component>& components, Visit visit) {
  const auto position = [&](Component component) { return position_of(component, components); };
  std::vector<Component> rising = components;
  rising.erase(std::remove(rising.begin(), rising.end(), kSmoothPart), rising.end());
  std::sort(rising.begin(), rising.end());
  return std::all_of(rising.begin(), rising.end(), [&](Component component) {
    const Component first = first_layer(component);
    if (component == first) return visit(position(component), order_of(first - 1), -1);
    return visit(position(component), position(first), position(component - first));
  });
}

// A factor of (ZZ')², for Z the first `count` factors side by side.
Dense smooth_factor(const std::vector<Dense>& factors, Index count) {
  Dense joined(factors.front().rows(), 0);
  for (Index j = 0; j < count; ++j) {
    const Dense& factor = factors.data()[j];
    joined.conservativeResize(Eigen::NoChange, joined.cols() + factor.cols());
    joined.rightCols(factor.cols()) = factor;
  }
  // Squaring leaves many directions negligible, and those are cut.
  const core::Eigensystem system = core::eigensystem(core::gram(joined, core::Op::transpose));
  const Index kept = (system.values.array() >= 1e-6 * system.values.maxCoeff()).count();
  const Dense root =
      system.vectors.rightCols(kept) * system.values.tail(kept).cwiseSqrt().asDiagonal();
  return core::product(joined, core::Op::none, root, core::Op::none);
}

// Empty unless all the products are narrow.
std::vector<Dense> product_factors(const std::vector<const Gram*>& layers,
                                   const std::vector<Component>& components) {
  const auto is_factored = [](const Gram* layer) { return layer->is_factored(); };
  if (!std::all_of(layers.begin(), layers.end(), is_factored)) return {};
  std::vector<Dense> factors(components.size());
  Index columns = 0;
  const bool narrow = build_in_order(components, [&](Index position, Index left, Index right) {
    const auto factor = right < 0
                            ? layers.data()[left]->values()
                            : kernels::product_factor(factors.data()[left], factors.data()[right]);
    if (!factor) return false;
    factors.data()[position] = *factor;
    columns += factor->cols();
    return worth_factoring(factor->rows(), columns);
  });
  if (!narrow) return {};
  if (const Index at = position_of(kSmoothPart, components);
      at < static_cast<Index>(factors.size())) {
    factors.data()[at] = smooth_factor(factors, at);
  }
  return factors;
}

MatrixView view_of(const Dense& matrix) {
  return MatrixView::column_major(matrix.data(), matrix.rows(), matrix.cols());
}

}  // namespace

int order_of(Component component) { return static_cast<int>(std::bitset<32>(component).count()); }

std::unique_ptr<MixedModel> product_model(const std::vector<const Gram*>& layers,
                                          const std::vector<Component>& components, Dense basis) {
  const std::vector<Dense> factors = product_factors(layers, components);
  if (!factors.empty()) return factored_model(factors, std::move(basis));

  const auto count = static_cast<Index>(components.size());
  kernels::require_whole_kernels(basis.rows(), 1.5 * static_cast<double>(count) + 7);
  KernelStack stack(basis.rows(), count);
  build_in_order(components, [&](Index position, Index left, Index right) {
    if (right >= 0) {
      stack.assign_product(position, left, right);
    } else if (const Gram& layer = *layers.data()[left]; layer.is_factored()) {
      stack.assign(position, view_of(layer.matrix()));
    } else {
      stack.assign(position, view_of(layer.values()));
    }
    return true;
  });
  if (const Index at = position_of(kSmoothPart, components); at < count) {
    Dense sum;
    stack.combine(core::Vector::Ones(at), sum);
    core::mirror_lower(sum);
    stack.assign(at, view_of(core::gram(sum, core::Op::none)));
  }
  return whole_model(std::move(stack), std::move(basis));
}

}  // namespace variance

std::vector<Component> all_components(int layers) {
  core::require(layers >= 1 && layers <= kMostLayers, "there must be 1 to ", kMostLayers,
                " layers, not ", layers);
  std::vector<Component> components;
  for (Component component = 1; component < 1u << layers; ++component) {
    components.push_back(component);
  }
  std::sort(components.begin(), components.end(), [](Component a, Component b) {
    const int gap = variance::order_of(a) - variance::order_of(b);
    return gap != 0 ? gap < 0 : (a & variance::first_layer(a ^ b)) != 0;
  });
  return components;
}

}  // namespace omicsieve
