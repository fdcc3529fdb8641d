#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "grace/checks.hpp"
#include "grace/training_set.hpp"
#include "omicsieve/grace.hpp"

namespace omicsieve {
namespace {

using core::require;

// A task walks up to this many paths on one fold, each starting from the one before.
constexpr Index kPathsPerTask = 50;

// The 0/1 values that folds should share out evenly, if any.
VectorView strata(const GraceProblem& problem) {
  if (problem.family == Family::continuous) return {};
  return problem.family == Family::binary ? problem.y : problem.event;
}

// Returns each fold's size.
core::Vector check_folds(const GraceProblem& problem, IndexView folds) {
  const Index samples = problem.x.rows;
  require(folds.data && folds.size == samples, "there are ", folds.size, " fold labels for ",
          samples, " samples");
  const auto [lowest, highest] = std::minmax_element(folds.begin(), folds.end());
  require(*lowest == 0 && *highest >= 1 && *highest < samples,
          "folds must be counted from 0 and be at least two, but run from ", *lowest, " to ",
          *highest);
  const VectorView marks = strata(problem);
  core::Vector sizes = core::Vector::Zero(*highest + 1), ones = sizes;
  for (Index i = 0; i < samples; ++i) {
    sizes[folds[i]] += 1;
    if (!marks.empty()) ones[folds[i]] += marks[i];
  }
  const double all_ones = ones.sum(), all_zeros = sizes.sum() - all_ones;
  for (Index fold = 0; fold < sizes.size(); ++fold) {
    require(sizes[fold] > 0, "fold ", fold, " is empty");
    if (problem.family == Family::binary) {
      require(ones[fold] < all_ones && sizes[fold] - ones[fold] < all_zeros, "with ", all_ones,
              " cases and ", all_zeros, " controls, fold ", fold, " leaves one class to train on");
    } else if (problem.family == Family::survival) {
      require(ones[fold] < all_ones, "with ", all_ones, " events among ", samples,
              " samples, fold ", fold, " leaves none to train on");
    }
  }
  return sizes;
}

}  // namespace

std::vector<std::int64_t> grace_folds(const GraceProblem& problem, Index fold_count,
                                      std::uint64_t seed) {
  const Index samples = problem.y.size;
  const VectorView marks = strata(problem);
  core::require_finite(marks, "the outcome");
  require(marks.empty() || marks.size == samples, "y and event differ in length");
  require(fold_count >= 2 && fold_count <= samples, "cannot split ", samples, " samples into ",
          fold_count, " folds");
  std::vector<Index> order(samples);
  std::iota(order.begin(), order.end(), Index{0});
  core::RandomStream(seed, 0).shuffle(order.data(), samples);
  if (!marks.empty()) {
    std::stable_partition(order.begin(), order.end(), [&](Index i) { return marks[i] != 0; });
  }
  std::vector<std::int64_t> folds(samples);
  for (Index i = 0; i < samples; ++i) folds[order[i]] = i % fold_count;
  return folds;
}

GraceCrossValidation grace_cross_validate(const GraceProblem& problem, const GraceGrid& grid,
                                          IndexView folds, const GraceOptions& options,
                                          const Control& control) {
  const core::CallScope scope(control);
  grace::check_problem(problem);
  grace::check_penalties(grid.l1, "l1");
  grace::check_penalties(grid.l_graph, "l_graph");
  grace::check_penalties(grid.l2, "l2");
  grace::check_options(options);
  const core::Vector sizes = check_folds(problem, folds);

  const Index fold_count = sizes.size();
  const auto steps = static_cast<Index>(grid.l1.size());
  const auto ridges = static_cast<Index>(grid.l2.size());
  const Index paths = static_cast<Index>(grid.l_graph.size()) * ridges;
  const Index tasks_per_fold = (paths + kPathsPerTask - 1) / kPathsPerTask;
  core::require_memory(8.0 * (fold_count + 2) * paths * steps +
                           8.0 * core::thread_count() * problem.x.rows * problem.x.cols,
                       "cross-validation over this grid");
  core::Dense deviances(paths * steps, fold_count);
  std::vector<Index> unconverged(fold_count * tasks_per_fold);
  grace::TrainingSet<double> all_samples(problem);
  const bool single = all_samples.single_precision_resolves(
      options.tolerance * *std::min_element(grid.l1.begin(), grid.l1.end()));
  core::expect_work(fold_count * tasks_per_fold);
  core::parallel_for(fold_count * tasks_per_fold, [&](Index task) {
    const Index fold = task % fold_count, first = task / fold_count * kPathsPerTask;
    const auto score_paths = [&](auto&& samples) {
      unconverged[task] = 0;
      for (Index path = first; path < std::min(first + kPathsPerTask, paths); ++path) {
        double* scores = &deviances(path * steps, fold);
        unconverged[task] += samples.walk_path(
            grid.l1, grid.l_graph[path / ridges], grid.l2[path % ridges], options.tolerance,
            [&](Index step) { scores[step] = samples.held_out_deviance(); });
      }
      return unconverged[task] == 0;
    };
    if (!single || !score_paths(grace::TrainingSet<float>(problem, folds, fold))) {
      score_paths(grace::TrainingSet<double>(problem, folds, fold));
    }
    core::report_work();
  });

  const core::Vector mean = deviances.rowwise().sum() / sizes.sum();
  core::Vector spread = core::Vector::Zero(mean.size());
  for (Index fold = 0; fold < fold_count; ++fold) {
    spread += sizes[fold] * (deviances.col(fold) / sizes[fold] - mean).cwiseAbs2();
  }
  const Index best = std::min_element(mean.begin(), mean.end()) - mean.begin();
  GraceCrossValidation result;
  result.mean_deviance = core::to_values(mean);
  result.standard_error =
      core::to_values((spread / (sizes.sum() * static_cast<double>(fold_count - 1))).cwiseSqrt());
  result.best_l1 = best % steps;
  result.l1 = grid.l1[result.best_l1];
  result.l_graph = grid.l_graph[best / steps / ridges];
  result.l2 = grid.l2[best / steps % ridges];
  result.path = all_samples.fit_path(grid.l1, result.l_graph, result.l2, options.tolerance);
  result.unconverged =
      std::accumulate(unconverged.begin(), unconverged.end(), result.path.unconverged);
  return result;
}

}  // namespace omicsieve
