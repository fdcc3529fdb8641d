#include "association/overall/overall.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "association/overall/constants.hpp"
#include "distributions/combination.hpp"

namespace omicsieve::association {

OverallTester::OverallTester(const NullModel& null, const Grams& layers)
    : form_(QuadraticForm::of(null.classes.empty() ? null : null.classes.front(), layers)) {
  for (std::size_t k = 1; k < null.classes.size(); ++k) {
    other_classes_.push_back(std::make_unique<OverallTester>(null.classes[k], layers));
  }
}

const Krylov& OverallTester::krylov(Index steps) {
  if (!krylov_) krylov_.emplace(*form_);
  krylov_->extend(steps);
  return *krylov_;
}

const Stretch& OverallTester::stretch() {
  if (stretch_) return *stretch_;
  const linalg::Vector& deviations = form_->null().deviations;
  if ((deviations.array() == 1).all()) return stretch_.emplace();
  double ratio = deviations.cwiseAbs2().dot(form_->row_norms()) / form_->row_norms().sum();
  // The length of a binary outcome's residuals is set by the fit, and does not grow with the part
  // that a gene explains.
  if (form_->null().response.family == Family::binary) ratio = std::min(ratio, 1.0);
  return stretch_.emplace(Stretch{krylov(overall::kFirstSteps).values().maxCoeff(), ratio});
}

NullLaw& OverallTester::moments() {
  if (law_) return *law_;
  // It comes first, so that it sees the same steps of Lanczos' method in every order of calls.
  const Stretch own = stretch();
  if (!form_->is_costly_to_square()) {
    return law_.emplace(form_->null(), form_->patterns(linalg::Dense(), linalg::Dense()), own);
  }
  const Krylov& leading = krylov(overall::kMostSteps);
  return law_.emplace(form_->null(), form_->patterns(leading.directions(), leading.images()), own);
}

const std::optional<NullLaw>& OverallTester::law() {
  if (!form_->is_degenerate()) moments().resolve(krylov(overall::kMostSteps));
  return law_;
}

// The second check costs several times the first.
bool OverallTester::is_surely_above(double value, double log_cut) {
  const NullModel& null = form_->null();
  if (!law_ && form_->is_costly_to_square()) {
    const distributions::Spectrum rough = flattened_spectrum(
        krylov(overall::kFirstSteps).values(), overall::kFirstSteps / 2, null.freedom());
    const double least =
        NullLaw::least_log_p(null.method, distributions::least_log_ratio_tail(rough, value));
    if (least - overall::kCutMargin > log_cut) return true;
  }
  return moments().is_surely_above(value, log_cut);
}

OverallTest OverallTester::test(linalg::ConstVectorRef scores, double log_cut) {
  return other_classes_.empty() ? test_own(scores, log_cut) : test_classes(scores, log_cut);
}

OverallTest OverallTester::test_classes(linalg::ConstVectorRef scores, double log_cut) {
  const Index units = form_->null().units();
  double statistic = 0;
  std::vector<double> log_p;
  const auto test_class = [&](std::size_t k, double cut) {
    OverallTester& tester = k == 0 ? *this : *other_classes_[k - 1];
    return tester.test_own(scores.segment(Index(k) * units, units), cut);
  };
  for (std::size_t k = 0; k <= other_classes_.size(); ++k) {
    const OverallTest own = test_class(k, log_cut);
    statistic += own.statistic;
    log_p.push_back(own.log_p);
  }
  // The combination is never below the least p-value.
  const auto passes = [&](double value) { return !(value > log_cut); };
  if (std::none_of(log_p.begin(), log_p.end(), passes)) return {statistic, 0};
  for (std::size_t k = 0; k < log_p.size(); ++k) {
    if (log_cut < 0 && log_p[k] == 0) log_p[k] = test_class(k, 0).log_p;
  }
  return {statistic, distributions::combined_log_p(log_p)};
}

OverallTest OverallTester::test_own(linalg::ConstVectorRef scores, double log_cut) {
  double value = form_->value(scores);
  const double statistic = value + form_->mean();
  if (form_->is_degenerate()) return {statistic, std::numeric_limits<double>::quiet_NaN()};
  value = stretch().apply(value);
  if (log_cut < 0 && is_surely_above(value, log_cut)) return {statistic, 0};
  if (form_->null().method == Method::robust) {
    const double log_p = law()->log_p(value);
    return {statistic, log_p > log_cut ? 0 : log_p};
  }
  // The leading eigenvalues give log p to far better than these margins, and at far less cost.
  if (log_cut < 0 &&
      (1 + overall::kSpectrumMargin) * law()->log_p(value) - overall::kCutMargin > log_cut)
    return {statistic, 0};
  return {statistic, form_->exact_log_tail(value)};
}

}  // namespace omicsieve::association
