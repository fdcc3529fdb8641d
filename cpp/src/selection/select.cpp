// The default selection, from end to end. See docs/methods/selection.md.
#include <algorithm>

#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "selection/bends.hpp"
#include "selection/filter.hpp"
#include "selection/genes.hpp"
#include "selection/vote.hpp"
#include "study/lead_genes.hpp"

namespace omicsieve {
namespace selection {
namespace {

using linalg::Dense;

/// The columns of the knockoff model: the genes that can be tested, and then the bends of some.
struct Columns {
  std::vector<Index> tested, bent;

  Index count() const { return tested.size() + bent.size(); }
  Index gene(Index column) const {
    const Index genes = tested.size();
    return column < genes ? tested[column] : bent[column - genes];
  }
};

void check_options(const SelectOptions& options, Index genes) {
  check_fdr(options.fdr);
  runtime::require(options.draws >= 0, "draws must not be negative, but is ", options.draws);
  if (!options.network.empty()) runtime::require_sparse(options.network, genes, "the network");
  const KnockoffOptions& model = options.model;
  runtime::require(model.groups.empty() || model.groups.size == genes, "groups has ",
                   model.groups.size, " labels, but there are ", genes, " genes");
  if (model.covariance != Covariance::given) return;
  runtime::require(model.given.rows == genes && model.given.cols == genes, "the covariance is ",
                   model.given.rows, " x ", model.given.cols, ", but there are ", genes, " genes");
}

knockoffs::Model model_genes(MatrixView x, const study::Model& null, const Columns& columns,
                             KnockoffOptions options) {
  const Index count = columns.count(), tested = columns.tested.size();
  std::vector<std::int64_t> groups(count);
  for (Index at = 0; at < count; ++at) {
    groups[at] = options.groups.empty() ? columns.gene(at) : options.groups[columns.gene(at)];
  }
  options.groups = groups;
  Dense given, values;
  if (options.covariance == Covariance::given && tested < x.cols) {
    given = linalg::to_dense(options.given)(columns.tested, columns.tested);
    options.given = MatrixView::column_major(given.data(), tested, tested);
  }
  if (tested < x.cols || count > tested || !units_are_samples(null)) {
    values.resize(null.units(), count);
    runtime::parallel_tiles(count, 64, [&](Index first, Index width) {
      Dense tile(x.rows, width);
      for (Index j = 0; j < width; ++j) {
        tile.col(j) = linalg::to_dense(knockoffs::columns_of(x, columns.gene(first + j), 1));
        if (first + j >= tested) tile.col(j) = bend_of(tile.col(j));
      }
      values.middleCols(first, width) = on_units(null, tile);
    });
    x = MatrixView::column_major(values.data(), values.rows(), count);
  }
  return {x, unit_basis(null), options};
}

void record_model(const knockoffs::Model& model, const Columns& columns, Index knockoffs,
                  Selection& result) {
  const Index genes = result.status.size();
  const linalg::Vector separation = model.separation(knockoffs), diagnostic = model.diagnostic();
  const KnockoffSummary summary = model.summary();
  result.knockoffs = summary;
  result.knockoffs.groups.assign(genes, -1);
  result.knockoffs.twins.assign(genes, -1);
  result.separation.resize(genes);
  result.diagnostic.resize(genes);
  for (std::size_t at = 0; at < columns.tested.size(); ++at) {
    const Index gene = columns.tested[at], twin = summary.twins[at];
    result.separation[gene] = separation[at];
    result.diagnostic[gene] = diagnostic[at];
    result.knockoffs.groups[gene] = summary.groups[at];
    result.knockoffs.twins[gene] = twin < 0 ? -1 : columns.gene(twin);
  }
  result.bent.assign(columns.bent.begin(), columns.bent.end());
}

void record_vote(const Vote& vote, const Columns& columns, const SelectOptions& options,
                 Selection& result) {
  const Index genes = result.status.size(), groups = vote.q_values.size();
  const Index count = vote.draws.size();
  linalg::Vector statistics = linalg::Vector::Zero(groups);
  linalg::Vector effects = linalg::Vector::Zero(columns.count());
  result.draw_statistics = Matrix(groups, options.keep_draws ? count : 0);
  for (Index at = 0; at < count; ++at) {
    const Draw& draw = vote.draws[at];
    const double threshold =
        knockoff_threshold({draw.statistics.data(), groups}, options.fdr, draw.knockoffs);
    result.draw_knockoffs.push_back(draw.knockoffs);
    result.draw_selected.push_back((draw.statistics.array() >= threshold).count());
    result.draw_trust.push_back(draw.trust);
    statistics += draw.statistics / count;
    effects += draw.effects / count;
    if (options.keep_draws) {
      std::copy_n(draw.statistics.data(), groups, &result.draw_statistics(0, at));
    }
  }
  result.q_values.assign(genes, 1);
  for (auto* values : {&result.frequencies, &result.statistics, &result.effects}) {
    values->resize(genes);
  }
  for (std::size_t at = 0; at < columns.tested.size(); ++at) {
    const Index gene = columns.tested[at], group = result.knockoffs.groups[gene];
    result.q_values[gene] = vote.q_values[group];
    result.frequencies[gene] = vote.frequencies[group];
    result.statistics[gene] = statistics[group];
    result.effects[gene] = effects[at];
  }
  result.selected = result.at(options.fdr);
}

}  // namespace
}  // namespace selection

Selection select(MatrixView x, const Study& study, const SelectOptions& options,
                 const Control& control) {
  using namespace selection;
  const runtime::CallScope scope(control);
  check_options(options, x.cols);
  const bool as_published = options.cross_validation.has_value();
  const study::Model null = fit_outcome(study, as_published);

  Selection result;
  result.model = null.summary;
  MarginalAssociation genes = examine_genes(null, x, study.outcome.y);
  result.status = std::move(genes.status);
  result.correlations = std::move(genes.correlations);
  Columns columns;
  for (Index gene = 0; gene < x.cols; ++gene) {
    if (result.status[gene] == GeneStatus::tested) columns.tested.push_back(gene);
  }
  runtime::require(!columns.tested.empty(),
                   "no gene of X is left to test: each is constant, varies in one sample, or is "
                   "explained by the covariates");
  result.markers = study::find_lead_genes(fit_normal_scores(study), x);
  if (!as_published && options.model.covariance != Covariance::given) {
    columns.bent = find_bends(null, x, columns.tested, result.markers.markers);
  }

  const knockoffs::Model model = model_genes(x, null, columns, options.model);
  SparseMatrix laplacian;
  if (!options.network.empty()) {
    const SparseMatrix network = among(options.network, columns.tested, columns.bent.size());
    if (!network.columns.empty()) laplacian = normalized_laplacian(network);
  }
  const Problem problem{model, null, laplacian, options.cross_validation, options.folds};
  Drawer drawer(problem, options.seed);
  const Vote outcome = vote(drawer, options);

  record_model(model, columns, options.knockoffs.empty() ? 1 : options.knockoffs.front(), result);
  record_vote(outcome, columns, options, result);
  return result;
}

}  // namespace omicsieve
