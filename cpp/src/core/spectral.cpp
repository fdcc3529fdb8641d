#include "core/spectral.hpp"

#include <Eigen/Eigenvalues>

namespace omicsieve::core {

Tridiagonal tridiagonalize(Dense symmetric) {
  if (symmetric.rows() == 0) return {};
  const Eigen::Tridiagonalization<Dense> t(symmetric);
  return {t.diagonal(), t.subDiagonal()};
}

Vector eigenvalues(const Tridiagonal& tridiagonal) {
  if (tridiagonal.diagonal.size() == 0) return {};
  Eigen::SelfAdjointEigenSolver<Dense> solver;
  solver.computeFromTridiagonal(tridiagonal.diagonal, tridiagonal.off_diagonal,
                                Eigen::EigenvaluesOnly);
  return solver.eigenvalues();
}

Vector eigenvalues(Dense symmetric) { return eigenvalues(tridiagonalize(std::move(symmetric))); }

Eigensystem leading_eigensystem(Dense symmetric, Index count) {
  const Eigensystem all = eigensystem(std::move(symmetric));
  return {all.values.tail(count), all.vectors.rightCols(count)};
}

Eigensystem eigensystem(Dense symmetric) {
  if (symmetric.rows() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Dense> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

}  // namespace omicsieve::core
