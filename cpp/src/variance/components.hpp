// The products of the layers' kernels, which are the variance components.
#pragma once

#include <memory>
#include <vector>

#include "kernels/gram.hpp"
#include "omicsieve/kernel_test.hpp"
#include "variance/mixed_model.hpp"

namespace omicsieve::variance {

int order_of(Component component);

/// The model with these components, in this order. Each one's sub-products must be among them.
std::unique_ptr<MixedModel> product_model(const std::vector<const kernels::Gram*>& layers,
                                          const std::vector<Component>& components,
                                          core::Dense basis);

}  // namespace omicsieve::variance
