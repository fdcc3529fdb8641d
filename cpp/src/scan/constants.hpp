// The numbers that shape a scan, in the order of docs/methods/scan.md. Those of the screens can
// cost hits and time, and change no p-value: `python -m bench.studies.lost_interactions` measures
// the first, and `python -m bench.speed.interactions` the second. `python -m
// bench.studies.scan_ablation` switches them off in turn.
#pragma once

#include "omicsieve/views.hpp"

namespace omicsieve::scanning {

// What is listed.

/// The level of every adjusted p-value, and of each step of the forward selection.
constexpr double kSignificance = 0.05;
constexpr double kDefaultMaxP = 1e-3;
/// Testing this many tuples in full takes seconds, and gives exact counts.
constexpr double kSmallScan = 1000;
/// How many tuples chance alone puts in the default list of a large composite scan.
constexpr double kNearestMisses = 20;
/// Hits whose products correlate this much are one group: half of the variance, as in clumping.
constexpr float kAlike = 0.7071F;

// The background and the signals.

/// A finding's further columns are kept if their squared score is above this, which chance gives
/// one in a hundred.
constexpr double kSupported = 6.6;
/// Principal components of a layer, as genetics has it.
constexpr Index kMostComponents = 10;
/// Samples for each column of the findings of one size, and of one layer's components. At worst
/// they leave the tests nearly half of the degrees of freedom.
constexpr Index kSamplesPerLeadColumn = 4;
constexpr Index kSamplesPerComponent = 20;
/// The components whose products stand for unknown causes, and the columns that those are cut to.
/// Twice as many change no error rate in `python -m bench.studies.scan_level`.
constexpr Index kStructureColumns = 16;
constexpr Index kUnknownColumns = 24;

// The composite screen.

/// Of a gene, and those that the projected score allows for as its main effect.
constexpr Index kMostDirections = 12;
constexpr int kMainDirections = 3;
/// Product terms of lower priority are left out. It keeps the curvature of one or two continuous
/// features, and the straight lines of up to five independent ones in each gene.
constexpr float kLeastPriority = 0.05F;
/// A lead product's variance is taken as at least this share of what independent genes give it,
/// so that it has to be computed for few tuples.
constexpr float kLeastVariance = 0.4F;
/// The squared score that the projected test expects of an effect of lower order, and the three
/// that it tries for the interaction: a near miss, a hit, and a hit spread over many terms.
constexpr float kLowerSignal = 10;
constexpr float kSignals[] = {8, 32, 128};
/// The share of a listed hit's log p that takes it through the product screen.
constexpr double kGateEvidence = 0.6;
/// A score falls short of the likelihood ratio of a strong effect on a binary or survival outcome,
/// so there the gate's log p is this share of the usual one, and so many times as many tuples get
/// the full test.
constexpr double kScoreShortfall = 0.7;
constexpr Index kMoreFullTests = 5;
/// The product screen passes at least this many tuples, which take about a second.
constexpr double kLeastProjected = 2e4;
/// A product screen that would pass a larger share is skipped.
constexpr double kWidestGate = 0.25;
/// Rough p-values rank a hit within this factor of its place. So every list of them has this many
/// places for each full test or hit that is wanted, and reaches this many times the cut.
constexpr double kShortlistRatio = 20;
/// Full tests go on for at least this many, if they are under a twentieth of the scan, and to this
/// multiple of the place of the last hit.
constexpr Index kLeastFullTests = 200;
constexpr Index kPatience = 2;
/// Full tests for each tile of each outcome that is drawn from the null model.
constexpr Index kFullTestsPerDraw = 12;

// The overall screen. `python -m bench.studies.lost_hits` measures what it loses.

/// It holds for cuts below this one, which is just above p = 0.05.
constexpr double kLoosestLogCut = -2.99;
/// A tuple is dropped below this share of the bound on its critical value.
constexpr float kFirstTierMargin = 0.9F;
/// And only by this much more, which is several times what the integers lose of a statistic.
constexpr float kRounding = 5e-3F;
/// The second tier pays only below this log p. It takes so many eigenvectors of each gene, and
/// allows for the products, which can lower the leading eigenvalues a little.
constexpr double kSecondTierFrom = -25, kSecondTierMargin = 0.95;
constexpr Index kLeadingRank = 3;

// Limits that keep the time of the lesser steps well below that of the scan.

/// A step of the forward selection tests up to this many batches of this many candidates.
constexpr std::size_t kStepBatch = 8;
/// For signals: the candidates of each size, and the tuples that the composite screen may take.
constexpr Index kMostCandidates = 5000;
constexpr double kMostScreenedForSignals = 2e7;
/// The genes of a layer that its principal components come from.
constexpr Index kStructureGenes = 2000;
/// Later groups of hits take no members.
constexpr Index kMostGroups = 500;
/// Up to these, a composite scan tests each gene in full, and details are fitted on whole kernels.
constexpr Index kFewGenes = 200;
constexpr Index kFewSamples = 150;

// Sizes. They set the tiles, and so can move what a screen passes, but no tuple's own p-value.

/// What the genes' kernels and the operands of the first tier may take up together, in bytes.
constexpr double kMemoryBudget = 1.2e9;
/// Multiply-adds in a tile: a few seconds, so that little is lost with one and storing it is free.
constexpr double kTileWork = 2e11;

}  // namespace omicsieve::scanning
