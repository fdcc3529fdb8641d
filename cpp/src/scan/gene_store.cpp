#include "scan/gene_store.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <utility>

#include "association/overall/quadratic_form.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "scan/constants.hpp"

namespace omicsieve::scanning {

using runtime::require;

namespace {

// With the copies that the screens make.
constexpr double kCopies = 1.5;

double bytes_of(const StoredGene& gene) {
  const kernels::GeneFactors& factors = gene.factors;
  const Index entries = factors.lead.size() + factors.kernel.size() + factors.lines.size() +
                        factors.steps.size() + gene.features.size();
  return kCopies * (gene.kernel.gram.bytes() + sizeof(double) * double(entries));
}

}  // namespace

GeneSource::GeneSource(std::vector<ScanLayer> layers, Index samples)
    : layers_(std::move(layers)), firsts_{0}, samples_(samples) {
  require(!layers_.empty() && layers_.size() <= kMostGenes, "a scan takes 1 to ", kMostGenes,
          " layers, not ", layers_.size());
  for (const ScanLayer& layer : layers_) {
    require(layer.genes > 0 && layer.read, "layer ", firsts_.size(), " has no genes");
    firsts_.push_back(firsts_.back() + layer.genes);
  }
}

int GeneSource::layer_of(GeneId gene) const {
  return int(std::upper_bound(firsts_.begin(), firsts_.end(), gene) - firsts_.begin()) - 1;
}

Gene GeneSource::read(GeneId id) const {
  const int layer = layer_of(id);
  Gene gene = layers_[layer].read(id - firsts_[layer]);
  const std::string name = "gene number " + std::to_string(id - firsts_[layer]) + " of layer " +
                           std::to_string(layer + 1);
  const Matrix& features = gene.features;
  require(features.rows == samples_, name, " has ", features.rows, " samples and y has ", samples_);
  require(static_cast<Index>(features.values.size()) == features.rows * features.cols, name,
          " has the wrong number of values for its shape");
  runtime::require_finite(features, name.c_str());
  if (features.cols > 0) kernels::check_kernel(gene.kernel, features, name.c_str());
  return gene;
}

GeneStore::GeneStore(const GeneSource& source, GeneForm form, Method method)
    : source_(source), form_(form), method_(method), stored_(source.genes()) {}

bool GeneStore::rounds_kernels() const {
  return form_ != GeneForm::factors && association::takes_rounded(method_, source_.samples());
}

double GeneStore::gene_bytes() const {
  constexpr Index factor_columns = 64;
  const Index columns = form_ != GeneForm::factors ? source_.samples() : factor_columns;
  // A rounded kernel has half the entries, and half the bytes for each.
  const double entry = rounds_kernels() ? sizeof(float) / 2 : sizeof(double);
  return kCopies * entry * double(source_.samples()) * double(columns);
}

Index GeneStore::capacity() const {
  const double most = form_ != GeneForm::factors ? 480 : 1536;
  return static_cast<Index>(std::clamp(kMemoryBudget / gene_bytes(), 2.0 * kMostGenes, most));
}

void GeneStore::make_room(const std::vector<GeneId>& wanted, Index missing) {
  if (held_bytes_ + double(missing) * gene_bytes() <= kMemoryBudget) return;
  std::vector<GeneId> staying;
  for (const GeneId gene : held_) {
    if (std::binary_search(wanted.begin(), wanted.end(), gene)) {
      staying.push_back(gene);
    } else {
      held_bytes_ -= bytes_of(*stored_[gene]);
      stored_[gene].reset();
    }
  }
  held_ = std::move(staying);
}

std::vector<Gene> GeneStore::read_batch(const std::vector<GeneId>& ids, std::size_t first) const {
  // Nothing can be built while the first batch is read, so it is small.
  const std::size_t end = std::min(ids.size(), first + std::clamp<std::size_t>(4 * first, 8, 128));
  const double narrow =
      form_ != GeneForm::factors ? double(kernels::useful_rank(source_.samples())) : 0;
  std::vector<Gene> genes;
  bool needs_whole = false;
  for (std::size_t k = first; k < end; ++k) {
    runtime::checkpoint();
    const Gene& gene = genes.emplace_back(source_.read(ids[k]));
    needs_whole |= narrow > 0 &&
                   kernels::likely_rank(linalg::to_dense(gene.features), gene.kernel) > 2 * narrow;
  }
  if (needs_whole) {
    const double stored = double(ids.size() - first) / (rounds_kernels() ? 4 : 1);
    kernels::require_whole_kernels(source_.samples(), stored + 2.0 * runtime::thread_count());
  }
  return genes;
}

StoredGene GeneStore::build(const Gene& gene) const {
  const linalg::Dense features = linalg::to_dense(gene.features);
  if (form_ == GeneForm::factors) {
    return {association::factored_gene(features, gene.kernel), features.cols()};
  }
  StoredGene built;
  built.feature_count = features.cols();
  if (form_ == GeneForm::kernel_and_features && gene.kernel.kind != KernelKind::precomputed) {
    built.features = features;
  }
  built.kernel = kernels::gene_kernel(features, gene.kernel, method_, kernels::Storage::compact);
  kernels::Gram& gram = built.kernel.gram;
  if (rounds_kernels() && !gram.is_factored() && !built.kernel.untestable) gram = gram.rounded();
  return built;
}

void GeneStore::build(const std::vector<GeneId>& ids) {
  const std::thread::id caller = std::this_thread::get_id();
  std::optional<std::vector<Gene>> next;
  for (std::size_t first = 0; first < ids.size();) {
    const std::vector<Gene> genes = next ? std::move(*next) : read_batch(ids, first);
    const std::size_t end = first + genes.size();
    next.reset();
    std::vector<std::unique_ptr<StoredGene>> built(genes.size());
    runtime::parallel_for(Index(genes.size()), [&](Index k) {
      built[k] = std::make_unique<StoredGene>(build(genes[k]));
      // Only the caller may read, so it does while the others build.
      if (std::this_thread::get_id() == caller && !next) next = read_batch(ids, end);
    });
    for (std::unique_ptr<StoredGene>& gene : built) {
      held_bytes_ += bytes_of(*gene);
      stored_[ids[first]] = std::move(gene);
      held_.push_back(ids[first++]);
    }
  }
}

void GeneStore::load(std::vector<GeneId> wanted) {
  std::sort(wanted.begin(), wanted.end());
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  std::vector<GeneId> missing;
  for (const GeneId gene : wanted) {
    if (!stored_[gene]) missing.push_back(gene);
  }
  if (missing.empty()) return;
  make_room(wanted, static_cast<Index>(missing.size()));
  build(missing);
}

void GeneStore::for_each(const std::vector<Tuple>& tuples, const std::function<void(Index)>& work) {
  const auto count = static_cast<Index>(tuples.size());
  for (Index first = 0, end = 0; first < count; first = end) {
    std::set<GeneId> genes;
    for (; end < count && Index(genes.size()) + tuples[end].size() <= capacity(); ++end) {
      genes.insert(tuples[end].begin(), tuples[end].end());
    }
    load({genes.begin(), genes.end()});
    runtime::parallel_for(end - first, [&](Index k) { work(first + k); });
  }
}

}  // namespace omicsieve::scanning

