// Spectra of large matrices that are diagonal but for a few directions.
#pragma once

#include "variance/tails.hpp"

namespace omicsieve::variance {

/// The spectrum of FF' + diag(diagonal) on the complement of the orthonormal `basis`, in time
/// linear in the number of rows. Its tails agree with those of the whole matrix.
Spectrum low_rank_spectrum(core::ConstDenseRef factor, core::ConstVectorRef diagonal,
                           core::ConstDenseRef basis);

}  // namespace omicsieve::variance
