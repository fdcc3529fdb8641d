// Spectra on the complement of the covariates, above all those of large matrices that are diagonal
// but for a few directions.
#pragma once

#include "variance/tails.hpp"

namespace omicsieve::variance {

/// A symmetric matrix (both triangles) on the complement of the independent columns of `basis`.
core::Tridiagonal restricted_form(core::Dense symmetric, core::Dense basis);

/// A factor F and a diagonal D on a small subspace that holds F, DF, D²F and so on. What the
/// subspace misses of their interplay moves a tail probability by less than about 1e-6 of itself.
struct Compression {
  core::Dense factor;
  core::Dense diagonal;  ///< No longer diagonal.
  Spectrum remainder;    ///< Of D outside the subspace.
};
Compression compress(core::ConstDenseRef factor, core::ConstVectorRef diagonal);

/// The eigenvalues of `form` together with `remainder`.
Spectrum join(const core::Tridiagonal& form, const Spectrum& remainder);

/// The spectrum of FF' + diag(diagonal) on the complement of the orthonormal `basis`, in time
/// linear in the number of rows. Its tails agree with those of the whole matrix.
Spectrum low_rank_spectrum(core::ConstDenseRef factor, core::ConstVectorRef diagonal,
                           core::ConstDenseRef basis);

}  // namespace omicsieve::variance
