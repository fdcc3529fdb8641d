#include <algorithm>
#include <utility>

#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "scan/scan.hpp"

namespace omicsieve {

using runtime::require;

struct Scanner::State : scanning::Scan {
  using Scan::Scan;
};

Scanner::Scanner(const Study& study, std::vector<ScanLayer> layers, const ScanOptions& options,
                 const Control& control) {
  const runtime::CallScope scope(control);
  state_ = std::make_unique<State>(study, std::move(layers), options);
}

Scanner::~Scanner() = default;

ScanCost Scanner::cost(const Control& control) const {
  Control alone = control;
  alone.threads = 1;
  const runtime::CallScope scope(alone);
  return measure_cost(*state_);
}

Index Scanner::gene_tile_size() const { return state_->store().capacity(); }

Index Scanner::gene_tiles() const {
  return (state_->source.genes() + gene_tile_size() - 1) / gene_tile_size();
}

std::vector<GeneSummary> Scanner::describe(Index gene_tile, const Control& control) {
  const runtime::CallScope scope(control);
  require(gene_tile >= 0 && gene_tile < gene_tiles(), "there is no gene tile ", gene_tile);
  const Index first = gene_tile * gene_tile_size();
  return describe_genes(*state_, first, std::min(gene_tile_size(), state_->source.genes() - first));
}

Index Scanner::plan(std::vector<GeneSummary> genes) {
  State& scan = *state_;
  require(scan.genes.empty(), "the scan is already planned");
  require(static_cast<Index>(genes.size()) == scan.source.genes(), "the layers have ",
          scan.source.genes(), " genes, and ", genes.size(), " are described");
  scan.genes = std::move(genes);
  scan.layout = std::move(scan.layouts(scan.design.order, scan.design.search).front());
  const auto is_testable = [&](Index gene) { return scan.is_testable(gene); };
  for (const scanning::Tuple& tuple : scan.listed) {
    if (!std::all_of(tuple.begin(), tuple.end(), is_testable)) {
      scan.leaders.offer({scanning::kMissing, tuple});
    }
  }
  return scan.layout.tiles();
}

const ScanBackground& Scanner::background(const Control& control) {
  const runtime::CallScope scope(control);
  require(!state_->genes.empty(), "the scan is not planned yet");
  if (!state_->background) use_background(find_background(*state_));
  return *state_->background;
}

void Scanner::use_background(ScanBackground background, const Control& control) {
  const runtime::CallScope scope(control);
  State& scan = *state_;
  const Matrix& columns = background.columns;
  require(!scan.genes.empty(), "the scan is not planned yet");
  if (columns.cols > 0) {
    require(columns.rows == scan.source.samples() &&
                Index(columns.values.size()) == columns.rows * columns.cols,
            "this background is not from this scan");
    runtime::require_finite(columns, "the background");
  }
  scan.adjusted = adjusted_tester(scan, linalg::to_dense(columns));
  scan.background = std::move(background);
}

std::int64_t Scanner::tile_size(Index tile) const { return state_->layout.tile(tile).size(); }

std::int64_t Scanner::size() const { return state_->layout.size(); }

std::uint64_t Scanner::tile_signature(Index tile) const {
  return state_->layout.tile(tile).signature();
}

ScanBar Scanner::bar() const {
  ScanBar bar{{}, state_->permuted};
  if (state_->leaders.capacity() == 0 || state_->design.search == scanning::Search::shortlisted) {
    return bar;
  }
  for (const auto& hit : state_->leaders.hits.unordered()) bar.best_log_p.push_back(hit.log_p);
  return bar;
}

ScanHits Scanner::run(Index index, const ScanBar& bar, const Control& control) {
  const runtime::CallScope scope(control);
  State& scan = *state_;
  const scanning::Tile tile = scan.layout.tile(index);
  background();
  if (control.progress) runtime::expect_work(tile.size());
  std::vector<double> permuted = bar.permuted_log_p;
  permuted.resize(scan.options.permutations, 0);
  scanning::Leaders found = no_leaders(scan.design, bar.best_log_p);
  search_tile(scan, tile, found, permuted);
  return scan.to_public(found, std::move(permuted));
}

void Scanner::add(const ScanHits& hits) {
  State& scan = *state_;
  const std::vector<scanning::Tuple> best = scan.from_public(hits.best.tuples);
  require(
      best.size() == hits.best.log_p.size() && hits.permuted_log_p.size() == scan.permuted.size(),
      "these hits are not from a tile of this scan");
  for (std::size_t k = 0; k < best.size(); ++k) scan.leaders.offer({hits.best.log_p[k], best[k]});
  for (const auto& tuple : scan.from_public(hits.untestable)) scan.leaders.untestable.add(tuple);
  scan.leaders.untestable_count += hits.untestable_count;
  for (std::size_t k = 0; k < scan.permuted.size(); ++k) {
    scan.permuted[k] = std::min(scan.permuted[k], hits.permuted_log_p[k]);
  }
}

ScanResult Scanner::finish(const Control& control) {
  const runtime::CallScope scope(control);
  background();
  return conclude(*state_);
}

ScanResult scan(const Study& study, std::vector<ScanLayer> layers, const ScanOptions& options,
                const Control& control) {
  const runtime::CallScope scope(control);
  Scanner scanner(study, std::move(layers), options);
  std::vector<GeneSummary> genes;
  for (Index tile = 0; tile < scanner.gene_tiles(); ++tile) {
    for (GeneSummary& gene : scanner.describe(tile)) genes.push_back(std::move(gene));
  }
  const Index tiles = scanner.plan(std::move(genes));
  runtime::expect_work(scanner.size());
  for (Index tile = 0; tile < tiles; ++tile) scanner.add(scanner.run(tile, scanner.bar()));
  return scanner.finish();
}

}  // namespace omicsieve
