// The public functions for single draws.
#include <algorithm>
#include <numeric>

#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "selection/drawer.hpp"
#include "selection/filter.hpp"
#include "selection/genes.hpp"

namespace omicsieve {
namespace selection {
namespace {

class GivenCopies final : public Copies {
 public:
  GivenCopies(linalg::DenseF columns, Index count) : columns_(std::move(columns)), count_(count) {}

  Index count() const override { return count_; }
  void products(const linalg::VectorF& direction, linalg::DenseF& result) override {
    result.resize(count_, columns_.cols() / count_);
    linalg::VectorF::Map(result.data(), result.size()).noalias() = columns_.transpose() * direction;
  }
  linalg::DenseF columns(Index gene) override { return columns_.middleCols(gene * count_, count_); }
  Eigen::Map<linalg::DenseF> all(const Prepare& prepare) override {
    prepare(columns_);
    return {columns_.data(), columns_.rows(), columns_.cols()};
  }

 private:
  linalg::DenseF columns_;
  Index count_;
};

}  // namespace
}  // namespace selection

Draws knockoff_draws(const KnockoffModel& knockoff_model, const Outcome& outcome,
                     const DrawOptions& options, const Control& control) {
  using namespace selection;
  const runtime::CallScope scope(control);
  check_fdr(options.fdr);
  const knockoffs::Model& model = knockoff_model.internals();
  const Index samples = model.samples(), genes = model.genes();
  runtime::require(outcome.y.size == samples, "y has ", outcome.y.size, " values, but there are ",
                   samples, " samples");
  const auto covariates =
      MatrixView::column_major(model.basis.data() + samples, samples, model.basis.cols() - 1);
  const study::Model null =
      fit_outcome({outcome, covariates, {}, {}}, options.cross_validation.has_value());
  const Problem problem{model, null, options.laplacian, options.cross_validation, options.folds};
  const std::vector<Draw> draws =
      Drawer(problem, options.seed, options.first_stream).draw(options.knockoffs);

  const Index count = draws.size();
  Draws result{Matrix(genes, count), Matrix(genes, count), {}, {}};
  for (Index at = 0; at < count; ++at) {
    const Draw& draw = draws[at];
    result.thresholds.push_back(knockoff_threshold({draw.statistics.data(), draw.statistics.size()},
                                                   options.fdr, draw.knockoffs));
    result.trust.push_back(draw.trust);
    for (Index gene = 0; gene < genes; ++gene) {
      result.statistics(gene, at) = draw.statistics[model.groups[gene]];
      result.effects(gene, at) = draw.effects[gene];
    }
  }
  return result;
}

std::vector<double> knockoff_statistics(MatrixView x, MatrixView knockoffs, const Outcome& outcome,
                                        SparseView laplacian, const Control& control) {
  using namespace selection;
  using linalg::Dense;
  const runtime::CallScope scope(control);
  runtime::require(
      !x.empty() && !knockoffs.empty() && knockoffs.rows == x.rows && knockoffs.cols % x.cols == 0,
      "x is ", x.rows, " x ", x.cols, ", but the knockoffs are ", knockoffs.rows, " x ",
      knockoffs.cols);
  runtime::require_finite(x, "x");
  runtime::require_finite(knockoffs, "the knockoffs");
  runtime::require(outcome.y.size == x.rows, "y has ", outcome.y.size, " values, but there are ",
                   x.rows, " samples");
  const Index genes = x.cols, count = 1 + knockoffs.cols / genes;

  // Copies go in the order of their values, so that a swap changes no bit of the fit.
  Dense sorted(x.rows, genes * count), own(x.rows, count);
  std::vector<Index> real(genes), order(count);
  std::vector<bool> copied(genes);
  const auto precedes = [&](Index a, Index b) {
    return std::lexicographical_compare(own.col(a).begin(), own.col(a).end(), own.col(b).begin(),
                                        own.col(b).end());
  };
  for (Index gene = 0; gene < genes; ++gene) {
    runtime::checkpoint();
    own.col(0) = linalg::to_dense(knockoffs::columns_of(x, gene, 1));
    for (Index copy = 1; copy < count; ++copy) {
      own.col(copy) =
          linalg::to_dense(knockoffs::columns_of(knockoffs, (copy - 1) * genes + gene, 1));
      copied[gene] = copied[gene] || own.col(copy) == own.col(0);
    }
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), precedes);
    real[gene] = std::find(order.begin(), order.end(), 0) - order.begin();
    sorted.middleCols(gene * count, count) = own(Eigen::indexing::all, order);
  }

  // The first copies stand for the genes, as they do not depend on which are real.
  const knockoffs::Model model({sorted.data(), x.rows, genes, 1, count * x.rows},
                               knockoffs::covariate_basis({}, x.rows), {});
  linalg::DenseF columns(model.coordinates.rows(), sorted.cols());
  runtime::parallel_columns(x.rows, sorted.cols(), [&](Index at) {
    const linalg::Vector column = model.to_coordinates(sorted.col(at));
    const double length = column.stableNorm();
    const bool varies = length > knockoffs::kNegligible * sorted.col(at).stableNorm();
    columns.col(at) = (column * (varies ? 1 / length : 0)).cast<float>();
  });
  GivenCopies copies(std::move(columns), count);
  const study::Model null = fit_outcome({outcome, {}, {}, {}}, false);
  const Problem problem(model, null, laplacian);
  std::vector<double> statistics = linalg::to_values(
      judge(*make_statistic(problem, count - 1), copies, model.groups, real, {0, 0}).statistics);
  for (Index gene = 0; gene < genes; ++gene) {
    if (copied[gene]) statistics[gene] = 0;
  }
  return statistics;
}

}  // namespace omicsieve
