// What the sorted values of a feature or an outcome say about it.
#pragma once

#include <algorithm>
#include <utility>

#include "linalg/types.hpp"

namespace omicsieve::distributions {

/// A tail or a subgroup larger than this share of the samples is biology, not outliers.
constexpr double kMostOutliers = 0.1;
/// Scores, grades and counts with at most this many values have no scale by which one could be far.
constexpr Index kCoarseLevels = 10;

inline double median(linalg::Vector values) {
  double* const first = values.data();
  double* const upper = first + values.size() / 2;
  std::nth_element(first, upper, first + values.size());
  return values.size() % 2 ? *upper : (*upper + *std::max_element(first, upper)) / 2;
}

class OrderStatistics {
 public:
  explicit OrderStatistics(linalg::Vector values) : sorted_(std::move(values)) {
    std::sort(sorted_.data(), sorted_.data() + sorted_.size());
  }

  double lowest() const { return sorted_[0]; }
  double highest() const { return sorted_[last()]; }
  double median() const { return (sorted_[last() / 2] + sorted_[(last() + 1) / 2]) / 2; }

  /// The ends of the bulk: what is left without `kMostOutliers` of the samples at that end.
  double bulk_low() const { return sorted_[spare()]; }
  double bulk_high() const { return sorted_[last() - spare()]; }

  Index levels() const {
    return 1 + (sorted_.head(last()).array() != sorted_.tail(last()).array()).count();
  }

  /// Few distinct values, or one that half of the samples share. No such value is an outlier.
  bool is_coarse() const {
    return levels() <= kCoarseLevels || 2 * (sorted_.array() == median()).count() >= sorted_.size();
  }

 private:
  Index last() const { return sorted_.size() - 1; }
  Index spare() const { return static_cast<Index>(kMostOutliers * double(sorted_.size()) + 1e-9); }

  linalg::Vector sorted_;
};

}  // namespace omicsieve::distributions
