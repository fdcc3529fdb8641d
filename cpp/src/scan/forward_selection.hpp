// Forward selection of genes, pairs and triplets: the best one joins the null model as covariates,
// and the rest are tested again, until none is significant for the number that it was chosen from.
#pragma once

#include <functional>
#include <vector>

#include "scan/scan.hpp"

namespace omicsieve::scanning {

class ForwardSelection {
 public:
  ForwardSelection(Scan& scan, const Tester& start);

  /// Whether a significant tuple is a finding. Its factors are loaded.
  using Check = std::function<bool(const Tester& current, const Tuple& tuple)>;

  /// The candidates have one size, the most promising first, and stand for so many `tests`.
  void select(std::vector<Tuple> candidates, ScanTest test, GeneStore& store, double tests,
              const Check& check = {});
  /// Returns whether the model had room for them.
  bool add_columns(const linalg::Dense& columns);
  /// Replaces the model by one that has the same columns.
  void go_on_with(const Tester& tester) { current_ = tester; }

  const Tester& tester() const { return current_; }
  const Findings& findings() const { return findings_; }
  /// Without those that the model had no room for.
  const Findings& adjusted_for() const { return adjusted_for_; }
  /// All that were added.
  const linalg::Dense& columns() const { return columns_; }

 private:
  /// By the projected score. The first candidate stays the first, so that a hit which the full test
  /// put first is not lost to the rough one.
  std::vector<Hit> rank(const std::vector<Tuple>& candidates, ScanTest test) const;
  /// Those of a tuple's terms that the outcome supports.
  linalg::Dense supported_columns(const Tuple& tuple) const;

  Scan& scan_;
  Tester current_;
  Findings findings_, adjusted_for_;
  linalg::Dense columns_;
};

/// At most `count` testable genes, by their own p-values.
std::vector<Tuple> strongest_genes(const Scan& scan, Index count);

}  // namespace omicsieve::scanning
