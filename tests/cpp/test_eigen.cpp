// A caller with its own Eigen and its own SIMD flags.
#include <omicsieve/eigen.hpp>
#include <omicsieve/kernels.hpp>

#include "check.hpp"

namespace osv = omicsieve;

int main() {
  const Eigen::MatrixXd by_column = Eigen::MatrixXd::Random(37, 9);
  const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> by_row = by_column;
  osv::Kernel linear;
  linear.kind = osv::KernelKind::linear;
  const Eigen::MatrixXd part = by_column.block(1, 2, 30, 5);
  const Eigen::MatrixXd expected = part.lazyProduct(part.transpose());
  for (const osv::MatrixView view : {osv::matrix_view(by_column.block(1, 2, 30, 5)),
                                     osv::matrix_view(by_row.block(1, 2, 30, 5))}) {
    CHECK(osv::as_eigen(osv::gram_matrix(view, linear)).isApprox(expected));
  }
  CHECK(osv::vector_view(by_column.col(3))[5] == by_column(5, 3));
  return failures != 0;
}
