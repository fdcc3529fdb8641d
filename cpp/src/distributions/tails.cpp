// Pr[Q > x] is the integral of M(s) exp(-sx) / (2πi s) up a contour that crosses the real axis at
// its saddlepoint, M(s) = det(I - 2sA)^(-1/2) being Q's moment generating function. There the
// integrand is largest and does not oscillate, so the relative error is small for any x.
#include "distributions/tails.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "omicsieve/tails.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::distributions {

namespace {

constexpr double kPi = 3.14159265358979323846;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kLanes = 32;
using Lanes = Eigen::Array<double, kLanes, 1>;

struct ComplexLanes {
  Lanes real;
  Lanes imag;
};

// atan2 to rounding, on all lanes at once. Two halvings bring the tangent under 0.2, where the
// series is short.
Lanes angle_of(const Lanes& real, const Lanes& imag) {
  Lanes tangent = real.abs().min(imag.abs()) / real.abs().max(imag.abs());
  for (int halving = 0; halving < 2; ++halving) tangent /= 1 + (1 + tangent.square()).sqrt();
  Lanes angle = Lanes::Zero();
  for (int power = 21; power > 0; power -= 2) angle = 1.0 / power - tangent.square() * angle;
  angle *= 4 * tangent;
#pragma omp simd
  for (int k = 0; k < kLanes; ++k) {
    const double acute = std::abs(imag[k]) > std::abs(real[k]) ? kPi / 2 - angle[k] : angle[k];
    angle[k] = std::copysign(real[k] < 0 ? kPi - acute : acute, imag[k]);
  }
  return angle;
}

// log M(s), s (log M)'(s) and s² (log M)''(s).
struct Cumulants {
  double value;
  double slope;
  double curvature;
};

// A quadratic form, scaled so that no eigenvalue is far above 1 in size.
class Form {
 public:
  virtual ~Form() = default;
  virtual double mean() const = 0;
  virtual void negate() = 0;
  // Nothing beyond the first pole of M.
  virtual std::optional<Cumulants> cumulants(double s) const = 0;
  // log M at points of the upper half plane, on the branch that is real at the saddlepoint.
  virtual ComplexLanes log_mgf(const ComplexLanes& s) const = 0;
};

class SpectralForm : public Form {
 public:
  SpectralForm(Eigen::ArrayXd values, Eigen::ArrayXd counts)
      : values_(std::move(values)), counts_(std::move(counts)) {}

  double mean() const override { return (values_ * counts_).sum(); }
  void negate() override { values_ = -values_; }

  std::optional<Cumulants> cumulants(double s) const override {
    const Eigen::ArrayXd terms = 2 * s * values_;
    if (!(terms.maxCoeff() < 1)) return std::nullopt;
    const Eigen::ArrayXd ratios = terms / (1 - terms);
    return Cumulants{-(counts_ * (-terms).log1p()).sum() / 2, (counts_ * ratios).sum() / 2,
                     (counts_ * ratios.square()).sum() / 2};
  }

  ComplexLanes log_mgf(const ComplexLanes& s) const override {
    ComplexLanes sum{Lanes::Zero(), Lanes::Zero()};
    for (Index j = 0; j < values_.size(); ++j) {
      const Lanes real = 1 - 2 * values_[j] * s.real;
      const Lanes imag = -2 * values_[j] * s.imag;
      // Scaled, so that the squares cannot overflow.
      const Lanes size = real.abs().max(imag.abs());
      const Lanes norm = (real / size).square() + (imag / size).square();
      sum.real -= counts_[j] / 2 * (size * norm.sqrt()).log();
      sum.imag -= counts_[j] / 2 * angle_of(real, imag);
    }
    return sum;
  }

 private:
  Eigen::ArrayXd values_;
  Eigen::ArrayXd counts_;
};

// The determinant is the product of the pivots of an LDL' factorization.
class TridiagonalForm : public Form {
 public:
  TridiagonalForm(linalg::Vector diagonal, const linalg::Vector& off_diagonal)
      : diagonal_(std::move(diagonal)), couplings_(linalg::Vector::Zero(diagonal_.size())) {
    couplings_.tail(off_diagonal.size()) = off_diagonal.cwiseAbs2();
  }

