// Times to an event, by Cox's partial likelihood with Breslow's rule for ties.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/checks.hpp"
#include "study/checks.hpp"
#include "study/rules.hpp"
#include "study/variances.hpp"

namespace omicsieve::study {
namespace {

using linalg::Vector;

// Samples are held by rising time, so that a risk set is a suffix. Tied events all count at the
// first sample of their time, whose suffix is their risk set.
class Survival final : public OutcomeFamily {
 public:
  Survival(VectorView time, VectorView event)
      : size_(time.size),
        order_(size_),
        place_(size_),
        event_(size_),
        deaths_(Eigen::ArrayXd::Zero(size_)) {
    std::iota(order_.begin(), order_.end(), Index{0});
    std::stable_sort(order_.begin(), order_.end(),
                     [&](Index a, Index b) { return time[a] < time[b]; });
    for (Index i = 0, first = 0; i < size_; ++i) {
      if (time[order_[i]] != time[order_[first]]) first = i;
      place_[order_[i]] = i;
      event_[i] = event[order_[i]];
      deaths_[first] += event_[i];
    }
    for (Eigen::ArrayXd* array : {&sorted_, &at_risk_, &expected_}) array->resize(size_);
  }

  double evaluate(const Vector& predictor, Vector& residual) override {
    largest_ = predictor.maxCoeff();
    for (Index i = 0; i < size_; ++i) {
      sorted_[i] = std::max(predictor[order_[i]] - largest_, kLeastExponent);
    }
    risk_ = sorted_.exp();
    double sum = 0;
    for (Index i = size_ - 1; i >= 0; --i) at_risk_[i] = sum += risk_[i];
    expected_ = deaths_ / at_risk_;
    residual.resize(size_);
    double hazard = 0;
    for (Index i = 0; i < size_; ++i) {
      hazard += expected_[i];
      expected_[i] = risk_[i] * hazard;
      residual[order_[i]] = event_[i] - expected_[i];
    }
    return (deaths_ * at_risk_.log() - event_ * sorted_).sum();
  }

  void freeze_curvature() override { frozen_ = {risk_, expected_, deaths_ / at_risk_.square()}; }

  // The whole Hessian, not its diagonal: two running sums apply it.
  void curve(Vector& direction) override {
    double sum = 0;
    for (Index i = size_ - 1; i >= 0; --i) {
      sum += frozen_.risk[i] * direction[order_[i]];
      sorted_[i] = sum * frozen_.hazard_slope[i];
    }
    sum = 0;
    for (Index i = 0; i < size_; ++i) {
      sum += sorted_[i];
      double& value = direction[order_[i]];
      value = frozen_.expected[i] * value - frozen_.risk[i] * sum;
    }
  }

  // A martingale's variance is its expected number of events.
  Vector variances() const override {
    Vector expected(size_);
    for (Index i = 0; i < size_; ++i) expected[order_[i]] = expected_[i];
    return expected;
  }

  double log_likelihood(Index sample, double predictor) const override {
    const Index i = place_[sample];
    return event_[i] * predictor - expected_[i] / risk_[i] * std::exp(predictor - largest_);
  }

 private:
  Index size_;
  std::vector<Index> order_, place_;
  double largest_ = 0;
  Eigen::ArrayXd event_, deaths_, sorted_, risk_, at_risk_, expected_;
  struct {
    Eigen::ArrayXd risk, expected, hazard_slope;
  } frozen_;
};

class SurvivalRules final : public FamilyRules {
 public:
  void check(VectorView time, VectorView event) const override {
    runtime::require_finite(event, "event");
    runtime::require(event.size == time.size, "y has ", time.size, " samples and event has ",
                     event.size);
    runtime::require(is_zero_or_one(event), "event must hold only 0 and 1");
    runtime::require(*std::max_element(event.begin(), event.end()) == 1,
                     "a survival outcome needs an event");
  }

  std::unique_ptr<OutcomeFamily> likelihood(VectorView time, VectorView event) const override {
    return std::make_unique<Survival>(time, event);
  }

  bool is_censored() const override { return true; }
  std::unique_ptr<OutcomeFamily> censoring(VectorView time, VectorView event) const override {
    const Vector censored = 1 - linalg::to_vector(event).array();
    return likelihood(time, {censored.data(), censored.size()});
  }

  // The longest follow-up stands highest.
  std::vector<Standing> standings(VectorView time, VectorView event) const override {
    std::vector<Standing> standings;
    for (Index i = 0; i < time.size; ++i) standings.emplace_back(time[i], event[i]);
    return standings;
  }

  // A martingale residual's variance is the chance of seeing an event.
  Vector variances(VectorView, VectorView event, const linalg::Dense& basis) const override {
    return shrunken_chances(event, basis);
  }
};

}  // namespace

const FamilyRules& survival_rules() {
  static const SurvivalRules rules;
  return rules;
}

}  // namespace omicsieve::study
