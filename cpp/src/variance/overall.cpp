#include "variance/overall.hpp"

#include <algorithm>
#include <limits>

namespace omicsieve::variance {

namespace {

QuadraticForm form_on_kept(const NullModel& null, std::vector<const kernels::Gram*> layers) {
  std::vector<kernels::Gram> subsets;
  subsets.reserve(layers.size());
  for (const kernels::Gram*& layer : layers) {
    if (layer->size() > null.size()) layer = &subsets.emplace_back(layer->subset(null.kept));
  }
  return {null, layers};
}

}  // namespace

OverallTest overall_test(const NullModel& null, const std::vector<const kernels::Gram*>& layers) {
  return OverallTester(null, layers).test(null.scores);
}

OverallTester::OverallTester(const NullModel& null, const std::vector<const kernels::Gram*>& layers)
    : layers_(layers), form_(form_on_kept(null, layers)) {}

const std::optional<NullLaw>& OverallTester::law() {
  if (form_.is_degenerate()) return law_;
  if (!law_) law_.emplace(form_);
  law_->resolve(form_);
  return law_;
}

// Permutation is right for genes that are unrelated to the covariates, however the variances
// differ. For related genes the weighted model is, and the larger p-value of the two counts.
double OverallTester::allow_for_variances(core::ConstVectorRef scores, double log_p) const {
  constexpr double unrelated = 2, related = 3.5;
  const double doubt = (form_.covariate_affinity() - unrelated) / (related - unrelated);
  const NullModel* weighted = form_.null().weighted.get();
  if (!weighted || !(doubt > 0)) return log_p;
  const QuadraticForm form(*weighted, layers_);
  if (form.is_degenerate()) return log_p;
  NullLaw law(form);
  law.resolve(form);
  const double other = law.log_p(form.value(scores.cwiseQuotient(weighted->scales)));
  return log_p + std::min(doubt, 1.0) * std::max(other - log_p, 0.0);
}

OverallTest OverallTester::test(core::ConstVectorRef scores, double log_cut) {
  const double value = form_.value(scores), statistic = value + form_.mean();
  if (form_.is_degenerate()) return {statistic, std::numeric_limits<double>::quiet_NaN()};
  if (log_cut < 0) {
    if (!law_) law_.emplace(form_);
    if (law_->is_surely_above(value, log_cut)) return {statistic, 0};
  }
  if (form_.null().method == Method::robust) {
    const double log_p = law()->log_p(value);
    return {statistic, log_p > log_cut ? 0 : allow_for_variances(scores, log_p)};
  }
  // The leading eigenvalues give log p to far better than this allowance, and at far less cost.
  if (log_cut < 0 && 1.05 * law()->log_p(value) - 0.1 > log_cut) return {statistic, 0};
  return {statistic, form_.exact_log_tail(value)};
}

}  // namespace omicsieve::variance
