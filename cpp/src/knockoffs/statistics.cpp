// The statistic for knockoffs that come from elsewhere.
#include <algorithm>
#include <numeric>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "knockoffs/filter.hpp"
#include "knockoffs/importance.hpp"
#include "knockoffs/model.hpp"
#include "knockoffs/outcome.hpp"

namespace omicsieve {

std::vector<double> knockoff_statistics(MatrixView x, MatrixView knockoffs, const Outcome& outcome,
                                        SparseView laplacian, const Control& control) {
  using namespace knockoffs;
  const core::CallScope scope(control);
  core::require(
      !x.empty() && !knockoffs.empty() && knockoffs.rows == x.rows && knockoffs.cols % x.cols == 0,
      "x is ", x.rows, " x ", x.cols, ", but the knockoffs are ", knockoffs.rows, " x ",
      knockoffs.cols);
  core::require_finite(x, "x");
  core::require_finite(knockoffs, "the knockoffs");
  const Index genes = x.cols, copies = 1 + knockoffs.cols / genes, rows = x.rows - 1;
  const core::Dense basis = covariate_basis({}, x.rows);
  const Rotation centring(basis);
  core::Vector residual = outcome_residual(outcome, basis);
  centring.apply(residual);

  // Copies go in the order of their values, so that a swap changes no bit of the fit.
  core::DenseF columns(rows, genes * copies);
  std::vector<Index> real(genes), order(copies);
  std::vector<bool> copied(genes);
  core::Dense own(x.rows, copies);
  const auto precedes = [&](Index a, Index b) {
    return std::lexicographical_compare(own.col(a).begin(), own.col(a).end(), own.col(b).begin(),
                                        own.col(b).end());
  };
  for (Index gene = 0; gene < genes; ++gene) {
    core::checkpoint();
    own.col(0) = core::to_dense(columns_of(x, gene, 1));
    for (Index copy = 1; copy < copies; ++copy) {
      own.col(copy) = core::to_dense(columns_of(knockoffs, (copy - 1) * genes + gene, 1));
      copied[gene] = copied[gene] || own.col(copy) == own.col(0);
    }
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), precedes);
    real[gene] = std::find(order.begin(), order.end(), 0) - order.begin();
    core::Dense sorted = own(Eigen::indexing::all, order);
    centring.apply(sorted);
    for (Index copy = 0; copy < copies; ++copy) {
      columns.col(gene * copies + copy) =
          (sorted.col(copy).tail(rows) * inverse_length(sorted.col(copy), 1)).cast<float>();
    }
  }

  const AdaptiveFit fit = fit_adaptively({columns.data(), rows, rows, genes, copies}, 0,
                                         residual.tail(rows), {laplacian, genes});
  Labels singles(genes);
  std::iota(singles.begin(), singles.end(), 0);
  std::vector<double> statistics =
      core::to_values(group_statistics(fit.importance.sizes, singles, real));
  for (Index gene = 0; gene < genes; ++gene) {
    if (copied[gene]) statistics[gene] = 0;
  }
  return statistics;
}

}  // namespace omicsieve
