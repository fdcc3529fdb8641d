// The incomplete beta function.
#pragma once

namespace omicsieve::distributions {

/// Pr[Beta(a, b) < x] over xᵃ(1 - x)ᵇ / B(a, b). It converges fast below (a + 1) / (a + b + 2).
double beta_fraction(double a, double b, double x);

/// log Pr[Beta(a, b) < x].
double log_beta_below(double a, double b, double x);

}  // namespace omicsieve::distributions
