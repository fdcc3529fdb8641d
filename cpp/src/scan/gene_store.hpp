// The genes in use, built when they are needed and kept while there is room.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "association/tester.hpp"
#include "omicsieve/scan.hpp"
#include "scan/tuple.hpp"

namespace omicsieve::scanning {

/// The layers' genes under one numbering. Only the calling thread may read them.
class GeneSource {
 public:
  GeneSource(std::vector<ScanLayer> layers, Index samples);

  Index samples() const { return samples_; }
  int layers() const { return static_cast<int>(layers_.size()); }
  Index genes() const { return firsts_.back(); }
  /// The first gene of a layer. For one past the last layer, the number of genes.
  GeneId first(int layer) const { return firsts_[layer]; }
  Index genes_in(int layer) const { return layers_[layer].genes; }
  int layer_of(GeneId gene) const;

  Gene read(GeneId gene) const;

 private:
  std::vector<ScanLayer> layers_;
  std::vector<GeneId> firsts_;
  Index samples_;
};

/// The robust tests of interactions take factors, and all others kernels.
enum class GeneForm { kernel, kernel_and_features, factors };

struct StoredGene : association::TestedGene {
  Index feature_count = 0;
};

class GeneStore {
 public:
  GeneStore(const GeneSource& source, GeneForm form, Method method);

  GeneForm form() const { return form_; }
  /// What a gene is expected to take before it is built.
  double gene_bytes() const;
  /// How many genes can be loaded at once.
  Index capacity() const;
  /// Makes these genes available, perhaps at the cost of others.
  void load(std::vector<GeneId> genes);
  const StoredGene& operator[](GeneId gene) const { return *stored_[gene]; }

  /// Runs work(k) for each tuple, in parallel and with its genes loaded.
  void for_each(const std::vector<Tuple>& tuples, const std::function<void(Index k)>& work);

 private:
  bool rounds_kernels() const;
  /// A batch from position `first` of `genes`, if the rest of them would fit in memory.
  std::vector<Gene> read_batch(const std::vector<GeneId>& genes, std::size_t first) const;
  StoredGene build(const Gene& gene) const;
  void build(const std::vector<GeneId>& genes);
  void make_room(const std::vector<GeneId>& wanted, Index missing);

  const GeneSource& source_;
  GeneForm form_;
  Method method_;
  std::vector<std::unique_ptr<StoredGene>> stored_;
  std::vector<GeneId> held_;
  double held_bytes_ = 0;
};

}  // namespace omicsieve::scanning
