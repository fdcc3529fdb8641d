#include "association/tester.hpp"

#include <limits>
#include <memory>
#include <utility>

#include "association/overall/omnibus.hpp"
#include "association/paper_tests.hpp"
#include "distributions/combination.hpp"

namespace omicsieve::association {

using linalg::Vector;

namespace {

constexpr double kNoStatistic = std::numeric_limits<double>::quiet_NaN();

Layers kernels_of(const TestedGenes& genes) {
  Layers layers;
  for (const TestedGene* gene : genes) layers.push_back(&gene->kernel);
  return layers;
}

bool has_matrix(const TestedGene& gene) { return gene.kernel.gram.size() > 0; }

}  // namespace

TestedGene factored_gene(linalg::ConstDenseRef features, const Kernel& kernel) {
  TestedGene gene;
  gene.factors = kernels::gene_factors(features, kernel);
  gene.kernel.kind = kernels::resolve_kind(kernel.kind, features);
  gene.kernel.sample_weights = gene.factors.sample_weights;
  gene.kernel.untestable = gene.factors.untestable;
  return gene;
}

FactoredGenes factors_of(const TestedGenes& genes) {
  FactoredGenes factors;
  for (const TestedGene* gene : genes) factors.push_back(&gene->factors);
  return factors;
}

Tester::Tester(study::Model model, Method method, linalg::Dense shared)
    : model_(std::move(model)),
      shared_(std::move(shared)),
      null_(fit_null_model(model_, method)),
      components_(model_, method) {
  for (const study::Response& response : model_.responses) {
    class_models_.emplace_back(model_).responses = {response};
    interactions_.emplace_back(class_models_.back(), shared_);
  }
}

Tester Tester::with_columns(linalg::ConstDenseRef columns) const {
  return {study::with_columns(model_, columns), null_.method, shared_};
}

Tester::Ready Tester::overall(const TestedGenes& genes) const {
  const auto factored = std::make_shared<std::vector<kernels::Gram>>(genes.size());
  Grams grams;
  for (const TestedGene* gene : genes) {
    kernels::Gram& own = (*factored)[grams.size()];
    if (!has_matrix(*gene)) own = kernels::Gram::factored(gene->factors.kernel);
    grams.push_back(has_matrix(*gene) ? &gene->kernel.gram : &own);
  }
  if (null_.method == Method::paper) {
    return [null = null_, factored, grams](const Vector& scores, double) mutable {
      null.scores = scores;
      return paper_overall_test(null, grams);
    };
  }
  return [tester = std::make_shared<OverallTester>(null_, grams)](
             const Vector& scores, double log_cut) { return tester->test(scores, log_cut); };
}

Tester::Ready Tester::omnibus(const TestedGene& gene) const {
  return [tester = std::make_shared<OmnibusTester>(null_, gene.kernel.gram, gene.features)](
             const Vector& scores, double) {
    return OverallTest{kNoStatistic, tester->log_p(scores)};
  };
}

ComponentTest Tester::component(const TestedGenes& genes, Component component, Given given) const {
  if (genes.front()->factors.lead.size() == 0) {
    return components_.test(kernels_of(genes), component, given);
  }
  const FactoredGenes factors = factors_of(genes);
  if (interactions_.size() == 1) return interactions().test(factors, component, given);
  std::vector<double> log_p;
  for (const auto& each : interactions_)
    log_p.push_back(each.test(factors, component, given).log_p);
  return {distributions::combined_log_p(log_p), kNoStatistic};
}

RemlFit Tester::fit(const TestedGenes& genes, MatrixView covariates) const {
  if (!has_matrix(*genes.front())) return interactions().fit(factors_of(genes));
  return components_.fit(kernels_of(genes), covariates);
}

}  // namespace omicsieve::association
