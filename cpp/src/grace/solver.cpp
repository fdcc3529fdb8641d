#include "grace/solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/parallel.hpp"

namespace omicsieve::grace {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// A column whose slope reaches this share of its threshold is admitted along with the violators.
constexpr double kNear = 0.85;
// A zero member whose slope is below this share of its threshold may be dropped.
constexpr double kIdle = 0.6;
constexpr Index kTileEntries = Index{1} << 21;

}  // namespace

template <class Scalar>
Solver<Scalar>::Solver(const Design<Scalar>& design, Loss& loss, SparseView laplacian)
    : design_(design),
      loss_(loss),
      laplacian_(laplacian, design.copies),
      set_(design, loss, laplacian_),
      weights_(core::Vector::Ones(design.penalized())),
      coefficients_(core::Vector::Zero(design.columns())),
      reference_products_(design.penalized()) {
  std::vector<Index> unpenalized(design.unpenalized);
  std::iota(unpenalized.begin(), unpenalized.end(), design.penalized());
  set_.add(unpenalized);
  evaluate();
  set_.refresh_curvature();
  const double rounding = 16 * std::numeric_limits<Scalar>::epsilon() * residual_.norm();
  if (design.unpenalized > 0) {
    converge_working_set(16 * rounding * design.column(design.penalized()).norm());
    for (Index slot = 0; slot < set_.size(); ++slot) {
      coefficients_[set_.columns[slot]] = set_.coefficients[slot];
    }
  }
  correlate_all();
  first_slope_ = reference_products_.cwiseAbs().maxCoeff();
  rounding_ = rounding * norms_.maxCoeff();
}

template <class Scalar>
void Solver<Scalar>::set_weights(VectorView weights) {
  const Index sharing = weights.size == design_.penalized() ? 1 : design_.copies;
  if (weights.empty()) weights_.setOnes();
  for (Index i = 0; i < weights.size; ++i) {
    std::fill_n(weights_.data() + i * sharing, sharing, weights[i]);
  }
}

template <class Scalar>
double Solver<Scalar>::threshold(Index column) const {
  return weights_[column] == kInfinity ? kInfinity : penalty_.l1 * weights_[column];
}

template <class Scalar>
void Solver<Scalar>::set_thresholds() {
  for (Index slot = 0; slot < set_.size(); ++slot) {
    set_.thresholds[slot] = set_.genes[slot] < 0 ? 0 : threshold(set_.columns[slot]);
    if (set_.thresholds[slot] == kInfinity) set_.coefficients[slot] = 0;
  }
}

template <class Scalar>
double Solver<Scalar>::largest_l1() const {
  double largest = 0;
  for (Index column = 0; column < design_.penalized(); ++column) {
    const double weight = weights_[column];
    if (weight > 0) largest = std::max(largest, std::abs(reference_products_[column]) / weight);
  }
  return largest;
}

template <class Scalar>
Index Solver<Scalar>::nonzeros() const {
  Index count = 0;
  for (Index slot = 0; slot < set_.size(); ++slot) {
    count += set_.genes[slot] >= 0 && set_.coefficients[slot] != 0;
  }
  return count;
}

template <class Scalar>
void Solver<Scalar>::start_from(core::ConstVectorRef coefficients) {
  std::vector<Index> entering;
  for (Index column = 0; column < design_.columns(); ++column) {
    if (coefficients[column] != 0 && !set_.contains(column)) entering.push_back(column);
  }
  set_.add(entering);
  for (Index slot = 0; slot < set_.size(); ++slot) {
    set_.coefficients[slot] = coefficients[set_.columns[slot]];
  }
  coefficients_ = coefficients;
}

template <class Scalar>
void Solver<Scalar>::extrapolate(double ratio) {
  if (earlier_coefficients_.size() == 0) earlier_coefficients_ = coefficients_;
  for (Index slot = 0; slot < set_.size(); ++slot) {
    double& earlier = earlier_coefficients_[set_.columns[slot]];
    const double present = set_.coefficients[slot], next = present + ratio * (present - earlier);
    set_.coefficients[slot] = next * present > 0 ? next : 0;
    earlier = present;
  }
}

