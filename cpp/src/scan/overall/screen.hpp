// How large a tuple's overall statistic must be before its p-value can pass a cut.
//
// The statistic is a sum: a term for each gene, and terms for their products. Adding terms of mean
// zero spreads a distribution, so the tuple's critical value is at least that of its longest-tailed
// gene, which is known, and the other genes raise it as normal noise would. That is an argument and
// not a proof, so the bound leaves a margin, and the tests compare the scan with brute force.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <vector>

#include "association/overall/null_law.hpp"
#include "scan/constants.hpp"
#include "scan/tuple.hpp"

namespace omicsieve::scanning {

/// One gene's part in the squared bound: the largest `tail` of a tuple, plus each gene's `noise`.
struct BoundTerms {
  float tail = 0;
  float noise = 0;
};

class Screen {
 public:
  Screen(const association::NullModel& null, Index genes);

  /// The null model under which the method takes the statistic's mean and variance.
  const association::NullModel& reference() const { return reference_; }

  /// Different genes may be handled from different threads at once.
  bool knows(GeneId gene) const { return genes_[gene].is_known; }
  void learn(GeneId gene, std::optional<association::NullLaw> law);
  BoundTerms terms(GeneId gene, double log_cut);

  /// The second tier, which pays only at a log p so deep that the first leaves many tuples: a tail
  /// from the leading eigenvectors of the genes, which shows how far they reinforce each other.
  bool has_second_tier(double log_p) const;
  void learn_leading_part(GeneId gene, const kernels::Gram& kernel);
  double least_log_p(const Tuple& tuple, double statistic) const;

  static float bound(BoundTerms first, BoundTerms second, BoundTerms third) {
    const float tail = std::max(std::max(first.tail, second.tail), third.tail);
    return kFirstTierMargin * std::sqrt(tail + first.noise + second.noise + third.noise);
  }

 private:
  struct GeneLaw {
    bool is_known = false;
    std::optional<association::NullLaw> law;
    std::map<int, double> critical_values;  ///< By rung of a ladder of cuts.
    association::LeadingPart leading;
  };

  association::NullModel reference_;
  std::vector<GeneLaw> genes_;
};

}  // namespace omicsieve::scanning
