// A scan in progress, and the steps that Scanner takes it through.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "scan/design.hpp"
#include "scan/overall/bounded_search.hpp"

namespace omicsieve::scanning {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// What the genes have in common, whatever the outcome.
struct BroadStructure {
  /// For each layer, its principal components that stand above those of independent genes.
  std::vector<linalg::Dense> components;
  /// The factor of the random effect that stands for causes which the background lacks. It is empty
  /// if no layer's leading component stands out.
  linalg::Dense unknown_causes;
  /// For each layer with components, the logarithm of how far each unit lies off them.
  linalg::Dense distances;
};

struct Scan {
  Scan(const Study& study, std::vector<ScanLayer> layers, const ScanOptions& chosen);

  /// The genes in the form that the scan's own test takes.
  GeneStore& store() { return design.form == GeneForm::factors ? factors : kernels; }
  /// The scan's own null model.
  const Tester& tester() const { return adjusted && options.background ? *adjusted : plain; }
  /// The second model of the product screen, where the tests are not adjusted for the background.
  const study::Model* cleared() const {
    return adjusted && !options.background ? &adjusted->model() : nullptr;
  }
  double test(const Tuple& tuple, double log_cut = 0) {
    return test_tuple(tester(), options.test, store(), tuple, log_cut);
  }
  bool is_testable(GeneId gene) const { return genes[gene].untestable.empty(); }
  /// By Bonferroni's rule, and by itself.
  bool has_significant_gene() const;
  /// Of one layer, or with -1 of all, in the order of their places.
  std::vector<GeneId> testable_genes(int layer = -1) const;
  /// The testable parts of the scan's tuples that have this many genes, cut for a kind of search.
  std::vector<Layout> layouts(int size, Search search);

  std::vector<Tuple> from_public(const Tuples& flat) const;
  void append(const Tuple& tuple, Tuples& flat) const;
  TupleTests to_public(const std::vector<Hit>& hits) const;
  ScanHits to_public(const Leaders& found, std::vector<double> least_permuted) const;

  const ScanOptions options;
  const GeneSource source;
  const Design design;
  const std::vector<Tuple> listed;
  const Tester plain;  ///< With the covariates alone.
  GeneStore kernels, factors;
  DirectionStore directions;
  std::optional<BoundedSearch> bounded;

  std::vector<GeneSummary> genes;
  Layout layout;
  /// Found when it is first needed.
  std::optional<BroadStructure> structure;
  /// Found even if the tests are not to be adjusted for it, where it helps their screen.
  std::optional<ScanBackground> background;
  std::optional<Tester> adjusted;
  /// The hits, or the shortlist.
  Leaders leaders;
  std::vector<double> permuted;
};

/// Nothing found yet. `rivals` are as Leaders takes them.
Leaders no_leaders(const Design& design, const std::vector<double>& rivals = {});

// A file each, in the order of the steps.
double expected_bytes(const ScanOptions& options, const GeneSource& source, const Design& design);
ScanCost measure_cost(Scan& scan);
std::vector<GeneSummary> describe_genes(Scan& scan, GeneId first, Index count);
const BroadStructure& broad_structure(Scan& scan);
ScanBackground find_background(Scan& scan);
/// The model of a composite scan with these columns in its background, if it has any background.
std::optional<Tester> adjusted_tester(Scan& scan, const linalg::Dense& columns);
/// It lowers `permuted`, the least log p of each drawn outcome.
void search_tile(Scan& scan, const Tile& tile, Leaders& found, std::vector<double>& permuted);
ScanResult conclude(Scan& scan);
/// Among the hits, which are by rising p.
Findings find_signals(Scan& scan, const std::vector<Hit>& hits, double tests);
HitDetails detail_hits(Scan& scan, const std::vector<Hit>& hits);
std::vector<std::int64_t> group_hits(Scan& scan, const std::vector<Hit>& hits);
Interactions explain_hits(Scan& scan, const std::vector<Hit>& hits,
                          const std::vector<std::int64_t>& groups);

}  // namespace omicsieve::scanning
