// Gram matrices, and their robust centring by kernelized iteratively reweighted least squares.
#pragma once

#include <vector>

#include "omicsieve/export.hpp"
#include "omicsieve/runtime.hpp"
#include "omicsieve/views.hpp"

namespace omicsieve {

/// How kernels are built and tested.
enum class Method {
  robust,     ///< Outlying samples and outcomes lose their weight.
  classical,  ///< The standard kernel machine, with exact p-values.
  paper,      ///< RobKMR as published: KIRWLS centring and Satterthwaite p-values.
};

enum class KernelKind {
  automatic,        ///< IBS if every value is 0, 1 or 2, and Gaussian otherwise.
  ibs,              ///< 1 - mean |x - x'| / 2.
  linear,           ///< x.x'.
  gaussian,         ///< exp(-|x - x'|² / (2 width²)).
  weighted_ibs,     ///< IBS with a weighted mean.
  weighted_linear,  ///< The sum of weight x x'.
  polynomial,       ///< (x.x' + offset)^degree.
  precomputed,      ///< The "features" are the kernel matrix itself.
};

struct Kernel {
  KernelKind kind = KernelKind::automatic;
  /// Gaussian. 0 means the median of the nonzero distances between samples.
  double width = 0;
  /// Polynomial.
  int degree = 2;
  double offset = 1;
  /// Weighted kernels: one for each feature. Empty means the square of the Beta(1, 25) density
  /// at the minor allele frequency, as in SKAT.
  std::vector<double> feature_weights;
};

/// The kernel between the rows of `features`, neither standardized nor centred.
OMICSIEVE_API Matrix gram_matrix(MatrixView features, const Kernel& kernel = {},
                                 const Control& control = {});

enum class Loss { squares, absolute, huber, hampel, tukey, cauchy, welsch, geman_mcclure };

struct KirwlsOptions {
  Loss loss = Loss::huber;
  /// The loss's constants in units of the median distance from the centre: three for Hampel, none
  /// for squares and absolute, and one otherwise. Empty means the usual ones.
  std::vector<double> constants;
  /// Stop when the mean loss changes by less than this share of itself.
  double tolerance = 1e-8;
  int max_iterations = 100;
};

struct RobustCentre {
  std::vector<double> weights;    ///< They sum to one.
  std::vector<double> distances;  ///< Of each sample from the centre, in feature space.
  double objective = 0;           ///< The mean loss.
  int iterations = 0;
  bool converged = false;
};

struct KirwlsFit {
  RobustCentre centre;
  Matrix centered;  ///< (I - 1w')K(I - 1w')'.
};

/// The robust mean of the samples in the kernel's feature space, and the kernel centred there.
OMICSIEVE_API KirwlsFit kirwls(MatrixView kernel, const KirwlsOptions& options = {},
                               const Control& control = {});

}  // namespace omicsieve
