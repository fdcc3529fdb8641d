// What the null model needs to know of a kind of outcome before it fits one. A family gives its
// rules and its likelihood in one file of families/, and rules_of() lists it.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "study/family.hpp"

namespace omicsieve::study {

/// The defaults are those of a measurement.
class FamilyRules {
 public:
  virtual ~FamilyRules() = default;

  /// Refuses values that the family cannot take. Those of y are known to be finite.
  virtual void check(VectorView /*y*/, VectorView /*event*/) const {}

  virtual std::unique_ptr<OutcomeFamily> likelihood(VectorView y, VectorView event) const = 0;

  /// Whether y holds labels, any two of which are equally far apart.
  virtual bool has_classes() const { return false; }

  /// Whether the outcome comes with events. Then y alone can be neither compared within a subject
  /// nor fitted by least squares.
  virtual bool is_censored() const { return false; }
  /// If so, the likelihood of being censored.
  virtual std::unique_ptr<OutcomeFamily> censoring(VectorView /*y*/, VectorView /*event*/) const {
    return nullptr;
  }

  /// For each sample. A subject is represented by those of its samples that stand highest.
  using Standing = std::pair<double, double>;
  virtual std::vector<Standing> standings(VectorView y, VectorView /*event*/) const {
    return std::vector<Standing>(y.size);
  }

  /// The residuals' variances given the design, up to a factor. `basis` starts with the intercept.
  virtual linalg::Vector variances(VectorView y, VectorView /*event*/,
                                   const linalg::Dense& /*basis*/) const {
    return linalg::Vector::Ones(y.size);
  }
};

const FamilyRules& rules_of(Family family);

}  // namespace omicsieve::study
