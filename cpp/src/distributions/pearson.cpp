#include "distributions/pearson.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "distributions/beta.hpp"

namespace omicsieve::distributions {

namespace {

// The standardized density f has f'/f = -(z + linear) / (constant + linear z + quadratic z²).
struct Curve {
  double constant, linear, quadratic;

  double discriminant() const { return linear * linear - 4 * constant * quadratic; }
  double denominator(double z) const { return constant + z * (linear + z * quadratic); }
};

// Type I: a beta distribution.
double bounded_tail(double skewness, double kurtosis, double z) {
  const double squared = skewness * skewness;
  const double total = 6 * (kurtosis - squared - 1) / (6 + 3 * squared - 2 * kurtosis);
  const double spread = std::sqrt(squared * (total + 2) * (total + 2) + 16 * (total + 1));
  const double mean = (1 - (total + 2) * skewness / spread) / 2;
  return log_beta_below(total * (1 - mean), total * mean, 1 - mean - 2 * z / spread);
}

// Type VI: a beta distribution of the second kind, which starts at the nearer root.
double one_sided_tail(const Curve& curve, double z) {
  const double half_sum =
      -(curve.linear + std::copysign(std::sqrt(curve.discriminant()), curve.linear)) / 2;
  const double near = curve.constant / half_sum, far = half_sum / curve.quadratic;
  const double body = 1 - (near + curve.linear) / (curve.quadratic * (near - far));
  const double decay = 1 / curve.quadratic - 1;
  if ((z - near) * curve.linear <= 0) {
    return curve.linear > 0 ? 0 : -std::numeric_limits<double>::infinity();
  }
  return curve.linear > 0 ? log_beta_below(decay, body, (near - far) / (z - far))
                          : log_beta_below(body, decay, (z - near) / (z - far));
}

// Type IV has no closed form, and is integrated by the trapezoid rule after a double-exponential
// change of variable.
double unbounded_tail(const Curve& curve, double z) {
  const double root = std::sqrt(-curve.discriminant()), mode = -curve.linear;
  const auto slope_at = [&](double x) { return 2 * curve.quadratic * x + curve.linear; };
  const auto log_density = [&](double x) {
    const double turn = std::atan2(2 * curve.quadratic * (x - mode) * root,
                                   root * root + slope_at(x) * slope_at(mode));
    return -std::log(curve.denominator(x) / curve.denominator(mode)) / (2 * curve.quadratic) -
           curve.linear * (2 - 1 / curve.quadratic) * turn / root;
  };
  const auto log_mass = [&](double from, double direction) {
    constexpr double step = 0.2;
    const double scale = curve.denominator(from) / (1 + std::abs(from - mode));
    const double height = log_density(from);
    double sum = 0;
    for (int node = -15; node <= 25; ++node) {
      const double inner = std::exp(-step * node), offset = scale * std::exp(step * node - inner);
      sum += offset * (1 + inner) * std::exp(log_density(from + direction * offset) - height);
    }
    return height + std::log(step * sum);
  };
  const double log_total = std::log(std::exp(log_mass(mode, 1)) + std::exp(log_mass(mode, -1)));
  if (z >= mode) return log_mass(z, 1) - log_total;
  return std::log1p(-std::exp(log_mass(z, -1) - log_total));
}

}  // namespace

double pearson_log_tail(const Shape& shape, double x) {
  const double z = x / shape.deviation, squared = shape.skewness * shape.skewness;
  // The borders between the types (two points, gamma, inverse gamma) are limits of these
  // formulas, so a shape on one is moved just off it.
  constexpr double nudge = 1e-4;
  double kurtosis = std::max(shape.kurtosis, squared + 1 + nudge);
  const double gamma_kurtosis = 3 + 1.5 * squared;
  if (std::abs(kurtosis - gamma_kurtosis) < nudge) kurtosis = gamma_kurtosis + nudge;
  if (kurtosis < gamma_kurtosis) return bounded_tail(shape.skewness, kurtosis, z);

  const double common = 10 * kurtosis - 12 * squared - 18;
  Curve curve{(4 * kurtosis - 3 * squared) / common, shape.skewness * (kurtosis + 3) / common,
              2 * (kurtosis - gamma_kurtosis) / common};
  if (std::abs(curve.discriminant()) < nudge * curve.linear * curve.linear) {
    curve.quadratic *= 1 - 2 * nudge;
  }
  return curve.discriminant() > 0 ? one_sided_tail(curve, z) : unbounded_tail(curve, z);
}

}  // namespace omicsieve::distributions