  double mean() const override { return diagonal_.sum(); }
  void negate() override { diagonal_ = -diagonal_; }

  std::optional<Cumulants> cumulants(double s) const override {
    // Pivots of zI - A at z = 1/(2s), with z times the first two derivatives of their logarithms.
    const double z = 0.5 / s;
    Eigen::ArrayXd pivots(diagonal_.size());
    double inverse = 0, first = 0, second = 0, first_sum = 0, second_sum = 0;
    for (Index j = 0; j < diagonal_.size(); ++j) {
      const double carried = couplings_[j] * inverse;
      pivots[j] = z - diagonal_[j] - carried;
      if (!(pivots[j] > 0)) return std::nullopt;
      inverse = 1 / pivots[j];
      const double bend = carried * (second - first * first) * inverse;
      first = (z + carried * first) * inverse;
      second = bend - first * first;
      first_sum += first;
      second_sum -= second;
    }
    const auto size = static_cast<double>(diagonal_.size());
    return Cumulants{-(pivots / z).log().sum() / 2, (first_sum - size) / 2,
                     (second_sum - 2 * first_sum + size) / 2};
  }

  ComplexLanes log_mgf(const ComplexLanes& s) const override {
    // Every pivot of zI - A lies below the real axis, like z, and so turns the running product
    // clockwise by less than π. Counting its crossings of the axis gives the branch.
    const Lanes modulus = (s.real.square() + s.imag.square()).sqrt();
    const Lanes z_real = s.real / (2 * modulus.square());
    const Lanes z_imag = -s.imag / (2 * modulus.square());
    Lanes inverse_real = Lanes::Zero(), inverse_imag = Lanes::Zero();
    Lanes real = Lanes::Ones(), imag = Lanes::Zero(), side = Lanes::Ones();
    Lanes half_turns = Lanes::Zero(), log_size = Lanes::Zero();
    for (Index j = 0; j < diagonal_.size(); ++j) {
      const double entry = diagonal_[j], coupling = couplings_[j];
#pragma omp simd
      for (int k = 0; k < kLanes; ++k) {
        const double pivot_real = z_real[k] - entry - coupling * inverse_real[k];
        const double pivot_imag = z_imag[k] - coupling * inverse_imag[k];
        const double reciprocal = 1 / (pivot_real * pivot_real + pivot_imag * pivot_imag);
        inverse_real[k] = pivot_real * reciprocal;
        inverse_imag[k] = -pivot_imag * reciprocal;
        const double next = 2 * modulus[k] * (real[k] * pivot_real - imag[k] * pivot_imag);
        imag[k] = 2 * modulus[k] * (real[k] * pivot_imag + imag[k] * pivot_real);
        real[k] = next;
        const bool crossed = imag[k] * side[k] > 0;
        half_turns[k] += crossed ? 1.0 : 0.0;
        side[k] = crossed ? -side[k] : side[k];
      }
      if (j % 4 == 3 || j + 1 == diagonal_.size()) {
        const Lanes size = (real.square() + imag.square()).sqrt();
        log_size += size.log();
        real /= size;
        imag /= size;
      }
    }
    const Lanes turned = kPi * half_turns + angle_of(side * real, imag.abs());
    const auto size = static_cast<double>(diagonal_.size());
    return {-log_size / 2, (turned - size * angle_of(s.real, s.imag)) / 2};
  }

