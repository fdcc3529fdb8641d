#include "variance/overall.hpp"

#include <limits>

#include "variance/null_law.hpp"

namespace omicsieve::variance {

OverallTest overall_test(const NullModel& null, const std::vector<const kernels::Gram*>& layers) {
  std::vector<kernels::Gram> subsets;
  subsets.reserve(layers.size());
  std::vector<const kernels::Gram*> kept;
  for (const kernels::Gram* layer : layers) {
    const bool is_cut = layer->size() == null.size();
    kept.push_back(is_cut ? layer : &subsets.emplace_back(layer->subset(null.kept)));
  }
  const QuadraticForm form(null, kept);
  const double value = form.value(null.scores);
  OverallTest test{value + form.mean(), std::numeric_limits<double>::quiet_NaN()};
  if (form.is_degenerate()) return test;
  if (null.method == Method::robust) {
    NullLaw law(form);
    law.resolve(form);
    test.log_p = law.log_p(value);
  } else {
    test.log_p = form.exact_log_tail(value);
  }
  return test;
}

}  // namespace omicsieve::variance