namespace omicsieve {

ScanLayer layer_of_columns(MatrixView features, std::vector<std::vector<Index>> genes,
                           const Kernel& kernel) {
  runtime::require_finite(features, "features");
  runtime::require(kernel.kind != KernelKind::precomputed,
                   "a layer of columns cannot take a precomputed kernel");
  const auto weights = static_cast<Index>(kernel.feature_weights.size());
  runtime::require(weights == 0 || weights == features.cols, "there are ", features.cols,
                   " features and ", weights, " feature weights");
  if (genes.empty()) {
    for (Index column = 0; column < features.cols; ++column) genes.push_back({column});
  }
  for (const std::vector<Index>& columns : genes) {
    for (const Index column : columns) {
      runtime::require(column >= 0 && column < features.cols, "a gene lists column ", column,
                       ", and there are ", features.cols);
    }
  }
  const auto count = static_cast<Index>(genes.size());
  return {count, [features, kernel, genes = std::move(genes)](Index index) {
            const std::vector<Index>& columns = genes.at(index);
            Gene gene{Matrix(features.rows, static_cast<Index>(columns.size())),
                      {kernel.kind, kernel.width, kernel.degree, kernel.offset, {}}};
            for (Index j = 0; j < gene.features.cols; ++j) {
              for (Index i = 0; i < features.rows; ++i) {
                gene.features(i, j) = features(i, columns[j]);
              }
              if (kernel.feature_weights.empty()) continue;
              gene.kernel.feature_weights.push_back(kernel.feature_weights[columns[j]]);
            }
            return gene;
          }};
}

}  // namespace omicsieve
