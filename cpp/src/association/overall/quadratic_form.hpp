// The matrix of the overall statistic: the sum of all components, off the covariates and centred.
#pragma once

#include <memory>
#include <vector>

#include "association/overall/null_model.hpp"
#include "distributions/moments.hpp"
#include "kernels/gram.hpp"

namespace omicsieve::association {

using Grams = std::vector<const kernels::Gram*>;

/// A = P(M - μI)P for the whitened sum M of the components, where P projects off the covariates and
/// μ makes the trace zero. So s'As has mean zero under the null hypothesis. A test that does not
/// use the diagonal first takes that of PMP from M, which keeps the mean at zero when the scores
/// have unequal variances.
class QuadraticForm {
 public:
  /// `layers` cover all samples, or those that `null` keeps. `null` must outlive the form.
  static std::unique_ptr<QuadraticForm> of(const NullModel& null, const Grams& layers);
  virtual ~QuadraticForm() = default;

  const NullModel& null() const { return null_; }
  /// μ, the mean of s'Ms.
  double mean() const { return mean_; }
  /// Whether every unit s gives the same value, as when the covariates span the kernels.
  bool is_degenerate() const { return degenerate_; }

  virtual linalg::Vector times(linalg::ConstVectorRef vector) const = 0;
  double value(linalg::ConstVectorRef scores) const { return scores.dot(times(scores)); }
  /// The diagonal of A².
  const linalg::Vector& row_norms() const { return row_norms_; }

  /// Whether A² would cost so much more than the rest of a test that it is estimated.
  virtual bool is_costly_to_square() const { return false; }
  /// Only if so, it needs orthonormal directions that hold A's leading eigenvectors, and A times
  /// those.
  virtual distributions::PatternSums patterns(linalg::ConstDenseRef directions,
                                              linalg::ConstDenseRef images) const = 0;

  /// log Pr[s'As > value] for s uniform on the sphere, from the whole spectrum.
  virtual double exact_log_tail(double value) const = 0;

 protected:
  explicit QuadraticForm(const NullModel& null) : null_(null) {}

  /// W such that A = M + diag(shift) - WU' - UW', from MU and M's diagonal. Sets μ and the shift.
  linalg::Dense correction(linalg::Dense times_basis, const linalg::Vector& diagonal);
  distributions::PatternAccumulator accumulator() const;

  const NullModel& null_;
  double mean_ = 0;
  bool degenerate_ = false;
  linalg::Vector shift_, diagonal_, row_norms_;
};

/// Whether the overall test takes whole kernels in single precision, so that they may be kept so.
bool takes_rounded(Method method, Index samples);

/// Nothing, unless every layer is a factor and so is their sum, with few enough columns.
std::unique_ptr<QuadraticForm> factored_form(const NullModel& null, const Grams& layers);
std::unique_ptr<QuadraticForm> whole_form(const NullModel& null, const Grams& layers);

/// S such that s'As is the sum of M∘S, for every M on the kept samples and before whitening.
linalg::Dense score_matrix(const NullModel& null, linalg::ConstVectorRef scores);

}  // namespace omicsieve::association
