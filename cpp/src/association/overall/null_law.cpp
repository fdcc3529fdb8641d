#include "association/overall/null_law.hpp"

#include <algorithm>
#include <cmath>

#include "association/overall/constants.hpp"
#include "distributions/pearson.hpp"

namespace omicsieve::association {

namespace {

double correction_share(const NullModel& null) {
  const auto samples = static_cast<double>(null.units());
  const double shortness = std::max(3 - null.kurtosis, 0.0);
  return std::max(
      overall::kCorrectionShare - overall::kShortTailSlope * shortness / std::sqrt(samples), 0.0);
}

// Where the falling `log_of` reaches `goal`, or the last point before it jumps past. The secant
// method runs on the root of -log p, which is nearly straight, inside a bracket.
template <class LogTail>
double value_at(LogTail log_of, double goal, const distributions::Shape& shape, double high,
                double tolerance) {
  const double depth = std::sqrt(-goal);
  double low = -2 * shape.deviation, previous = -shape.deviation, previous_gap = 0.4 - depth;
  double value =
      shape.deviation * (depth - 0.85) * (1.7 + std::max(shape.skewness, 0.0) * depth / 3);
  value = std::min(value, high / 2);
  for (int step = 0; step < 100 && high - low > tolerance * shape.deviation; ++step) {
    const double gap = std::sqrt(-log_of(value)) - depth;
    const double next = value - gap * (value - previous) / (gap - previous_gap);
    (gap < 0 ? low : high) = value;
    const bool is_inside = next > low && next < high;
    if (std::abs(gap) < tolerance * depth) return is_inside ? next : value;
    previous = value;
    previous_gap = gap;
    value = is_inside ? next : (low + high) / 2;
  }
  return low;
}

double pearson_value_at(const distributions::Shape& shape, double goal) {
  const auto log_of = [&](double value) { return distributions::pearson_log_tail(shape, value); };
  return value_at(log_of, goal, shape, 1e3 * shape.deviation, 1e-9);
}

}  // namespace

double Stretch::apply(double value) const {
  if (!(value > 0 && leading > 0)) return value;
  const double explained = value / leading;
  return value / (explained + std::max(1 - ratio * explained, overall::kLeastUnexplained));
}

double Stretch::undo(double value) const {
  if (!(value > 0 && value < leading)) return value;
  const double odds = value / (leading - value);
  return leading * std::max(odds / (1 + ratio * odds), odds * overall::kLeastUnexplained);
}

NullLaw::NullLaw(const NullModel& null, const distributions::PatternSums& sums, Stretch stretch)
    : stretch_(stretch),
      is_spherical_(null.method != Method::robust),
      correction_share_(correction_share(null)),
      freedom_(null.freedom()),
      sums_(sums),
      shape_(distributions::shape_of(sums, null.moment_weights)),
      spherical_shape_(distributions::shape_of(sums, distributions::spherical_weights(freedom_))) {
  // Every order of the scores gives the same value.
  if (shape_.deviation < 1e-6 * spherical_shape_.deviation) is_spherical_ = true;
  if (is_spherical_) shape_ = spherical_shape_;
}

bool NullLaw::is_surely_above(double value, double log_cut) const {
  const double log_pearson = distributions::pearson_log_tail(shape_, value);
  return log_pearson > overall::kDeepestChecked &&
         overall::kMostCorrection * log_pearson - overall::kCutMargin > log_cut;
}

void NullLaw::resolve(const Krylov& krylov) {
  if (spectrum_.values.size() == 0) spectrum_ = leading_spectrum(krylov, sums_, freedom_);
}

double NullLaw::corrected(double value, double log_pearson) const {
  const double depth = std::min(log_pearson, overall::kShallowest);
  const double truth =
      distributions::log_ratio_tail(spectrum_, pearson_value_at(spherical_shape_, depth));
  const double factor =
      std::min(1 + correction_share_ * (truth / depth - 1), overall::kMostCorrection);
  return std::max(factor * log_pearson,
                  overall::kMostGain * distributions::log_ratio_tail(spectrum_, value));
}

double NullLaw::log_p(double value) const {
  if (is_spherical_) return distributions::log_ratio_tail(spectrum_, value);
  const double log_pearson = distributions::pearson_log_tail(shape_, value);
  if (log_pearson > overall::kDeepest) return corrected(value, log_pearson);

  if (!horizon_) {
    const double last = pearson_value_at(shape_, overall::kDeepest);
    const double spherical = std::min(distributions::log_ratio_tail(spectrum_, last), -1e-9);
    horizon_ = {spherical, corrected(last, std::max(distributions::pearson_log_tail(shape_, last),
                                                    overall::kDeepest))};
  }
  const double spherical = distributions::log_ratio_tail(spectrum_, value);
  const double offset = horizon_->log_p - horizon_->spherical;
  // A loss against the spherical tail stays, and a gain is gone at twice the depth.
  const double kept = offset > 0 ? 1 : std::clamp(2 - spherical / horizon_->spherical, 0.0, 1.0);
  return spherical + kept * offset;
}

double NullLaw::critical_value(double log_cut) const {
  const auto log_of = [&](double value) { return log_p(value); };
  return stretch_.undo(value_at(log_of, log_cut, shape_, spectrum_.values.maxCoeff(), 0.02));
}

double NullLaw::least_log_p(Method method, double spherical) {
  if (method != Method::robust) return spherical;
  constexpr double farthest = overall::kMostCorrection * overall::kDeepest;
  const double deep =
      std::max(farthest * (1 - 1 / overall::kMostGain),
               std::min(0.0, (overall::kMostGain - 1) * (2 * farthest - spherical)));
  return spherical + std::max((overall::kMostGain - 1) * spherical, deep);
}

}  // namespace omicsieve::association
