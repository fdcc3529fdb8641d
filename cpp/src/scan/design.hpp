// What the options and the sizes of the layers make of a scan.
#pragma once

#include "scan/composite/shortlist.hpp"
#include "scan/gene_store.hpp"

namespace omicsieve::scanning {

enum class Search {
  marginal,     ///< Of single genes, whose summaries hold their tests.
  in_full,      ///< Every tuple gets the full test.
  bounded,      ///< The overall test of a grid: BoundedSearch.
  shortlisted,  ///< The robust composite test of many tuples: Shortlister.
};

struct Design {
  /// Checks the options.
  Design(const ScanOptions& options, const GeneSource& source);

  int order;       ///< The genes in a tuple.
  bool is_within;  ///< Whether they come from one layer.
  double tuples;   ///< Counting those with untestable genes.
  GeneForm form;
  Search search;

  /// Tests down to this p are listed, and significant ones too unless the user gave the cut.
  double listed_p;
  /// What is kept until the adjusted p-values are known: the cut, and how many (0 for all).
  double kept_p;
  Index kept_count;
  /// Whether only the nearest misses are listed, and they need not be complete.
  bool is_lenient = false;

  /// About where the kept hits end if the scan finds little.
  double wanted_p() const;
  Gates gates() const { return Gates::for_hits(tuples, wanted_p(), kept_count); }
  /// The longest side of a tile of a grid, and the most tuples in one of a list.
  Index edge(Search kind, int size, const GeneStore& store) const;
  Index tile_length(Search kind) const;

 private:
  double samples_;
  double outcomes_;
};

}  // namespace omicsieve::scanning
