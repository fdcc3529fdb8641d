// The overall test: no component of one to five layers has any variance.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "association/overall/null_law.hpp"
#include "association/overall/null_model.hpp"
#include "kernels/gram.hpp"

namespace omicsieve::association {

struct OverallTest {
  double statistic = 0;
  /// The natural logarithm. NaN if the covariates leave nothing of the kernels.
  double log_p = 0;
};

/// The robust or the classical test, as `null` was fitted, for any scores. It does only the work
/// that a cut calls for. `layers` are gene kernels on all n samples, or on those kept. With one
/// kernel this is that layer's marginal test. Several classes are each tested against the rest,
/// and their p-values combined.
class OverallTester {
 public:
  /// `null` must outlive the tester.
  OverallTester(const NullModel& null, const Grams& layers);
  OverallTester(const OverallTester&) = delete;

  /// With `log_cut` below 0, a log p that is sure to be above it is given as 0.
  OverallTest test(linalg::ConstVectorRef scores, double log_cut = 0);

  /// Nothing if the test is degenerate.
  const std::optional<NullLaw>& law();

 private:
  OverallTest test_own(linalg::ConstVectorRef scores, double log_cut);
  const Krylov& krylov(Index steps);
  const Stretch& stretch();
  /// The law, not yet resolved.
  NullLaw& moments();
  bool is_surely_above(double value, double log_cut);
  OverallTest test_classes(linalg::ConstVectorRef scores, double log_cut);

  /// With several classes, a tester for each but the first.
  std::vector<std::unique_ptr<OverallTester>> other_classes_;
  std::unique_ptr<QuadraticForm> form_;
  std::optional<Krylov> krylov_;
  std::optional<Stretch> stretch_;
  std::optional<NullLaw> law_;
};

}  // namespace omicsieve::association