// Brings everything up to date with the coefficients, and returns the members' violation.
template <class Scalar>
double Solver<Scalar>::evaluate() {
  set_.predict(predictor_);
  loss_value_ = loss_.evaluate(predictor_, residual_);
  rounded_residual_ = residual_.cast<Scalar>();
  objective_ = loss_value_ + set_.penalize(pull_);
  set_.set_slopes(rounded_residual_, pull_);
  return set_.violation();
}

// Proximal Newton. The loss's Hessian is kept for as long as it gives fast convergence.
template <class Scalar>
bool Solver<Scalar>::converge_working_set(double target) {
  constexpr double slack = 1e3 * std::numeric_limits<Scalar>::epsilon();
  constexpr int patience = 8, max_halvings = 30;
  const bool exact_model = loss_.least_squares();
  double violation = set_.violation(), least_violation = violation;
  std::vector<double> start;
  for (int stalls = 0; violation > target; ++stalls) {
    if (stalls == patience) return false;
    const double before = objective_, violation_before = violation;
    if (!exact_model) start = set_.coefficients;
    set_.minimize(std::max(0.8 * target, violation * (exact_model ? slack : 0.03)));
    violation = evaluate();
    if (!exact_model) {
      for (int halving = 0; !(objective_ <= before + slack * (1 + before)); ++halving) {
        for (Index slot = 0; slot < set_.size(); ++slot) {
          double& coefficient = set_.coefficients[slot];
          coefficient = halving < max_halvings ? (coefficient + start[slot]) / 2 : start[slot];
        }
        violation = evaluate();
        if (halving == max_halvings) break;
      }
      if (violation > std::max(target, 0.3 * violation_before)) set_.refresh_curvature();
    }
    if (violation < 0.9 * least_violation || objective_ < before * (1 - 1e-4)) stalls = -1;
    least_violation = std::min(least_violation, violation);
  }
  return true;
}

template <class Scalar>
void Solver<Scalar>::drop_idle_members() {
  const auto idle = [&](Index slot) {
    return set_.coefficients[slot] == 0 &&
           std::abs(set_.slopes[slot]) < kIdle * set_.thresholds[slot];
  };
  Index idle_count = 0;
  for (Index slot = 0; slot < set_.size(); ++slot) idle_count += idle(slot);
  if (idle_count < 16 + set_.size() / 3) return;
  std::vector<Index> kept;
  for (Index slot = 0; slot < set_.size(); ++slot) {
    if (idle(slot)) {
      coefficients_[set_.columns[slot]] = 0;
    } else {
      kept.push_back(slot);
    }
  }
  set_.keep(kept);
}

template <class Scalar>
void Solver<Scalar>::correlate_all() {
  const bool first_pass = norms_.size() == 0;
  norms_.resize(design_.penalized());
  reference_residual_ = rounded_residual_;
  const Index tile = padded(kTileEntries / design_.rows + 1);
  core::parallel_tiles(design_.penalized(), tile, [&](Index first, Index count) {
    if (!first_pass) {
      reference_products_.segment(first, count).noalias() =
          design_.block(first, count).transpose() * reference_residual_;
      return;
    }
    for (Index column = first; column < first + count; ++column) {
      norms_[column] = design_.column(column).norm();
      reference_products_[column] = design_.column(column).dot(reference_residual_);
    }
  });
}

