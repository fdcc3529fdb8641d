// The numbers that shape the model of the genes: steps 3 and 4 of docs/methods/selection.md.
// `python -m bench.studies.selection_ablation` measures them. The public default of
// KnockoffOptions::entropy_factor is one more.
#pragma once

#include "omicsieve/views.hpp"

namespace omicsieve::knockoffs {

// Numbers that trade power against errors.

/// A block has this many rows for each gene, so that its correlations can be estimated.
constexpr Index kRowsPerGene = 10;
/// But even a small study may have blocks of so many genes, which hold a typical module.
constexpr Index kModuleGenes = 20;
/// With fewer rows for each gene, a block would be nearly singular. With so many for all genes,
/// they form one block and need no factors.
constexpr Index kLeastRowsPerGene = 2;
/// Blocks need no factors if their diagnostic is below this.
constexpr double kAdequate = 0.1;
/// As a share of the rank. Each factor hands the knockoffs a little of their own gene.
constexpr double kMostFactors = 0.15;
/// A damped factor keeps this many times the variance of the first component that is none.
constexpr double kDampedVariance = 2;

// Effort.

/// A gene keeps this many of its strongest pairs, which bounds the memory.
constexpr Index kPairsPerGene = 16;
/// A block's s costs the cube of its size.
constexpr Index kLargestBlock = 1000;
/// Blocks alone are not tried on more genes, which always have factors.
constexpr Index kMostGenesWithoutFactors = 2000;

// Numbers that are not tuned.

/// Every estimate is shrunk this far towards the identity, so that equal genes leave it invertible.
constexpr double kLeastShrinkage = 1e-3;
/// Genes correlated beyond this are reported as twins. It changes no result.
constexpr double kTwinCorrelation = 0.99;
/// The most knockoffs a gene.
constexpr Index kMostKnockoffs = 1000;

}  // namespace omicsieve::knockoffs
