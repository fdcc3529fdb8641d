// The moments of s'As up to the fourth, for a symmetric A with zero trace and zero row sums.
//
// Expanding (s'As)^k gives a sum over the ways in which 2k indices can coincide. Each pattern is
// the product of a sum over A's entries and a weight that depends on s alone: under permutation,
// one of Tukey's polykays. Patterns are grouped by the sizes of their blocks of equal indices.
#pragma once

#include <array>

#include "linalg/types.hpp"

namespace omicsieve::distributions {

/// 4, 22; 6, 42, 33, 222; 8, 62, 53, 44, 422, 332, 2222. A block of one index sums to zero.
constexpr std::size_t pattern_count = 13;
using MomentWeights = std::array<double, pattern_count>;
using PatternSums = std::array<double, pattern_count>;

/// For s uniform on the unit sphere in `freedom` dimensions, as normal errors make it.
MomentWeights spherical_weights(Index freedom);

/// The sums of the powers 0 to 8 of scores that sum to zero and have unit length.
using PowerSums = std::array<double, 9>;

/// Of the residuals `scores` times `deviations`, pooled as if they had equal variances: each power
/// counts a score as much as the statistic's moments will. `deviations` have a mean square of 1.
PowerSums power_sums(linalg::ConstVectorRef scores, linalg::ConstVectorRef deviations);

/// For a random order of scores with these sums. The weights are exact without covariates, and
/// otherwise allow for the `freedom` dimensions that they leave.
MomentWeights permutation_weights(const PowerSums& sums, Index freedom);

/// The traces of A² and A³, which are among the sums.
inline std::array<double, 2> traces_of(const PatternSums& sums) {
  return {sums[1] / 2, sums[5] / 8};
}

/// Adds up A's pattern sums from the lower triangles of A and A², a column at a time.
class PatternAccumulator {
 public:
  /// `spread` is A times its diagonal, and `row_norms` the diagonal of A².
  PatternAccumulator(linalg::Vector diagonal, linalg::Vector spread, linalg::Vector row_norms);

  /// Both columns start at the diagonal.
  void add(Index column, const double* matrix, const double* square);
  void add(Index column, const float* matrix, const float* square);
  /// Puts right a whole row of A² that was added as `estimated`, and with it so many like rows.
  void correct(Index row, double weight, const linalg::Vector& matrix,
               const linalg::Vector& estimated, const linalg::Vector& square);
  PatternSums sums() const;

 private:
  template <class T>
  void add(Index length, const T* diagonal, const T* matrix, const T* square);

  linalg::Vector diagonal_, spread_, row_norms_;
  linalg::VectorF rounded_diagonal_;
  // Sums over all entries of products of a = A, b = A² and d, the diagonal of A at either index.
  double aaa_ = 0, daaa_ = 0, daad_ = 0, aaaa_ = 0, ab_ = 0, dab_ = 0, aab_ = 0, bb_ = 0;
};

/// Of a distribution with mean zero.
struct Shape {
  double deviation = 0;
  double skewness = 0;
  double kurtosis = 3;
};

Shape shape_of(const PatternSums& sums, const MomentWeights& weights);

}  // namespace omicsieve::distributions
