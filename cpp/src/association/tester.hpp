// The one place where a test and a method choose their code, for a kernel test and a scan alike.
#pragma once

#include <functional>
#include <vector>

#include "association/component/interaction.hpp"
#include "association/overall/overall.hpp"

namespace omicsieve::association {

/// A gene in the forms that its tests take. What is not needed stays empty.
struct TestedGene {
  kernels::GeneKernel kernel;  ///< Beside factors, it need have no matrix.
  kernels::GeneFactors factors;
  linalg::Dense features;  ///< For the omnibus test, unless the kernel is precomputed.
};

/// As the robust tests of products take it, with no matrix.
TestedGene factored_gene(linalg::ConstDenseRef features, const Kernel& kernel);

/// A testable gene for each layer.
using TestedGenes = std::vector<const TestedGene*>;

FactoredGenes factors_of(const TestedGenes& genes);

/// The full tests under one null model. Every member may be called from several threads at once.
class Tester {
 public:
  /// `shared` is as an InteractionModel takes it.
  Tester(study::Model model, Method method, linalg::Dense shared = {});

  const study::Model& model() const { return model_; }
  /// The model with one response at a time.
  const std::vector<study::Model>& class_models() const { return class_models_; }
  const NullModel& null() const { return null_; }
  const linalg::Dense& shared() const { return shared_; }
  Tester with_columns(linalg::ConstDenseRef columns) const;

  /// A test that is ready for any scores. With a cut below 0, a log p that is sure to be above it
  /// may be given as 0. The genes must outlive it.
  using Ready = std::function<OverallTest(const linalg::Vector& scores, double log_cut)>;
  Ready overall(const TestedGenes& genes) const;
  Ready omnibus(const TestedGene& gene) const;

  /// The robust test if the genes have factors. Several classes are combined.
  ComponentTest component(const TestedGenes& genes, Component component, Given given) const;

  // These need one response.
  /// On the genes' factors, unless they have matrices. Only those take `covariates`.
  RemlFit fit(const TestedGenes& genes, MatrixView covariates = {}) const;
  const InteractionModel& interactions() const { return interactions_.front(); }

 private:
  study::Model model_;
  linalg::Dense shared_;
  std::vector<study::Model> class_models_;
  NullModel null_;
  std::vector<InteractionModel> interactions_;
  ComponentModel components_;
};

}  // namespace omicsieve::association
