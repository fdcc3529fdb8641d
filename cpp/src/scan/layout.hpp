// How a scan is cut into tiles. The cuts follow from the data and the options, never from the
// machine, so that tiles stored by one run serve another.
#pragma once

#include <cstdint>
#include <vector>

#include "scan/gene_store.hpp"

namespace omicsieve::scanning {

/// What the sizes of tiles and the estimates of cost depend on.
struct Workload {
  Index samples;
  int layers;
  ScanTest test;
  Index permutations;
  /// Whether the first tier runs: the overall test of every combination of two or three layers.
  bool is_screened;
  bool is_binary;

  /// The genes of one layer whose kernels are held at once.
  Index resident_genes() const;
  /// On one core, for one test in full, and for one tuple of the scan on average.
  double test_seconds() const;
  double tuple_seconds() const;
  /// `genes` and `tuples` count those of the whole scan.
  ScanCost cost(double genes, double tuples, const ScanOptions& options) const;
};

/// Every combination of a block of genes from each layer, or else a list.
struct Tile {
  std::vector<std::vector<GeneId>> blocks;
  std::vector<Tuple> list;

  Index size() const;
  /// In a grid the last layer runs fastest.
  Tuple operator[](Index position) const;
};

class Layout {
 public:
  Layout() = default;
  static Layout grid(std::vector<std::vector<GeneId>> genes, const Workload& workload);
  static Layout list(std::vector<Tuple> tuples, const Workload& workload);

  Index tiles() const;
  Tile tile(Index index) const;
  /// The whole scan as one tile.
  const Tile& whole() const { return whole_; }

 private:
  Tile whole_;
  std::vector<Index> block_counts_;  ///< Of a grid, in each layer.
  std::vector<Index> starts_{0};     ///< Of a list's tiles, and its end.
};

}  // namespace omicsieve::scanning
