// The robust interaction and composite tests. See docs/methods/component-tests.md.
#pragma once

#include <memory>
#include <vector>

#include "association/component/component_test.hpp"
#include "kernels/gene_factors.hpp"
#include "study/model.hpp"

namespace omicsieve::association {

/// A testable gene for each layer, with a row for each sample.
using FactoredGenes = std::vector<const kernels::GeneFactors*>;

/// An interaction in plain terms: the product of one feature of each gene.
struct InteractionEffect {
  std::vector<Index> lead_features;  ///< For each gene, a column of its features.
  /// The coefficient of the product of those features, each in standard deviations, given the
  /// effects of lower order: in units of the outcome, log odds or log hazard. NaN if untestable.
  double size, standard_error;
  double low, high;  ///< A 95% interval, which does not allow for the search that found the hit.
};

/// A null model, ready for any number of genes, from any number of threads.
class InteractionModel {
 public:
  /// The model has one response, and no normal scores: they would change what "additive" means.
  /// `shared`, unless it is empty, is the factor of a random effect that the tests allow for,
  /// with a row for each sample.
  explicit InteractionModel(const study::Model& model, linalg::Dense shared = {});

  /// The statistic is the normal score of the p-value.
  ComponentTest test(const FactoredGenes& genes, Component component, Given given) const;

  /// Of the product of all the genes. `features` are those that their factors were made from.
  InteractionEffect effect(const FactoredGenes& genes,
                           const std::vector<const linalg::Dense*>& features) const;

  /// ComponentModel::fit() on the truncated kernels, in time linear in the number of samples.
  RemlFit fit(const FactoredGenes& genes) const;

 private:
  std::shared_ptr<const study::Model> model_;
  linalg::Dense shared_;
};

}  // namespace omicsieve::association
