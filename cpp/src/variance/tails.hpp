// Exact tails of chi-square mixtures, as natural logarithms.
#pragma once

#include "core/spectral.hpp"
#include "core/types.hpp"

namespace omicsieve::variance {

/// Eigenvalues with their multiplicities. A negative multiplicity cancels nearby values.
struct Spectrum {
  core::Vector values;
  core::Vector counts;
};

/// log Pr[Σ values χ²(counts) > x].
double log_tail(const Spectrum& spectrum, double x);

/// log Pr[z'Az / z'z > ratio] for standard normal z, from A's spectrum or tridiagonal form.
double log_ratio_tail(const Spectrum& spectrum, double ratio);
double log_ratio_tail(const core::Tridiagonal& form, double ratio);

/// log Pr[χ²(df) > x].
double log_chi2_tail(double x, double df);

}  // namespace omicsieve::variance
