// Kernel machine tests of one gene in each of several omics layers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "omicsieve/kernels.hpp"
#include "omicsieve/reml.hpp"
#include "omicsieve/study.hpp"

namespace omicsieve {

constexpr int kMostLayers = 5;

/// The elementwise product of some layers' kernels: bit k stands for layer k.
using Component = unsigned;

/// Every product, by rising order and then as the layers come: 1, 2, 3, 12, 13, 23, 123.
OMICSIEVE_API std::vector<Component> all_components(int layers);

struct KernelTestOptions {
  Method method = Method::robust;
  /// One for each view. Empty means the automatic choice for all.
  std::vector<Kernel> kernels;
  /// Of the KIRWLS centring in Method::paper. Squares give mean centring.
  Loss loss = Loss::huber;
};

struct TestResult {
  double statistic;
  /// The natural logarithm. NaN if a layer is untestable or the component adds nothing.
  double log_p;
};

struct LayerSummary {
  KernelKind kind;                     ///< Never automatic.
  std::string untestable;              ///< The reason, or empty.
  std::vector<double> sample_weights;  ///< From 0 to 1.
};

/// Runs each test on request, and builds the layers' kernels when one first needs them. It keeps no
/// view of its inputs, and its methods may be called from several threads.
class OMICSIEVE_API KernelTest {
 public:
  /// `views` are 1 to 5 matrices of samples by features, with no missing value.
  KernelTest(const Study& study, const std::vector<MatrixView>& views,
             const KernelTestOptions& options = {}, const Control& control = {});
  /// For independent samples, as study_of() takes them.
  KernelTest(VectorView y, const std::vector<MatrixView>& views, MatrixView covariates = {},
             const KernelTestOptions& options = {}, const Control& control = {})
      : KernelTest(study_of(y, covariates), views, options, control) {}

  /// No component has any variance.
  TestResult overall(const Control& control = {}) const;
  /// The classical overall test under the same null model: no sample is trimmed or loses weight.
  TestResult overall_at_full_weight(const Control& control = {}) const;
  /// One layer, counted from 0, ignoring the others.
  TestResult marginal(int layer, const Control& control = {}) const;
  /// The same, combined with a burden test and the layer's best single feature.
  TestResult omnibus(int layer, const Control& control = {}) const;
  /// One component, given all those of lower order. For a single layer it is the marginal test.
  /// Otherwise this, composite() and fit() refuse an outcome with several classes.
  TestResult interaction(Component component, const Control& control = {}) const;
  /// One component, given all the others.
  TestResult composite(Component component, const Control& control = {}) const;

  /// REML over all_components(). The robust fit of a binary outcome is on the logit scale.
  /// A covariate with steps or a curve is fitted so, and reported as the line through them.
  RemlFit fit(const Control& control = {}) const;
  /// The outcomes of new samples under that fit; probabilities if it is on the logit scale.
  /// A precomputed layer takes the kernel between new and fitted samples, and is refused unless
  /// it has a column for each fitted sample.
  std::vector<double> predict(const RemlFit& fit, const std::vector<MatrixView>& views,
                              MatrixView covariates = {}, const Control& control = {}) const;

  ModelSummary model() const;
  std::vector<LayerSummary> layers(const Control& control = {}) const;
  /// Each sample's weight in the overall and marginal tests, from how outlying its outcome is.
  std::vector<double> outcome_weights() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace omicsieve
