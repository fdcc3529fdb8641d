#include "scan/tester.hpp"

#include <memory>
#include <utility>

#include "association/overall/omnibus.hpp"
#include "association/paper_tests.hpp"
#include "distributions/combination.hpp"

namespace omicsieve::scanning {

using linalg::Vector;

namespace {

association::Layers kernels_of(const GeneStore& store, const Tuple& tuple) {
  association::Layers layers;
  for (const GeneId gene : tuple) layers.push_back(&store[gene].kernel);
  return layers;
}

}  // namespace

association::FactoredGenes factors_of(const GeneStore& store, const Tuple& tuple) {
  association::FactoredGenes genes;
  for (const GeneId gene : tuple) genes.push_back(&store[gene].factors);
  return genes;
}

Tester::Tester(study::Model model, Method method, linalg::Dense shared)
    : model_(std::move(model)),
      shared_(std::move(shared)),
      null_(association::fit_null_model(model_, method)),
      components_(model_, method) {
  for (const study::Response& response : model_.responses) {
    class_models_.emplace_back(model_).responses = {response};
    interactions_.emplace_back(class_models_.back(), shared_);
  }
}

Tester Tester::with_columns(linalg::ConstDenseRef columns) const {
  return {study::with_columns(model_, columns), null_.method, shared_};
}

double Tester::test(ScanTest test, const GeneStore& store, const Tuple& tuple,
                    double log_cut) const {
  // A single gene's kernel has no other component to allow for.
  if (test == ScanTest::composite && (tuple.size() > 1 || store.form() == GeneForm::factors)) {
    return component(store, tuple, tuple.whole(), association::Given::all_others);
  }
  return overall(store, tuple, test == ScanTest::omnibus)(null_.scores, log_cut);
}

Tester::Overall Tester::overall(const GeneStore& store, const Tuple& tuple, bool is_omnibus) const {
  const auto factored = std::make_shared<std::array<kernels::Gram, kMostGenes>>();
  std::vector<const kernels::Gram*> grams;
  for (const GeneId gene : tuple) {
    kernels::Gram& own = (*factored)[grams.size()];
    const bool has_factors = store.form() == GeneForm::factors;
    if (has_factors) own = kernels::Gram::factored(store[gene].factors.kernel);
    grams.push_back(has_factors ? &own : &store[gene].kernel.gram);
  }
  if (is_omnibus) {
    return [tester = std::make_shared<association::OmnibusTester>(
                null_, *grams[0], store[tuple[0]].features)](const Vector& scores, double) {
      return tester->log_p(scores);
    };
  }
  if (null_.method == Method::paper) {
    return [null = null_, grams](const Vector& scores, double) mutable {
      null.scores = scores;
      return association::paper_overall_test(null, grams).log_p;
    };
  }
  return [factored, tester = std::make_shared<association::OverallTester>(null_, grams)](
             const Vector& scores, double log_cut) { return tester->test(scores, log_cut).log_p; };
}

double Tester::component(const GeneStore& store, const Tuple& tuple, Component component,
                         association::Given given) const {
  if (store.form() != GeneForm::factors) {
    return components_.test(kernels_of(store, tuple), component, given).log_p;
  }
  const association::FactoredGenes genes = factors_of(store, tuple);
  if (interactions_.size() == 1) return interactions().test(genes, component, given).log_p;
  std::vector<double> log_p;
  for (const auto& each : interactions_) log_p.push_back(each.test(genes, component, given).log_p);
  return distributions::combined_log_p(log_p);
}

RemlFit Tester::fit(const GeneStore& store, const Tuple& tuple) const {
  if (store.form() == GeneForm::factors) return interactions().fit(factors_of(store, tuple));
  return components_.fit(kernels_of(store, tuple));
}

}  // namespace omicsieve::scanning
