// Kernel tests of every gene, pair or triplet of one to three omics layers.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "omicsieve/export.hpp"
#include "omicsieve/kernels.hpp"
#include "omicsieve/runtime.hpp"
#include "omicsieve/views.hpp"

namespace omicsieve {

struct Gene {
  Matrix features;  ///< Samples by features, all finite.
  Kernel kernel;
};

struct ScanLayer {
  Index genes = 0;
  /// Called on the calling thread alone, and again for a gene whose kernel was not kept.
  std::function<Gene(Index gene)> read;
};

/// A layer whose genes are lists of columns of `features`, which must outlive it. Without `genes`
/// each column is a gene.
OMICSIEVE_API ScanLayer layer_of_columns(MatrixView features,
                                         std::vector<std::vector<Index>> genes = {},
                                         const Kernel& kernel = {});

enum class ScanTest {
  overall,    ///< Any effect of the genes, alone or together.
  composite,  ///< The product of all the genes, given every other component.
};

/// A tuple is a gene's number in each layer. Lists of tuples hold them one after another.
using Tuples = std::vector<std::int64_t>;

struct ScanOptions {
  ScanTest test = ScanTest::overall;
  Method method = Method::robust;
  double max_p = 1e-3;
  /// Keep at most this many hits, the best. 0 keeps all.
  Index top = 10'000;
  /// Test these alone. Empty means every combination.
  Tuples tuples;
  /// Of the residuals, for family-wise p-values of the overall test.
  Index permutations = 0;
  /// The number of tests, drawn at random, whose p-values are reported whatever they are.
  Index sample = 500;
  /// The number of leading hits that get all their variance components.
  Index details = 20;
  std::uint64_t seed = 0;
};

/// Logarithms are natural ones, and NaN stands for a test that cannot be made.
struct TupleTests {
  Tuples tuples;
  std::vector<double> log_p;
};

struct GeneSummary {
  std::string untestable;  ///< The reason, or empty.
  KernelKind kernel = KernelKind::automatic;
  Index features = 0;
  double marginal_log_p = 0;
  std::vector<std::int64_t> downweighted;  ///< Samples.
};

struct ScanHits {
  TupleTests best;  ///< By rising p.
  /// The tuples with no p-value: their number, and the first ones (all, without `top`).
  std::int64_t untestable_count = 0;
  Tuples untestable;
  /// For each permutation, the least log p of any test.
  std::vector<double> permuted_log_p;
};

struct HitDetails {
  std::vector<double> overall_log_p;
  std::vector<double> composite_log_p;
  /// A row for each hit: the noise, then the components 1, 2, 3, 12, 13, 23, 123.
  Matrix variances;
  Matrix shares;
};

struct ScanResult {
  /// The tests made. Tuples that are untestable, or hold a gene that is, do not count.
  std::int64_t tests = 0;
  ScanHits hits;
  /// Whether `top` cut off further hits.
  bool truncated = false;
  HitDetails details;
  TupleTests sample;
  std::vector<GeneSummary> genes;       ///< Layer after layer.
  std::vector<double> outcome_weights;  ///< For each sample; 0 if the overall test drops it.
};

/// A whole scan. The intercept is added to `covariates`.
OMICSIEVE_API ScanResult scan(VectorView y, std::vector<ScanLayer> layers,
                              MatrixView covariates = {}, const ScanOptions& options = {},
                              const Control& control = {});

/// Rough figures.
struct ScanCost {
  double tests = 0;
  double core_seconds = 0;         ///< If the scan finds little.
  double strong_core_seconds = 0;  ///< If it finds `top` hits; the same without `top`.
  double bytes = 0;
};

/// What a tile has to beat, from the tiles so far. It saves work and changes no result.
struct ScanBar {
  std::vector<double> best_log_p;
  std::vector<double> permuted_log_p;
};

/// A scan in steps, for storing its parts or spreading them over machines: describe() every gene
/// tile and plan() with them all, then run() and add() every tile, in any order, and finish().
/// Scanners with the same arguments have the same tiles. Use each from one thread at a time.
class OMICSIEVE_API Scanner {
 public:
  /// Quick. It refuses a scan that cannot fit in memory.
  Scanner(VectorView y, std::vector<ScanLayer> layers, MatrixView covariates = {},
          const ScanOptions& options = {});
  ~Scanner();

  ScanCost cost() const;

  /// Genes are counted through the layers, and each tile but the last has gene_tile_size().
  Index gene_tiles() const;
  Index gene_tile_size() const;
  std::vector<GeneSummary> describe(Index gene_tile, const Control& control = {});
  /// Takes the summaries of all gene tiles in order, and returns the number of tiles.
  Index plan(std::vector<GeneSummary> genes);

  /// The number of tuples in a tile, and in all of them.
  std::int64_t tile_size(Index tile) const;
  std::int64_t size() const;

  ScanBar bar() const;
  ScanHits run(Index tile, const ScanBar& bar = {}, const Control& control = {});
  void add(const ScanHits& hits);
  ScanResult finish(const Control& control = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace omicsieve
