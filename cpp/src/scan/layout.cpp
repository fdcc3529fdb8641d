#include "scan/layout.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/checks.hpp"

namespace omicsieve::scanning {

namespace {

// Little is lost with a tile this long, and storing it costs next to nothing.
constexpr double tile_seconds = 4;

// How much slower than with AVX-512 this build multiplies matrices.
constexpr double slowdown = 64.0 / std::max(EIGEN_MAX_ALIGN_BYTES, 16);

double squared(Index value) { return static_cast<double>(value) * static_cast<double>(value); }

}  // namespace

Index Workload::resident_genes() const {
  // A kernel takes 8 bytes an entry, and its triangles in the first tier up to 4 more.
  const double fitting = memory_budget / (12 * layers * squared(samples));
  return static_cast<Index>(std::clamp(fitting, 2.0, 160.0));
}

double Workload::test_seconds() const {
  const double overall = 4e-5 + squared(samples) * (5e-9 + 1.4e-11 * double(samples));
  return test == ScanTest::overall ? overall : 6 * overall;
}

double Workload::tuple_seconds() const {
  const auto outcomes = static_cast<double>(1 + permutations);
  if (is_screened) return outcomes * 5e-12 * squared(samples);
  return test_seconds() + (outcomes - 1) * (1e-6 + 1e-10 * squared(samples));
}

ScanCost Workload::cost(double genes, double tuples, const ScanOptions& options) const {
  double hits = options.max_p * tuples, leaders = hits;
  if (const auto top = static_cast<double>(options.top); top > 0 && hits > top) {
    // A running best-of-`top` is entered this often by hits that come in random order.
    leaders = top * (1 + std::log(hits / top));
    hits = top;
  }
  constexpr double tested_for_a_hit = 4, tests_for_a_gene = 3, bytes_for_a_hit = 250;
  const double tested = (is_screened ? std::min(tuples, tested_for_a_hit * leaders) : 0) +
                        std::min(tuples, double(options.sample));
  const Workload marginal{samples, layers, ScanTest::overall, 0, false};
  const double seconds = tuples * tuple_seconds() + tested * test_seconds() +
                         genes * tests_for_a_gene * marginal.test_seconds();

  const double resident = std::min(genes, double(layers * resident_genes()));
  // Kernels of many samples may be held as narrow factors, but never in the first tier.
  const bool may_be_narrow = !is_screened && kernels::useful_rank(samples) > 0;
  const double working = may_be_narrow ? memory_budget : (12 * resident + 48) * squared(samples);
  const double cached = std::min(memory_budget, 12 * genes * squared(samples));
  return {tuples, slowdown * seconds,
          std::max(working, cached) + genes * 40 * double(samples) + hits * bytes_for_a_hit};
}

Index Tile::size() const {
  Index size = blocks.empty() ? static_cast<Index>(list.size()) : 1;
  for (const std::vector<GeneId>& block : blocks) size *= static_cast<Index>(block.size());
  return size;
}

Tuple Tile::operator[](Index position) const {
  if (blocks.empty()) return list[position];
  Tuple tuple{};
  for (std::size_t layer = blocks.size(); layer-- > 0;) {
    const auto count = static_cast<Index>(blocks[layer].size());
    tuple[layer] = blocks[layer][position % count];
    position /= count;
  }
  return tuple;
}

Layout Layout::grid(std::vector<std::vector<GeneId>> genes, const Workload& workload) {
  // Below this edge the first tier no longer runs at its full rate.
  const double least = workload.is_screened ? 64 : 2;
  const double by_time = std::pow(tile_seconds / workload.tuple_seconds(), 1.0 / workload.layers);
  const auto edge = static_cast<Index>(
      std::min(std::max(by_time, least), static_cast<double>(workload.resident_genes())));
  Layout layout;
  for (const std::vector<GeneId>& layer : genes) {
    layout.block_counts_.push_back((static_cast<Index>(layer.size()) + edge - 1) / edge);
  }
  layout.whole_.blocks = std::move(genes);
  return layout;
}

Layout Layout::list(std::vector<Tuple> tuples, const Workload& workload) {
  const auto most_genes = static_cast<std::size_t>(workload.layers * workload.resident_genes());
  const double most_tuples = std::max(8.0, tile_seconds / workload.tuple_seconds());
  Layout layout;
  std::set<GeneId> genes;
  const auto count = static_cast<Index>(tuples.size());
  for (Index end = 1; end <= count; ++end) {
    genes.insert(tuples[end - 1].begin(), tuples[end - 1].begin() + workload.layers);
    if (end == count || genes.size() >= most_genes ||
        double(end - layout.starts_.back()) >= most_tuples) {
      layout.starts_.push_back(end);
      genes.clear();
    }
  }
  layout.whole_.list = std::move(tuples);
  return layout;
}

Index Layout::tiles() const {
  Index tiles = block_counts_.empty() ? static_cast<Index>(starts_.size()) - 1 : 1;
  for (const Index count : block_counts_) tiles *= count;
  return tiles;
}

Tile Layout::tile(Index index) const {
  core::require(index >= 0 && index < tiles(), "there is no tile ", index, " among the ", tiles(),
                " that are planned");
  Tile tile;
  if (block_counts_.empty()) {
    tile.list.assign(whole_.list.begin() + starts_[index],
                     whole_.list.begin() + starts_[index + 1]);
  }
  tile.blocks.resize(block_counts_.size());
  for (std::size_t layer = block_counts_.size(); layer-- > 0;) {
    const std::vector<GeneId>& genes = whole_.blocks[layer];
    const Index count = block_counts_[layer], block = index % count;
    // Blocks are nearly equal, and in whole SIMD registers where they are large.
    const auto size = static_cast<Index>(genes.size());
    const Index unit = size / count >= 64 ? 16 : 1, units = (size + unit - 1) / unit;
    const auto start = [&](Index at) { return std::min(size, units * at / count * unit); };
    tile.blocks[layer].assign(genes.begin() + start(block), genes.begin() + start(block + 1));
    index /= count;
  }
  return tile;
}

}  // namespace omicsieve::scanning
