// What the sorted values of a feature or an outcome say about it.
#pragma once

#include <algorithm>
#include <utility>

#include "core/types.hpp"

namespace omicsieve::kernels {

/// A tail or a subgroup larger than this share of the samples is biology, not outliers.
constexpr double most_outliers = 0.1;

class OrderStatistics {
 public:
  explicit OrderStatistics(core::Vector values) : sorted_(std::move(values)) {
    std::sort(sorted_.data(), sorted_.data() + sorted_.size());
  }

  double lowest() const { return sorted_[0]; }
  double highest() const { return sorted_[last()]; }
  double median() const { return (sorted_[last() / 2] + sorted_[(last() + 1) / 2]) / 2; }

  /// The ends of the bulk: what is left without `most_outliers` of the samples at that end.
  double bulk_low() const { return sorted_[spare()]; }
  double bulk_high() const { return sorted_[last() - spare()]; }

  Index levels() const {
    return 1 + (sorted_.head(last()).array() != sorted_.tail(last()).array()).count();
  }

  /// Few distinct values, or one that half of the samples share. No such value is an outlier.
  bool is_coarse() const {
    constexpr Index few_levels = 10;
    return levels() <= few_levels || 2 * (sorted_.array() == median()).count() >= sorted_.size();
  }

 private:
  Index last() const { return sorted_.size() - 1; }
  Index spare() const { return static_cast<Index>(most_outliers * double(sorted_.size()) + 1e-9); }

  core::Vector sorted_;
};

}  // namespace omicsieve::kernels
