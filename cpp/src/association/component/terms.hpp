// The columns of one robust test, with a row for each of the model's units.
#pragma once

#include <vector>

#include "association/component/interaction.hpp"

namespace omicsieve::association {

struct Terms {
  /// First the fixed effects, which are orthonormal: the model's design, and the product of the
  /// leads for each fitted component. Then the random effects, group by group.
  linalg::Dense lower;
  /// Where each group starts in `lower`, and last its width. A group shares one variance.
  std::vector<Index> starts;
  /// The width of the last group if that is a scan's unknown causes, and otherwise 0.
  Index shared = 0;
  /// The columns that are tested singly, of which the product of the tested genes' leads is the
  /// first, and then the factor of their kernels' product.
  linalg::Dense tested;
  /// The part of each single column in the p-value, and last that of the kernel.
  std::vector<double> weights;
  /// False if the other fixed effects span the first column, as they do a product of genes that
  /// no sample carries together.
  bool adds_lead = false;
  /// Whether any of the fitted components is a product.
  bool fits_products = false;
  /// What the logarithm of the noise's variance may follow, after an intercept.
  linalg::Dense spread;

  Index fixed() const { return starts.front(); }
  Index groups() const { return static_cast<Index>(starts.size()) - 1; }
  Index start(Index group) const { return starts.data()[group]; }
  Index width(Index group) const { return start(group + 1) - start(group); }
};

/// `components` are those that are fitted, and last the one that is tested. With `fit_lead` the
/// tested product of leads is the last of the fixed effects, if it adds to them.
Terms make_terms(const study::Model& model, const linalg::Dense& shared, const FactoredGenes& genes,
                 const std::vector<Component>& components, bool fit_lead = false);

/// From samples to the rows of the terms: whitened for a continuous outcome, and as they are for
/// a likelihood.
linalg::Dense to_rows(const study::Model& model, linalg::Dense columns);

/// The largest columns of a factor of the elementwise product of these genes' kernels: enough to
/// lack only kLostByProduct of its weights' squares, or kMostLost once there are `usual` columns.
linalg::Dense kernel_product(const FactoredGenes& genes, Component component, Index usual,
                             Index most);

}  // namespace omicsieve::association
