#include "knockoffs/rotation.hpp"

#include <cmath>
#include <utility>

#include "linalg/dense.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::knockoffs {
namespace {

using linalg::Op;

/// a -= left right' a, a few columns at a time.
template <class Values>
void subtract_product(const Values& left, const Values& right, Eigen::Ref<Values> a) {
  if (left.cols() == 0) return;
  const Index tile = left.size() > 4096 ? 128 : 4096;
  runtime::parallel_tiles(a.cols(), tile, [&](Index first, Index count) {
    auto columns = a.middleCols(first, count);
    if (left.cols() == 1) {  // The intercept alone, which is not worth packing for a product.
      // Its own storage makes the rounding independent of the column's address.
      Eigen::Matrix<typename Values::Scalar, Eigen::Dynamic, 1> own;
      for (auto column : columns.colwise()) {
        own = column;
        own -= right.col(0).dot(own) * left.col(0);
        column = own;
      }
      return;
    }
    Values parts(left.cols(), count);
    linalg::gemm(right, Op::transpose, columns, Op::none, parts);
    linalg::gemm(left, Op::none, parts, Op::none, columns, -1, 1);
  });
}

}  // namespace

Rotation::Rotation(linalg::Dense basis) : reflectors_(std::move(basis)) {
  const Index count = rank();
  if (count == 0) return;
  for (Index k = 0; k < count; ++k) {
    runtime::checkpoint();
    reflectors_.col(k).head(k).setZero();
    auto reflector = reflectors_.col(k).tail(reflectors_.rows() - k);
    reflector[0] += std::copysign(reflector.norm(), reflector[0]);
    reflector *= std::sqrt(2.0) / reflector.norm();
    for (Index later = k + 1; later < count; ++later) {
      auto column = reflectors_.col(later).tail(reflector.size());
      column -= reflector.dot(column) * reflector;
    }
  }
  // With reflectors of squared length 2, T⁻¹ is the upper triangle of V'V with a unit diagonal.
  linalg::Dense inverse = linalg::gram(reflectors_, Op::transpose);
  inverse.triangularView<Eigen::StrictlyUpper>().setZero();
  inverse.diagonal().setOnes();
  weighted_ = reflectors_;
  linalg::solve_triangular(inverse, linalg::Side::right, Op::transpose, weighted_);
  single_reflectors_ = reflectors_.cast<float>();
  single_weighted_ = weighted_.cast<float>();
}

void Rotation::apply(linalg::DenseRef a) const { subtract_product(reflectors_, weighted_, a); }

void Rotation::undo(linalg::DenseRef a) const { subtract_product(weighted_, reflectors_, a); }

void Rotation::apply(linalg::DenseFRef a) const {
  subtract_product(single_reflectors_, single_weighted_, a);
}

void Rotation::undo(linalg::DenseFRef a) const {
  subtract_product(single_weighted_, single_reflectors_, a);
}

linalg::Dense covariate_basis(MatrixView covariates, Index samples) {
  const Index count = covariates.empty() ? 0 : covariates.cols;
  linalg::Dense design = linalg::Dense::Ones(samples, 1 + count);
  if (count > 0) {
    runtime::require(covariates.rows == samples, "covariates has ", covariates.rows,
                     " rows, but there are ", samples, " samples");
    runtime::require_finite(covariates, "covariates");
    design.rightCols(count) = linalg::to_dense(covariates);
  }
  linalg::Dense basis = linalg::orthonormal_basis(design);
  runtime::require(samples > basis.cols(), "too few samples: ", samples,
                   " sample(s) for an intercept", " and ", basis.cols() - 1, " covariate(s)");
  return basis;
}

}  // namespace omicsieve::knockoffs
