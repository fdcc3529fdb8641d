#include "distributions/correlation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "distributions/beta.hpp"

namespace omicsieve::distributions {

CorrelationTest::CorrelationTest(Index freedom) : half_(std::max<Index>(freedom, 1) / 2.0) {
  // B(1/2, 1/2) = π and B(1, 1/2) = 2, then upwards; lgamma is not safe on several threads.
  const bool odd = std::fmod(half_, 1) != 0;
  beta_ = odd ? std::acos(-1.0) : 2;
  for (double a = odd ? 0.5 : 1; a < half_; ++a) beta_ *= a / (a + 0.5);
}

double CorrelationTest::operator()(double correlation) const {
  const double share = correlation * correlation, rest = 1 - share;
  const double front = std::pow(rest, half_) * std::abs(correlation) / beta_;
  return share > 1.5 / (half_ + 2.5) ? front * beta_fraction(half_, 0.5, rest)
                                     : 1 - front * beta_fraction(0.5, half_, share);
}

double CorrelationTest::z_score(double correlation) const {
  const double share =
      std::min(correlation * correlation, 1 - std::numeric_limits<double>::epsilon());
  return std::copysign(std::sqrt(-(2 * half_ - 0.5) * std::log1p(-share)), correlation);
}

double CorrelationTest::correlation(double z_score) const {
  return std::copysign(std::sqrt(-std::expm1(-z_score * z_score / (2 * half_ - 0.5))), z_score);
}

// Near 1 the tail is (1 - r²)^half / (half beta), and it should be 2 / samples!.
double CorrelationTest::of_equal_rankings() const {
  double log_tail = std::log(2 * half_ * beta_);
  for (double samples = 2 * half_ + 2; samples > 1; --samples) log_tail -= std::log(samples);
  return std::sqrt(-std::expm1(log_tail / half_));
}

double CorrelationTest::critical(double p_value) const {
  double low = 0, high = 1;
  for (int halving = 0; halving < 48; ++halving) {
    const double middle = (low + high) / 2;
    ((*this)(middle) > p_value ? low : high) = middle;
  }
  return low;
}

double CorrelationTest::critical_t(double p_value) const {
  const double correlation = critical(p_value);
  return correlation * std::sqrt(2 * half_ / (1 - correlation * correlation));
}

}  // namespace omicsieve::distributions
