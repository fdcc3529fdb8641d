#include "variance/null_law.hpp"

#include <algorithm>
#include <cmath>

#include "variance/leading_spectrum.hpp"
#include "variance/pearson.hpp"

namespace omicsieve::variance {

namespace {

// The log tails at which the two Pearson curves are no longer followed.
constexpr double deepest = -23;
constexpr double deepest_spherical = -60;

// A statistic that takes few values, as with rare variants, has an end at which Pearson's curve
// falls to zero while the truth does not. So log p stays within this multiple of the spherical one.
constexpr double most_gain = 1.3;

}  // namespace

NullLaw::NullLaw(const QuadraticForm& form)
    : is_spherical_(form.null().method != Method::robust), patterns_(form.patterns()) {
  const PatternSums sums = patterns_.sums();
  shape_ = shape_of(sums, form.null().moment_weights);
  spherical_shape_ = shape_of(sums, spherical_weights(form.null().freedom()));
  // Every order of the scores gives the same value.
  if (shape_.deviation < 1e-6 * spherical_shape_.deviation) is_spherical_ = true;
  if (is_spherical_) shape_ = spherical_shape_;
}

bool NullLaw::is_surely_above(double value, double log_cut) const {
  // Down to `checked`, the correction of Pearson's curve is far below this allowance.
  constexpr double checked = -12;
  const double log_pearson = pearson_log_tail(shape_, value);
  return log_pearson > checked && 1.25 * log_pearson - 0.5 > log_cut;
}

void NullLaw::resolve(const QuadraticForm& form) {
  if (spectrum_.values.size() == 0) spectrum_ = leading_spectrum(form, patterns_);
}

double NullLaw::corrected(double value, double log_pearson) const {
  // Below the mean both logarithms near zero, and their ratio means nothing.
  const double at = std::max(value, 0.0);
  const double log_spherical = log_ratio_tail(spectrum_, at);
  const double ratio = log_spherical / pearson_log_tail(spherical_shape_, at);
  return std::max(ratio * log_pearson, most_gain * log_spherical);
}

double NullLaw::log_p(double value) const {
  if (is_spherical_) return log_ratio_tail(spectrum_, value);
  const auto is_near = [&](double at, double log_pearson) {
    return log_pearson > deepest && pearson_log_tail(spherical_shape_, at) > deepest_spherical;
  };
  const double log_pearson = pearson_log_tail(shape_, value);
  if (value <= 0 || is_near(value, log_pearson)) return corrected(value, log_pearson);

  if (!horizon_) {
    double near = 0, far = 2 * spectrum_.values.maxCoeff();
    for (int halving = 0; halving < 36; ++halving) {
      const double middle = (near + far) / 2;
      (is_near(middle, pearson_log_tail(shape_, middle)) ? near : far) = middle;
    }
    horizon_ = near;
    offset_ = corrected(near, pearson_log_tail(shape_, near)) - log_ratio_tail(spectrum_, near);
  }
  return log_ratio_tail(spectrum_, value) + offset_;
}

double NullLaw::critical_value(double log_cut) const {
  // The secant method on the root of -log p, which is nearly straight, inside a bracket.
  const double goal = std::sqrt(-log_cut);
  double low = 0, high = spectrum_.values.maxCoeff();
  double previous = 0, previous_gap = 0.9 - goal;
  double value = std::min(shape_.deviation * goal * (1.4 + shape_.skewness * goal / 4), high / 2);
  for (int step = 0; step < 40 && high - low > 0.01 * high; ++step) {
    const double gap = std::sqrt(-log_p(value)) - goal;
    (gap < 0 ? low : high) = value;
    const double next = value - gap * (value - previous) / (gap - previous_gap);
    if (step > 0 && std::abs(next - value) < 0.01 * value && std::abs(gap) < 0.02 * goal)
      return next;
    previous = value;
    previous_gap = gap;
    value = next > low && next < high ? next : (low + high) / 2;
  }
  return low;
}

}  // namespace omicsieve::variance
