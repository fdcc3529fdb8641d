#include "distributions/beta.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace omicsieve::distributions {

namespace {

// By Stirling's series, since std::lgamma writes to a global that threads would race for.
double log_gamma(double x) {
  constexpr double log_root_two_pi = 0.91893853320467274178;
  double passed = 1;
  for (; x < 16; ++x) passed *= x;
  const double y = 1 / (x * x);
  const double series = 1.0 / 12 - y * (1.0 / 360 - y * (1.0 / 1260 - y * (1.0 / 1680 - y / 1188)));
  return (x - 0.5) * std::log(x) - x + log_root_two_pi + series / x - std::log(passed);
}

double log_by_fraction(double a, double b, double x) {
  const double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
  const double log_front = a * std::log(x) + b * std::log1p(-x) - log_beta;
  return std::min(0.0, log_front + std::log(beta_fraction(a, b, x)));
}

}  // namespace

// DLMF 8.17.22, by Lentz's recurrence.
double beta_fraction(double a, double b, double x) {
  double fraction = 1, upper = 1, lower = 0;
  for (int term = 1; term < 10'000; ++term) {
    const int m = term / 2;
    const double numerator = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
    const double coefficient = numerator * x / ((a + term - 1) * (a + term));
    lower = 1 / (1 + coefficient * lower);
    upper = 1 + coefficient / upper;
    fraction *= upper * lower;
    if (term % 2 && std::abs(upper * lower - 1) < 1e-13) break;
  }
  return 1 / (a * fraction);
}

double log_beta_below(double a, double b, double x) {
  if (x <= 0) return -std::numeric_limits<double>::infinity();
  if (x >= 1) return 0;
  if (x <= (a + 1) / (a + b + 2)) return log_by_fraction(a, b, x);
  return std::log1p(-std::exp(log_by_fraction(b, a, 1 - x)));
}

}  // namespace omicsieve::distributions
