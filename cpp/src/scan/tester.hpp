// The full tests of single tuples under one null model: the same calls that a kernel test makes.
#pragma once

#include <functional>
#include <vector>

#include "association/component/interaction.hpp"
#include "association/overall/null_model.hpp"
#include "scan/gene_store.hpp"

namespace omicsieve::scanning {

/// The random numbers of one outcome that is drawn from the null model.
inline runtime::RandomStream draw_stream(std::uint64_t seed, Index draw) {
  return runtime::RandomStream(seed, 1).split(draw);
}

/// Every member may be called from several threads at once, for genes that are loaded. With a cut
/// below 0, a log p that is sure to be above it may be given as 0.
class Tester {
 public:
  /// `shared` is as an InteractionModel takes it.
  Tester(study::Model model, Method method, linalg::Dense shared = {});

  const study::Model& model() const { return model_; }
  /// The model with one response at a time.
  const std::vector<study::Model>& class_models() const { return class_models_; }
  const association::NullModel& null() const { return null_; }
  const linalg::Dense& shared() const { return shared_; }
  Tester with_columns(linalg::ConstDenseRef columns) const;

  double test(ScanTest test, const GeneStore& store, const Tuple& tuple, double log_cut = 0) const;

  /// The overall test, ready for any scores. The omnibus test needs a store with features.
  using Overall = std::function<double(const linalg::Vector& scores, double log_cut)>;
  Overall overall(const GeneStore& store, const Tuple& tuple, bool is_omnibus = false) const;

  /// The robust test if the store has factors. Several classes are combined.
  double component(const GeneStore& store, const Tuple& tuple, Component component,
                   association::Given given) const;

  // These need one response.
  RemlFit fit(const GeneStore& store, const Tuple& tuple) const;
  const association::InteractionModel& interactions() const { return interactions_.front(); }

 private:
  study::Model model_;
  linalg::Dense shared_;
  std::vector<study::Model> class_models_;
  association::NullModel null_;
  std::vector<association::InteractionModel> interactions_;
  association::ComponentModel components_;
};

association::FactoredGenes factors_of(const GeneStore& store, const Tuple& tuple);

}  // namespace omicsieve::scanning