// Fills candidates_ with the outside columns that violate their conditions or nearly do, and
// returns whether any violates. With r = scale * reference + drift, a column's product with r is
// within norm * |drift| of a known value, so that few products have to be computed.
template <class Scalar>
bool Solver<Scalar>::find_violators(double target, Check check) {
  const Scalar length = reference_residual_.squaredNorm();
  const Scalar scale = length > 0 ? rounded_residual_.dot(reference_residual_) / length : 0;
  const double drift = (rounded_residual_ - scale * reference_residual_).norm();
  const double likely_share = 3 / std::sqrt(static_cast<double>(design_.rows));

  bool violated = false;
  const auto consider = [&](Index column, double slope, double limit) {
    const double excess = std::abs(slope) - limit;
    if (std::abs(slope) > kNear * limit) candidates_.push_back({excess, column});
    violated |= excess > target;
  };
  const auto for_outside_columns = [&](auto&& visit) {
    for (Index gene = 0, column = 0; gene < design_.genes; ++gene) {
      const double pull = pull_[gene];
      for (Index copy = 0; copy < design_.copies; ++copy, ++column) {
        if (!set_.contains(column)) visit(column, pull, threshold(column));
      }
    }
  };
  const auto compute = [&](const std::vector<Index>& columns) {
    for (const Index column : columns) {
      const Index gene = column / design_.copies;
      consider(column, design_.column(column).dot(rounded_residual_) - pull_[gene],
               threshold(column));
    }
  };

  candidates_.clear();
  if (drift > 0 || scale != 1) {
    doubtful_.clear();
    likely_.clear();
    for_outside_columns([&](Index column, double pull, double limit) {
      const double room = limit + target - std::abs(scale * reference_products_[column] - pull);
      const double reach = drift * norms_[column];
      if (room < reach) (room < likely_share * reach ? likely_ : doubtful_).push_back(column);
    });
    const std::size_t affordable = design_.penalized() / 4;
    if (likely_.size() <= affordable) {
      compute(likely_);
      if (violated || check == Check::likely) return violated;
      if (likely_.size() + doubtful_.size() <= affordable) {
        compute(doubtful_);
        return violated;
      }
    }
    correlate_all();
    candidates_.clear();
  }
  for_outside_columns([&](Index column, double pull, double limit) {
    consider(column, reference_products_[column] - pull, limit);
  });
  return violated;
}

// Admits the strongest candidates: as many as make their Hessian cost about one pass over all
// columns, or as double the support. Returns whether that left out a violator.
template <class Scalar>
bool Solver<Scalar>::admit_candidates() {
  const auto by_pass = static_cast<Index>(2 * std::sqrt(design_.penalized()));
  const auto room = static_cast<std::size_t>(std::max(by_pass, nonzeros()));
  bool left_out = false;
  if (candidates_.size() > room) {
    std::nth_element(candidates_.begin(), candidates_.begin() + room, candidates_.end(),
                     [](const Candidate& a, const Candidate& b) { return a.excess > b.excess; });
    left_out = candidates_[room].excess > 0;
    candidates_.resize(room);
  }
  std::vector<Index> entering;
  for (const Candidate& candidate : candidates_) entering.push_back(candidate.column);
  std::sort(entering.begin(), entering.end());
  drop_idle_members();
  set_.add(entering);
  set_thresholds();
  set_.set_slopes(rounded_residual_, pull_);
  return left_out;
}

template <class Scalar>
bool Solver<Scalar>::solve(const Penalty& penalty, double tolerance, Check check) {
  constexpr int max_rounds = 200;
  penalty_ = penalty;
  if (laplacian_.empty()) penalty_.l_graph = 0;
  const double target = std::max(tolerance * std::max(penalty.l1, 1e-6 * first_slope_), rounding_);
  set_.set_penalty(penalty_);
  set_thresholds();
  evaluate();
  drop_idle_members();

  bool converged = false;
  double round_target = target;
  for (int round = 0; round < max_rounds; ++round) {
    core::checkpoint();
    const bool settled = converge_working_set(round_target);
    if (find_violators(target, check)) {
      // While violators still wait outside, a precise fit would be wasted.
      round_target = admit_candidates() ? std::max(target, 0.1 * set_.violation()) : target;
    } else if (round_target > target) {
      round_target = target;
    } else {
      converged = settled && std::isfinite(objective_);
      break;
    }
  }
  for (Index slot = 0; slot < set_.size(); ++slot) {
    coefficients_[set_.columns[slot]] = set_.coefficients[slot] + 0.0;  // Never -0.
  }
  return converged;
}

template class Solver<float>;
template class Solver<double>;

}  // namespace omicsieve::grace