 private:
  linalg::Vector diagonal_;
  linalg::Vector couplings_;  // Squared off-diagonal entries, led by a zero.
};

struct Saddle {
  double point;
  double log_height;  // log M(s) - sx.
  double width;       // Of the integrand's peak, as a share of the point.
  bool found;
};

// Newton's method on log M(s) - sx - log s, which is convex, inside a shrinking bracket.
Saddle find_saddle(const Form& form, double x) {
  Saddle saddle{0, 0, 1, false};
  double low = 0, high = kInfinity, s = 0.05;
  for (int step = 0; step < 1500 && s > low && s < high; ++step) {
    const std::optional<Cumulants> at = form.cumulants(s);
    double next = 0;
    if (at) {
      const double slope = at->slope - s * x - 1;
      const double curvature = at->curvature + 1;
      saddle = {s, at->value - s * x, 1 / std::sqrt(curvature), slope * slope < 1e-3 * curvature};
      if (saddle.found) break;
      (slope < 0 ? low : high) = s;
      next = s * (1 - slope / curvature);
    } else {
      high = s;
    }
    s = next > low && next < high ? next : (low + high) / 2;
  }
  return saddle;
}

// The trapezoid rule along s(t) = c + g (i sinh t + bend (cosh t - 1)), relative to the peak. The
// step is halved until it no longer matters. Nothing if the integrand grows along this contour.
std::optional<double> integrate(const Form& form, double x, const Saddle& saddle, double bend) {
  const double reach = saddle.point * saddle.width;
  double step = 0.2, sum = 0.5, estimate = 0;
  for (int level = 0; level < 12; ++level) {
    // Later levels add the midpoints of the grid so far.
    const double spacing = level == 0 ? step : 2 * step;
    bool faded = false;
    for (double start = step; !faded && start < 300; start += kLanes * spacing) {
      runtime::checkpoint();
      const Lanes rising = (start + spacing * Lanes::LinSpaced(0, kLanes - 1)).exp();
      const Lanes sinh = (rising - rising.inverse()) / 2, cosh = (rising + rising.inverse()) / 2;
      const ComplexLanes s{saddle.point + reach * bend * (cosh - 1), reach * sinh};
      const ComplexLanes log_mgf = form.log_mgf(s);
      // The contour's direction over s, in units of the saddlepoint.
      const Lanes along = s.real / saddle.point, up = s.imag / saddle.point;
      const Lanes inverse = (along.square() + up.square()).inverse();
      const Lanes real = (bend * sinh * along + cosh * up) * inverse;
      const Lanes imag = (cosh * along - bend * sinh * up) * inverse;
      for (int k = 0; k < kLanes && !faded; ++k) {
        const double log_size = log_mgf.real[k] - s.real[k] * x - saddle.log_height;
        if (!(log_size < 3)) return std::nullopt;
        const double size = std::exp(log_size), phase = log_mgf.imag[k] - s.imag[k] * x;
        sum += size * (std::sin(phase) * real[k] + std::cos(phase) * imag[k]);
        faded = size * size * (real[k] * real[k] + imag[k] * imag[k]) < 1e-28;
      }
    }
    const double previous = std::exchange(estimate, sum * step);
    if (std::abs(estimate - previous) < 1e-6 * estimate) return estimate;
    step /= 2;
  }
  return std::nullopt;
}

double log_upper_tail(const Form& form, double x) {
  const Saddle saddle = find_saddle(form, x);
  // Bending towards the side where exp(-sx) falls damps the oscillation. Many small weights act
  // as a shift of x, which can change the side.
  const double towards = x > 0 ? 0.5 : x < 0 ? -0.5 : 0;
  std::optional<double> integral;
  for (const double bend : {towards, -towards, 0.0}) {
    if (saddle.found && !integral) integral = integrate(form, x, saddle, bend);
  }
  // Where doubles cannot resolve the peak, log p is so large that its Gaussian shape is enough.
  return saddle.log_height + std::log(saddle.width * integral.value_or(std::sqrt(kPi / 2)) / kPi);
}

double log_form_tail(Form& form, double x) {
  if (x >= form.mean()) return std::min(0.0, log_upper_tail(form, x));
  form.negate();
  return std::log1p(-std::min(std::exp(log_upper_tail(form, -x)), 1 - 1e-16));
}

// An observed ratio can pass the largest eigenvalue by rounding alone. It is pulled back by this
// share of the matrix's size, so that log p stays finite.
constexpr double kRatioRounding = 1e-13;

linalg::Vector less_ratio(const linalg::Vector& values, double ratio) {
  const double rounding = kRatioRounding * values.cwiseAbs().maxCoeff();
  return values.array() - (std::min(ratio, values.maxCoeff()) - rounding);
}

// Within these degrees of freedom the relative error stays under 1e-6. Below, the tail is lost in
// the rounding of an integrand near 1; above, in that of log M(s) - sx.
constexpr double kLeastDf = 1e-8, kMostDf = 1e10;
// Scaled by a larger negative weight, a positive one would underflow.
constexpr double kLeastWeightRatio = 1e-300;

}  // namespace

