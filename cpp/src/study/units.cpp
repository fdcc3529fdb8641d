#include "study/units.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "study/rules.hpp"

namespace omicsieve::study {

using linalg::Dense;
using linalg::Vector;

namespace {

Groups groups_of(IndexView subjects) {
  std::map<std::int64_t, std::vector<Index>> members;
  for (Index i = 0; i < subjects.size; ++i) members[subjects[i]].push_back(i);
  Groups groups;
  for (auto& entry : members) groups.push_back(std::move(entry.second));
  return groups;
}

// Whether the outcome varies more within the subjects than between them. Any two classes are
// equally far apart.
bool varies_most_within(const Groups& groups, const Vector& y, bool has_classes) {
  const auto squares = [&](const std::vector<Index>& samples) {
    const auto size = static_cast<double>(samples.size());
    std::map<double, double> counts;
    double mean = 0, sum = 0;
    for (const Index i : samples) ++counts[y[i]], mean += y[i] / size;
    for (const auto& [value, count] : counts) {
      sum += count * (has_classes ? 1 - count / size : (value - mean) * (value - mean));
    }
    return sum;
  };
  std::vector<Index> all(y.size());
  std::iota(all.begin(), all.end(), Index{0});
  double within = 0;
  for (const auto& group : groups) within += squares(group);
  return 2 * within > squares(all);
}

// Helmert's contrasts. Their signs alternate between subjects, so that the contrasts of the outcome
// have a mean near zero and can be fitted like any other outcome, with an intercept.
Units contrasted_units(Groups groups, const Vector& y) {
  std::vector<RowMap::Block> contrasts, means;
  double sign = 1;
  for (std::vector<Index>& group : groups) {
    const auto size = static_cast<Index>(group.size());
    if (size < 2) continue;
    std::stable_sort(group.begin(), group.end(), [&](Index a, Index b) { return y[a] < y[b]; });
    Dense weights = Dense::Zero(size - 1, size);
    for (Index k = 1; k < size; ++k) {
      const double length = sign * std::sqrt(double(k * (k + 1)));
      weights.row(k - 1).head(k).setConstant(-1 / length);
      weights(k - 1, k) = double(k) / length;
    }
    sign = -sign;
    contrasts.push_back({group, std::move(weights)});
    means.push_back({group, Dense::Constant(size - 1, size, 1 / double(size))});
  }
  return {
      Repeats::contrasted, {std::move(contrasts), y.size()}, {std::move(means), y.size()}, {}, {}};
}

// A class or a survival has no mean, so where a subject's samples disagree, the family says which
// stand for it. The genes have no say in that, so no test is biased.
Units averaged_units(Groups groups, const std::vector<FamilyRules::Standing>& standings) {
  std::vector<RowMap::Block> blocks;
  std::vector<Index> examples;
  for (std::vector<Index>& group : groups) {
    auto best = standings[group.front()];
    for (const Index i : group) best = std::max(best, standings[i]);
    const auto differs = [&](Index i) { return standings[i] != best; };
    group.erase(std::remove_if(group.begin(), group.end(), differs), group.end());
    const auto size = static_cast<Index>(group.size());
    examples.push_back(group.front());
    blocks.push_back({group, Dense::Constant(1, size, 1 / double(size))});
  }
  const RowMap map(std::move(blocks), Index(standings.size()));
  return {Repeats::averaged, map, map, std::move(examples), {}};
}

}  // namespace

Units choose_units(Family family, const Vector& y, VectorView event, IndexView subjects,
                   bool independent_rows) {
  Groups groups = groups_of(subjects);
  std::size_t repeated = 0, varying = 0;
  for (const auto& group : groups) {
    repeated += group.size() > 1;
    varying +=
        std::any_of(group.begin(), group.end(), [&](Index i) { return y[i] != y[group[0]]; });
  }
  Units units{Repeats::none, RowMap(y.size()), RowMap(y.size()), std::vector<Index>(y.size()), {}};
  std::iota(units.examples.begin(), units.examples.end(), Index{0});
  if (repeated == 0) return units;

  if (family == Family::continuous && !independent_rows && 2 * varying > repeated) {
    units.repeats = Repeats::modelled;
    units.subjects = std::move(groups);
    return units;
  }
  const FamilyRules& rules = rules_of(family);
  if (!rules.is_censored() && 2 * repeated > groups.size() &&
      varies_most_within(groups, y, rules.has_classes())) {
    return contrasted_units(std::move(groups), y);
  }
  return averaged_units(std::move(groups), rules.standings({y.data(), y.size()}, event));
}

}  // namespace omicsieve::study
