#include "study/rules.hpp"

namespace omicsieve::study {
namespace {

using linalg::Vector;

class Continuous final : public OutcomeFamily {
 public:
  explicit Continuous(VectorView y) : y_(linalg::to_vector(y)) {}

  double evaluate(const Vector& predictor, Vector& residual) override {
    residual = y_ - predictor;
    return residual.squaredNorm() / 2;
  }
  bool least_squares() const override { return true; }
  Vector variances() const override { return Vector::Ones(y_.size()); }
  double log_likelihood(Index sample, double predictor) const override {
    return predictor * (y_[sample] - predictor / 2);
  }

 private:
  Vector y_;
};

class ContinuousRules final : public FamilyRules {
 public:
  std::unique_ptr<OutcomeFamily> likelihood(VectorView y, VectorView) const override {
    return std::make_unique<Continuous>(y);
  }
};

}  // namespace

const FamilyRules& continuous_rules() {
  static const ContinuousRules rules;
  return rules;
}

}  // namespace omicsieve::study