double log_tail(const Spectrum& spectrum, double x) {
  const double highest = spectrum.values.maxCoeff(), lowest = spectrum.values.minCoeff();
  if (x == kInfinity || (highest <= 0 && x >= 0)) return -kInfinity;
  if (x == -kInfinity || (lowest >= 0 && x <= 0)) return 0;
  const double scale = std::max(highest, -lowest);
  SpectralForm form(spectrum.values / scale, spectrum.counts);
  return log_form_tail(form, x / scale);
}

double log_ratio_tail(const Spectrum& spectrum, double ratio) {
  if (spectrum.values.isZero(0)) return 0;
  return log_tail({less_ratio(spectrum.values, ratio), spectrum.counts}, 0);
}

double least_log_ratio_tail(const Spectrum& spectrum, double ratio) {
  if (spectrum.values.isZero(0)) return 0;
  const Eigen::ArrayXd values = less_ratio(spectrum.values, ratio);
  const SpectralForm form(values / values.abs().maxCoeff(), spectrum.counts);
  // The Gaussian shape of the peak errs most for one degree of freedom, by Stirling's 17%.
  constexpr double stirling = 0.2;
  const Saddle saddle = form.mean() < 0 ? find_saddle(form, 0) : Saddle{};
  if (!saddle.found) return log_ratio_tail(spectrum, ratio);
  return saddle.log_height + std::log(saddle.width / std::sqrt(2 * kPi)) - stirling;
}

double log_ratio_tail(const linalg::Tridiagonal& form, double ratio) {
  const double size = std::sqrt(form.diagonal.squaredNorm() + 2 * form.off_diagonal.squaredNorm());
  if (size == 0) return 0;
  TridiagonalForm shifted((form.diagonal.array() - ratio) / size + kRatioRounding,
                          form.off_diagonal / size);
  return log_form_tail(shifted, 0);
}

double far_normal_quantile(double log_p) {
  return std::sqrt(-2 * log_p - std::log(-4 * kPi * log_p));
}

double log_chi2_tail(double x, double df) {
  // Beyond this the closed form underflows.
  constexpr double farthest = 1400;
  if (df == 1 && x >= 0 && x < farthest) return std::log(std::erfc(std::sqrt(x / 2)));
  return log_tail({linalg::Vector::Ones(1), linalg::Vector::Constant(1, df)}, x);
}

}  // namespace omicsieve::distributions

namespace omicsieve {

std::vector<double> chi2_mixture_log_sf(VectorView x, VectorView weights, VectorView df,
                                        const Control& control) {
  const runtime::CallScope scope(control);
  runtime::require(!weights.empty(), "weights is empty");
  runtime::require_finite(weights, "weights");
  runtime::require_finite(df, "df");
  runtime::require(df.empty() || df.size == weights.size, "there are ", weights.size,
                   " weights and ", df.size, " degrees of freedom");
  for (const double value : df) {
    runtime::require(value > 0, "df must be positive, not ", value);
    runtime::require(value >= distributions::kLeastDf && value <= distributions::kMostDf,
                     "df must be between ", distributions::kLeastDf, " and ",
                     distributions::kMostDf, " for the tail to be accurate, not ", value);
  }
  const auto [lowest, highest] = std::minmax_element(weights.begin(), weights.end());
  runtime::require(*highest <= 0 || *highest > -*lowest * distributions::kLeastWeightRatio,
                   "the weights ", *lowest, " and ", *highest, " differ too much in size");
  runtime::require(x.size == 0 || (x.size > 0 && x.data), "x is not a valid view");
  for (const double value : x) runtime::require(!std::isnan(value), "x holds NaN");

  distributions::Spectrum spectrum{linalg::to_vector(weights), linalg::Vector::Ones(weights.size)};
  if (!df.empty()) spectrum.counts = linalg::to_vector(df);
  std::vector<double> tails(static_cast<std::size_t>(x.size));
  runtime::parallel_tiles(x.size, 16, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      tails.data()[i] = distributions::log_tail(spectrum, x[i]);
    }
  });
  return tails;
}

}  // namespace omicsieve
