// Vector kernels on columns that are zero-padded to whole SIMD vectors, and so have no edge cases.
#pragma once

#include "grace/design.hpp"

namespace omicsieve::grace {

/// Rounds up to whole SIMD vectors of any width.
constexpr Index padded(Index count) { return (count + 15) / 16 * 16; }

template <class Scalar>
using Chunk = Eigen::Array<Scalar, 16, 1>;

/// to -= factor * from, for a padded count.
template <class Scalar>
void subtract_multiple(Scalar factor, const Scalar* from, Scalar* to, Index count) {
  for (Index i = 0; i < count; i += 16) {
    Eigen::Map<Chunk<Scalar>>(to + i) -= factor * Eigen::Map<const Chunk<Scalar>>(from + i);
  }
}

/// A sum of multiples of columns, taken four at a time to spare loads and stores of the total.
template <class Scalar>
class ColumnSum {
 public:
  /// Adds to `total`, of padded length `count`, by the time that it goes out of scope.
  ColumnSum(Scalar* total, Index count) : total_(total), count_(count) {}
  ColumnSum(const ColumnSum&) = delete;
  ColumnSum& operator=(const ColumnSum&) = delete;
  ~ColumnSum() {
    for (int k = 0; k < waiting_; ++k) subtract_multiple(-factors_[k], columns_[k], total_, count_);
  }

  EIGEN_ALWAYS_INLINE void add(double factor, const Scalar* column) {
    factors_[waiting_] = static_cast<Scalar>(factor);
    columns_[waiting_] = column;
    waiting_ += factor != 0;
    if (waiting_ < 4) return;
    waiting_ = 0;
    const Scalar a = factors_[0], b = factors_[1], c = factors_[2], d = factors_[3];
    const Scalar *w = columns_[0], *x = columns_[1], *y = columns_[2], *z = columns_[3];
    Scalar* total = total_;
    using In = Eigen::Map<const Chunk<Scalar>>;
    for (Index i = 0, count = count_; i < count; i += 16) {
      Eigen::Map<Chunk<Scalar>>(total + i) +=
          (a * In(w + i) + b * In(x + i)) + (c * In(y + i) + d * In(z + i));
    }
  }

 private:
  Scalar* total_;
  Index count_;
  int waiting_ = 0;
  Scalar factors_[4];
  const Scalar* columns_[4];
};

}  // namespace omicsieve::grace
