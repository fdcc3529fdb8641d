#include "association/component/components.hpp"

#include <algorithm>
#include <bitset>

#include "runtime/checks.hpp"

namespace omicsieve {

namespace association {

using kernels::Gram;
using linalg::Dense;
using linalg::LowerTriangle;
using mixed::MixedModel;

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
  std::sort(rising.begin(), rising.end());
  return std::all_of(rising.begin(), rising.end(), [&](Component component) {
    const Component first = first_layer(component);
    if (component == first) return visit(position(component), order_of(first - 1), -1);
    return visit(position(component), position(first), position(component - first));
  });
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
    return mixed::worth_factoring(factor->rows(), columns);
  });
  if (!narrow) factors.clear();
  return factors;
}

std::vector<LowerTriangle> product_triangles(const std::vector<const Gram*>& layers,
                                             const std::vector<Component>& components) {
  const auto count = static_cast<double>(components.size());
  kernels::require_whole_kernels(layers.front()->size(), 1.5 * count + 7);
  std::vector<LowerTriangle> products(components.size());
  build_in_order(components, [&](Index position, Index left, Index right) {
    LowerTriangle& product = products.data()[position];
    if (right >= 0) {
      product = products.data()[left];
      product.values().array() *= products.data()[right].values().array();
    } else {
      layers.data()[left]->triangle(product);
    }
    return true;
  });
  return products;
}

LowerTriangle map_both_ways(const LowerTriangle& kernel, const RowMaps& maps) {
  Dense whole = kernel.whole();
  for (const study::RowMap* map : maps) whole = map->congruence(whole);
  LowerTriangle mapped;
  Gram::whole(std::move(whole)).triangle(mapped);
  return mapped;
}

}  // namespace

int order_of(Component component) { return static_cast<int>(std::bitset<32>(component).count()); }

RowMaps row_maps(const study::Model& model, bool whitened) {
  RowMaps maps;
  if (!model.to_units.is_identity()) maps.push_back(&model.to_units);
  const study::RowMap& whitening = model.response().whitening;
  if (whitened && !whitening.is_identity()) maps.push_back(&whitening);
  return maps;
}

Dense map_rows(Dense columns, const RowMaps& maps) {
  for (const study::RowMap* map : maps) columns = map->apply_to_terms(columns);
  return columns;
}

std::unique_ptr<MixedModel> product_model(const std::vector<const Gram*>& layers,
                                          const std::vector<Component>& components, Dense basis,
                                          const RowMaps& maps) {
  if (std::vector<Dense> factors = product_factors(layers, components); !factors.empty()) {
    for (Dense& factor : factors) factor = map_rows(std::move(factor), maps);
    return mixed::factored_model(factors, std::move(basis));
  }
  std::vector<LowerTriangle> products = product_triangles(layers, components);
  if (!maps.empty()) {
    for (LowerTriangle& product : products) product = map_both_ways(product, maps);
  }
  return mixed::whole_model(std::move(products), std::move(basis));
}

}  // namespace association

std::vector<Component> all_components(int layers) {
  runtime::require(layers >= 1 && layers <= kMostLayers, "there must be 1 to ", kMostLayers,
                   " layers, not ", layers);
  std::vector<Component> components;
  for (Component component = 1; component < 1u << layers; ++component) {
    components.push_back(component);
  }
  std::sort(components.begin(), components.end(), [](Component a, Component b) {
    const int gap = association::order_of(a) - association::order_of(b);
    return gap != 0 ? gap < 0 : (a & association::first_layer(a ^ b)) != 0;
  });
  return components;
}

}  // namespace omicsieve
