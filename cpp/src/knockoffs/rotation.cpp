#include "knockoffs/rotation.hpp"

#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "core/dense.hpp"
#include "core/parallel.hpp"

namespace omicsieve::knockoffs {
namespace {

using core::Op;

/// a -= left right' a, a few columns at a time.
void subtract_product(const core::Dense& left, const core::Dense& right, core::DenseRef a) {
  if (left.cols() == 0) return;
  const Index tile = left.size() > 4096 ? 128 : 4096;
  core::parallel_tiles(a.cols(), tile, [&](Index first, Index count) {
    auto columns = a.middleCols(first, count);
    core::gemm(left, Op::none, core::product(right, Op::transpose, columns, Op::none), Op::none,
               columns, -1, 1);
  });
}

}  // namespace

Rotation::Rotation(core::Dense basis) : reflectors_(std::move(basis)) {
  const Index count = rank();
  if (count == 0) return;
  for (Index k = 0; k < count; ++k) {
    core::checkpoint();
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
  core::Dense inverse = core::gram(reflectors_, Op::transpose);
  inverse.triangularView<Eigen::StrictlyUpper>().setZero();
  inverse.diagonal().setOnes();
  weighted_ = reflectors_;
  core::solve_triangular(inverse, core::Side::right, Op::transpose, weighted_);
}

void Rotation::apply(core::DenseRef a) const { subtract_product(reflectors_, weighted_, a); }

void Rotation::undo(core::DenseRef a) const { subtract_product(weighted_, reflectors_, a); }

core::Dense covariate_basis(MatrixView covariates, Index samples) {
  const Index count = covariates.empty() ? 0 : covariates.cols;
  core::Dense design = core::Dense::Ones(samples, 1 + count);
  if (count > 0) {
    core::require(covariates.rows == samples, "covariates has ", covariates.rows,
                  " rows, but there are ", samples, " samples");
    core::require_finite(covariates, "covariates");
    design.rightCols(count) = core::to_dense(covariates);
  }
  core::Dense basis = core::orthonormal_basis(design);
  core::require(samples > basis.cols(), "too few samples: ", samples, " sample(s) for an intercept",
                " and ", basis.cols() - 1, " covariate(s)");
  return basis;
}

}  // namespace omicsieve::knockoffs
