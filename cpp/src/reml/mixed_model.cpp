#include "reml/mixed_model.hpp"

#include "distributions/low_rank.hpp"
#include "linalg/dense.hpp"
#include "runtime/checks.hpp"

namespace omicsieve::mixed {

using linalg::Dense;
using linalg::Op;
using linalg::Side;

Dense MixedModel::times_basis(Index column) const {
  for (auto k = static_cast<Index>(times_basis_.size()); k <= column; ++k) {
    times_basis_.push_back(times(basis_.col(k)));
  }
  Dense products = times_basis_.data()[column];
  products.col(0) = noise_.cwiseProduct(basis_.col(column));
  return products;
}

linalg::Tridiagonal whitened_form(Dense covariance, Dense contrast, Dense basis) {
  // With V = LL' and y = Lz, the statistic is that of L⁻¹EL⁻ᵀ on the complement of L⁻¹X.
  runtime::require(linalg::cholesky(covariance), "a kernel matrix is not positive semidefinite");
  linalg::solve_triangular(covariance, Side::left, Op::none, basis);
  linalg::solve_triangular(covariance, Side::left, Op::none, contrast);
  linalg::solve_triangular(covariance, Side::right, Op::transpose, contrast);
  return distributions::restricted_form(std::move(contrast), std::move(basis));
}

}  // namespace omicsieve::mixed
