// Cases and controls by the logistic likelihood, and several classes as each against the rest.
#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/checks.hpp"
#include "study/checks.hpp"
#include "study/rules.hpp"
#include "study/variances.hpp"

namespace omicsieve::study {
namespace {

using linalg::Vector;

class Binary final : public OutcomeFamily {
 public:
  explicit Binary(VectorView y) : sign_(2 * linalg::to_vector(y).array() - 1) {}

  // In terms of the odds of the less likely class, which neither overflow nor cancel.
  double evaluate(const Vector& predictor, Vector& residual) override {
    odds_ = (-predictor.array().abs()).max(kLeastExponent).exp();
    const auto margin = sign_ * predictor.array();
    residual = sign_ * (margin < 0).select(1.0, odds_) / (1 + odds_);
    return ((1 + odds_).log() - margin.min(0.0)).sum();
  }
  void freeze_curvature() override { variance_ = variances(); }
  void curve(Vector& direction) override { direction.array() *= variance_; }
  Vector variances() const override { return odds_ / (1 + odds_).square(); }
  double log_likelihood(Index sample, double predictor) const override {
    const double margin = sign_[sample] * predictor;
    return std::min(margin, 0.0) - std::log1p(std::exp(-std::abs(margin)));
  }

 private:
  Eigen::ArrayXd sign_, odds_, variance_;
};

class ClassRules : public FamilyRules {
 public:
  bool has_classes() const override { return true; }

  // The rarest class stands highest.
  std::vector<Standing> standings(VectorView y, VectorView) const override {
    std::map<double, double> counts;
    for (const double label : y) ++counts[label];
    std::vector<Standing> standings;
    for (const double label : y) standings.emplace_back(-counts[label], label);
    return standings;
  }
};

class BinaryRules final : public ClassRules {
 public:
  void check(VectorView y, VectorView) const override {
    runtime::require(is_zero_or_one(y), "a binary y must hold only 0 and 1");
  }
  std::unique_ptr<OutcomeFamily> likelihood(VectorView y, VectorView) const override {
    return std::make_unique<Binary>(y);
  }
  Vector variances(VectorView y, VectorView, const linalg::Dense& basis) const override {
    const Eigen::ArrayXd chances = shrunken_chances(y, basis);
    return chances * (1 - chances);
  }
};

class MulticlassRules final : public ClassRules {
 public:
  void check(VectorView y, VectorView) const override {
    const auto is_whole = [](double value) { return value >= 0 && value == std::floor(value); };
    runtime::require(std::all_of(y.begin(), y.end(), is_whole),
                     "the classes in y must be whole numbers from 0");
  }
  std::unique_ptr<OutcomeFamily> likelihood(VectorView, VectorView) const override {
    runtime::refuse("an outcome with several classes is fitted one class against the rest");
  }
};

}  // namespace

const FamilyRules& binary_rules() {
  static const BinaryRules rules;
  return rules;
}

const FamilyRules& multiclass_rules() {
  static const MulticlassRules rules;
  return rules;
}

}  // namespace omicsieve::study
