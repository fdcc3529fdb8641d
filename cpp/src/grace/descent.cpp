// Coordinate descent on the working set's quadratic model. It finds the support quickly but crawls
// on correlated genes, so second-order steps on the support finish the job.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "grace/working_set.hpp"

namespace omicsieve::grace {
namespace {

constexpr int kMaxSweeps = 1000;
// Up to this cost, updating the factor beats sweeping.
constexpr double kCheapUpdate = 16;
// A coordinate this far inside the target is not worth an update.
constexpr double kNegligible = 0.25;

double soft_threshold(double value, double threshold) {
  return std::copysign(std::max(std::abs(value) - threshold, 0.0), value);
}

double coordinate_minimum(double coefficient, double slope, double threshold, double curvature) {
  return curvature > 0 ? soft_threshold(curvature * coefficient + slope, threshold) / curvature : 0;
}

}  // namespace

template <class Scalar>
void WorkingSet<Scalar>::descend_on_hessian(double target) {
  // by_member_ holds the model's slopes. Its padding is written but never read.
  const Index count = size(), width = padded(count);
  by_member_.head(width).setZero();
  std::transform(slopes.begin(), slopes.end(), by_member_.data(),
                 [](double slope) { return static_cast<Scalar>(slope); });
  follow_change(anchor_);
  const auto converged = [&] {
    std::copy_n(by_member_.data(), count, slopes.begin());
    return violation() <= target;
  };

  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    if (converged()) return;
    core::checkpoint();
    // With the factor nearly up to date, a sweep has only to bring in the zeros that violate.
    const bool factored = sweep < 3 && !factor_.members().empty() &&
                          factor_.cost_to_follow(coefficients) <= kCheapUpdate;
    for (Index slot = 0; slot < count; ++slot) {
      const double old = coefficients[slot], slope = by_member_[slot];
      if (factored && old != 0) continue;
      if (kkt_violation(old, slope, thresholds[slot]) <= kNegligible * target) continue;
      coefficients[slot] = coordinate_minimum(old, slope, thresholds[slot], hessian_(slot, slot));
      subtract_multiple(static_cast<Scalar>(coefficients[slot] - old), &hessian_(0, slot),
                        by_member_.data(), width);
    }
    if (!factored) {
      // A Newton step is bought once the sweeps since the last one have cost a good part of it.
      if (sweep == 0 || ++slow_sweeps_ < factor_.cost_to_follow(coefficients) / 3) continue;
      if (converged()) return;
    }
    newton_step();
    slow_sweeps_ = 0;
  }
}

// Goes to the model's minimum for the present signs. A coefficient that would change sign stops
// the step at zero and leaves the support, and the rest go on.
template <class Scalar>
void WorkingSet<Scalar>::newton_step() {
  factor_.follow(hessian_, coefficients);
  const std::vector<Index>& members = factor_.members();
  const std::vector<double> start = coefficients;
  std::vector<double> imbalance, step;
  imbalance.reserve(members.size());
  for (const Index slot : members) {
    imbalance.push_back(by_member_[slot] - std::copysign(thresholds[slot], coefficients[slot]));
  }
  while (!members.empty()) {
    core::checkpoint();
    const Index count = static_cast<Index>(members.size());
    step = imbalance;
    factor_.solve(step.data());
    double length = 1;
    Index blocking = -1;
    for (Index i = 0; i < count; ++i) {
      const double coefficient = coefficients[members[i]];
      if (start[members[i]] * (coefficient + length * step[i]) < 0 && thresholds[members[i]] > 0) {
        length = std::max(-coefficient / step[i], 0.0);
        blocking = i;
      }
    }
    for (Index i = 0; i < count; ++i) {
      coefficients[members[i]] += length * step[i];
      imbalance[i] *= 1 - length;
    }
    if (blocking < 0) break;
    coefficients[members[blocking]] = 0;
    imbalance.erase(imbalance.begin() + blocking);
    factor_.remove(blocking);
  }
  follow_change(start);
}

// Updates the model's slopes for the coefficients' change since `from`.
template <class Scalar>
void WorkingSet<Scalar>::follow_change(const std::vector<double>& from) {
  ColumnSum<Scalar> sum(by_member_.data(), padded(size()));
  for (Index slot = 0; slot < size(); ++slot) {
    sum.add(from[slot] - coefficients[slot], &hessian_(0, slot));
  }
}

// Sweeps go in random order: on genes that share a factor, any fixed order is many times slower.
template <class Scalar>
void WorkingSet<Scalar>::descend_on_columns(double target) {
  const Index count = size();
  const std::vector<double> start = coefficients;
  std::vector<double> curvatures(count);
  for (Index slot = 0; slot < count; ++slot) {
    curvatures[slot] = packed_.col(slot).dot(curved().col(slot)) + ridge(slot);
  }
  // How the residual and the neighbours' pull have changed since the start.
  by_sample_.setZero();
  core::Vector pull = core::Vector::Zero(design_.genes);
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), Index{0});
  core::RandomStream random(0, 0);

  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    core::checkpoint();
    random.shuffle(order.data(), count);
    double worst = 0;
    for (const Index slot : order) {
      const Index gene = genes[slot];
      const double old = coefficients[slot];
      const double slope = slopes[slot] + packed_.col(slot).dot(by_sample_) -
                           (gene < 0 ? 0 : ridge(slot) * (old - start[slot]) + pull[gene]);
      const double own = kkt_violation(old, slope, thresholds[slot]);
      worst = std::max(worst, own);
      if (own <= kNegligible * target) continue;
      coefficients[slot] = coordinate_minimum(old, slope, thresholds[slot], curvatures[slot]);
      const double change = coefficients[slot] - old;
      subtract_multiple(static_cast<Scalar>(change), &curved()(0, slot), by_sample_.data(),
                        by_sample_.size());
      if (gene >= 0 && penalty_.l_graph != 0) {
        laplacian_.spread(gene, penalty_.l_graph * change, pull);
      }
    }
    if (worst <= target) return;
  }
}

template void WorkingSet<float>::descend_on_hessian(double);
template void WorkingSet<double>::descend_on_hessian(double);
template void WorkingSet<float>::descend_on_columns(double);
template void WorkingSet<double>::descend_on_columns(double);

}  // namespace omicsieve::grace
