// Exact tails of chi-square mixtures, as natural logarithms.
#pragma once

#include "linalg/spectral.hpp"
#include "linalg/types.hpp"

namespace omicsieve::distributions {

/// Eigenvalues with their multiplicities. A negative multiplicity cancels nearby values.
struct Spectrum {
  linalg::Vector values;
  linalg::Vector counts;
};

/// log Pr[Σ values χ²(counts) > x].
double log_tail(const Spectrum& spectrum, double x);

/// log Pr[z'Az / z'z > ratio] for standard normal z, from A's spectrum or tridiagonal form.
double log_ratio_tail(const Spectrum& spectrum, double ratio);
double log_ratio_tail(const linalg::Tridiagonal& form, double ratio);

/// A lower bound on log_ratio_tail() for screens, at a tenth of its cost. It is within 0.5 of it
/// for p below 0.05.
double least_log_ratio_tail(const Spectrum& spectrum, double ratio);

/// log Pr[χ²(df) > x].
double log_chi2_tail(double x, double df);

/// The z with log Pr[Z > z] = `log_p` far out, where it is just below the true one.
double far_normal_quantile(double log_p);

}  // namespace omicsieve::distributions
