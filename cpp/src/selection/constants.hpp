// The numbers that shape the default selection; docs/methods/selection.md has the steps that use
// them, and `python -m bench.studies.selection_ablation` measures each. Those of the statistics set
// the power alone: any values give a valid statistic.
#pragma once

#include "omicsieve/views.hpp"

namespace omicsieve::selection {

// Error rates, which are stated and not tuned.

/// The chance of admitting any bend that is only noise, which is the most that it adds to the FDR.
constexpr double kBendError = 0.01;
/// The vote is judged at the first, and has the same draws for any FDR from the second up.
constexpr double kUsualFdr = 0.1;
constexpr double kLeastUsualFdr = 0.05;

// Numbers that trade power against errors, or one kind of signal against another.

/// Errors whose squared correlation with their normal scores is lower are replaced. Above it, the
/// scores would lose about as much, by bending an outcome that the genes explain well.
constexpr double kNearlyNormal = 0.95;
/// Noise alone fills this share of the places in a lasso. A lower level fits more noise, and a
/// higher one leaves more of each effect for null genes to take up.
constexpr double kChanceEntries = 0.4;
/// Gaussian knockoffs are only a rough control for genes that are mostly zero. Where most genes
/// have the kurtosis of a mutation in one sample of fifteen, the level is at least the score that
/// noise passes once in 200 times.
constexpr double kSparseKurtosis = 10;
constexpr double kSparseLevel = 2.8;
/// Effects are coherent if the fit's sum of squares is this many times what random signs would
/// give. Separate effects on correlated genes come near it by chance.
constexpr double kCoherent = 2;
/// Shares coherent effects out. It is also the weight of the Laplacian penalty.
constexpr double kCoherentRidge = 0.13;
/// Neighbours that agree this well are wholly smooth: a hub and its targets do no better.
constexpr double kSmooth = 0.65;
/// Below that, smoothness falls by this power, so that a network that is half wrong counts little.
constexpr double kSmoothPower = 2;
/// What a gene is granted when nothing near it has an effect, as a share of the mean coefficient.
constexpr double kLeastSupport = 0.5;
/// A coefficient's scale follows its neighbourhood's by this power, as neighbours may be null.
constexpr double kSupportPower = 0.5;
/// A copy with less chance of an effect gets no importance. Beside one gene that explains nearly
/// all, the filter would otherwise spend its FDR on whichever null gene came next.
constexpr double kNegligibleChance = 0.01;
/// Knockoffs a gene: the most for the elastic net, and those of the set that finds a few genes.
constexpr Index kMostForElasticNet = 2;
constexpr Index kFewKnockoffs = 5;
/// With so many genes selected, more knockoffs would add none.
constexpr Index kManyGenes = 20;
/// The share of the last set's draws that must select a gene. One chance winner is then the whole
/// selection, so a bare majority would leave no room for error in the model of the genes.
constexpr double kLoneMajority = 2.0 / 3;

// Effort. More of it costs time, and gains next to nothing.

/// Of the elastic net, each with the weights that the fit before it gives.
constexpr int kRefits = 3;
/// A round of the spike and slab scans all genes, and sweeps the shortlist so many times.
constexpr int kRounds = 6;
constexpr int kSweeps = 6;
/// Places on the shortlist for each gene that is expected to have an effect.
constexpr double kShortlistRoom = 3;
/// A set opens with so many draws, and grows by this share at a time.
constexpr Index kFirstDraws = 7;
constexpr double kDrawGrowth = 0.5;
/// The share of the selection in which two seeds may be expected to differ.
constexpr double kDisagreement = 0.08;
/// Knockoffs for a lone gene at an FDR below kLeastUsualFdr, where 1 / FDR would be unbounded.
constexpr Index kStrictKnockoffs = 50;
/// A set stops at this many copies of each gene, so a gene right on the line costs bounded time.
constexpr Index kMostCopies = 160;

}  // namespace omicsieve::selection
