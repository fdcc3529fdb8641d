// The kernels of the genes in use, built when they are needed and kept while there is room.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernels/gene_kernel.hpp"
#include "omicsieve/scan.hpp"

namespace omicsieve::scanning {

constexpr int most_layers = 3;

/// Genes are numbered through all the layers, one layer after another.
using GeneId = Index;
/// Places beyond the scan's layers are unused.
using Tuple = std::array<GeneId, most_layers>;

/// What the kernels and the operands of the first tier may take up together.
constexpr double memory_budget = 1.2e9;

struct StoredGene {
  kernels::GeneKernel kernel;
  Index features = 0;
};

class GeneStore {
 public:
  /// With `kept`, kernels are cut down to those samples.
  GeneStore(std::vector<ScanLayer> layers, Index samples, Method method, std::vector<Index> kept);

  int layers() const { return static_cast<int>(layers_.size()); }
  /// The first gene of a layer. For one past the last layer, the number of genes.
  GeneId first(int layer) const { return firsts_[layer]; }

  /// Makes these genes available, perhaps at the cost of others.
  void load(const std::vector<GeneId>& genes);
  void load(const std::vector<Tuple>& tuples);
  const StoredGene& operator[](GeneId gene) const { return *stored_[gene]; }

  bool is_cut() const { return !kept_.empty(); }
  /// An empty store of the same genes that keeps every sample.
  GeneStore uncut() const { return {layers_, samples_, method_, {}}; }

 private:
  Gene read(GeneId gene) const;
  /// A batch from position `first` of `genes`, if the rest of them would fit in memory.
  std::vector<Gene> read_batch(const std::vector<GeneId>& genes, std::size_t first) const;
  void make_room(const std::vector<GeneId>& wanted, Index missing);
  void build(const std::vector<GeneId>& genes);

  std::vector<ScanLayer> layers_;
  std::vector<GeneId> firsts_;
  Index samples_;
  Method method_;
  std::vector<Index> kept_;
  std::vector<std::optional<StoredGene>> stored_;
  std::vector<GeneId> held_;
};

}  // namespace omicsieve::scanning
