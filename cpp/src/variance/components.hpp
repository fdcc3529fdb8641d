// The products of the layers' kernels, which are the variance components.
#pragma once

#include <memory>
#include <vector>

#include "kernels/gram.hpp"
#include "omicsieve/kernel_test.hpp"
#include "variance/mixed_model.hpp"

namespace omicsieve::variance {

/// Stands for the square of the sum of the kernels before it. That kernel spans nothing new, but
/// lets the smoothest effects be large while the rough ones are small. Effects of correlated layers
/// add up in those few directions, by more than independent components allow.
constexpr Component kSmoothPart = 0;

int order_of(Component component);

/// The model with these components, in this order. Each one's sub-products must be among them.
std::unique_ptr<MixedModel> product_model(const std::vector<const kernels::Gram*>& layers,
                                          const std::vector<Component>& components,
                                          core::Dense basis);

}  // namespace omicsieve::variance
