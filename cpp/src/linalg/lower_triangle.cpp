#include "linalg/lower_triangle.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/blocks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::linalg {

namespace {

constexpr Index kPanelWidth = LowerTriangle::width;
constexpr Index kColumnsUnchecked = 32 * kPanelWidth;
constexpr Index kSharedFrom = 1000;  // A smaller triangle takes less than waking a thread.

// The rows of a panel that are taken at once: one register, so that a panel's sums fit the others.
template <class T>
constexpr Index kLanes = std::clamp<Index>(EIGEN_MAX_ALIGN_BYTES / sizeof(T), 2, kPanelWidth);
template <class T>
using Stripe = Eigen::Array<T, kLanes<T>, 1>;

template <class T>
EIGEN_ALWAYS_INLINE void store(const Stripe<T>& stripe, T* first) {
  Stripe<T>::Map(first) = stripe;
}

// Adds the sum of stripe j to totals[j]. A transposition is cheaper than summing each across.
template <class T>
EIGEN_ALWAYS_INLINE void add_sums(const Stripe<T>* stripes, T* totals) {
#pragma GCC unroll 4
  for (Index first = 0; first < kPanelWidth; first += kLanes<T>) {
    Eigen::Array<T, kLanes<T>, kLanes<T>> square;
#pragma GCC unroll 8
    for (Index j = 0; j < kLanes<T>; ++j) square.col(j) = stripes[first + j];
    square.transposeInPlace();
    Stripe<T> total(totals + first);
#pragma GCC unroll 8
    for (Index j = 0; j < kLanes<T>; ++j) total += square.col(j);
    store(total, totals + first);
  }
}

// Adds the product of a panel, and of its mirror image, with a vector. All start at its top row.
template <class T>
[[gnu::flatten]] void add_panel_product(const T* panel, Index height, const T* vector, T* product) {
  const Eigen::Array<T, kPanelWidth, 1> top(vector);
  Stripe<T> across[kPanelWidth];
  for (Stripe<T>& sum : across) sum.setZero();
  for (Index row = 0; row < height; row += kLanes<T>) {
    const Stripe<T> factors(vector + row);
    // Two sums, since one would wait for itself.
    Stripe<T> down[] = {Stripe<T>(product + row), Stripe<T>::Zero()};
#pragma GCC unroll 8
    for (Index j = 0; j < kPanelWidth; ++j) {
      const Stripe<T> entries(panel + j * height + row);
      across[j] += entries * factors;
      down[j % 2] += entries * top[j];
    }
    if (row >= kPanelWidth) store<T>(down[0] + down[1], product + row);
  }
  add_sums(across, product);
}

// Subtracts down across' from a panel, and adds up the squares as add_panel_product() would.
template <class T>
[[gnu::flatten]] void subtract_from_panel(T* panel, Index height, const T* down, const T* across,
                                          Index stride, Index rank, T* squares) {
  Stripe<T> mirrored[kPanelWidth];
  for (Stripe<T>& sum : mirrored) sum.setZero();
  for (Index row = 0; row < height; row += kLanes<T>) {
    Stripe<T> block[kPanelWidth];
#pragma GCC unroll 8
    for (Index j = 0; j < kPanelWidth; ++j) block[j] = Stripe<T>(panel + j * height + row);
    for (Index k = 0; k < rank; ++k) {
      const Stripe<T> factors(down + k * stride + row);
#pragma GCC unroll 8
      for (Index j = 0; j < kPanelWidth; ++j) block[j] -= factors * across[k * stride + j];
    }
    Stripe<T> own(squares + row);
#pragma GCC unroll 8
    for (Index j = 0; j < kPanelWidth; ++j) {
      store(block[j], panel + j * height + row);
      own += block[j].square();
      mirrored[j] += block[j].square();
    }
    if (row >= kPanelWidth) store(own, squares + row);
  }
  add_sums(mirrored, squares);
}

// What two panels add to the trace of their matrices' product.
template <class T>
[[gnu::flatten]] T panel_inner_product(const T* left, const T* right, Index height) {
  Stripe<T> sums[kPanelWidth];
  for (Stripe<T>& sum : sums) sum.setZero();
  for (Index j = 0; j < kPanelWidth; ++j) {
    for (Index at = j * height; at < j * height + kPanelWidth; at += kLanes<T>) {
      sums[j] -= T(0.5) * Stripe<T>(left + at) * Stripe<T>(right + at);
    }
  }
  for (Index first = 0; first < height * kPanelWidth; first += kPanelWidth * kLanes<T>) {
#pragma GCC unroll 8
    for (Index j = 0; j < kPanelWidth; ++j) {
      const Index at = first + j * kLanes<T>;
      sums[j] += Stripe<T>(left + at) * Stripe<T>(right + at);
    }
  }
  for (Index j = 1; j < kPanelWidth; ++j) sums[0] += sums[j];
  return 2 * sums[0].sum();
}

// Calls visit(top, total) for each panel, which adds its part. A large triangle is cut into shares
// of equal area, by its size alone, and each has a total of its own.
template <class Total, class Visit>
Total sum_over_panels(Index padded, Total zero, Visit visit) {
  const auto add_panels = [&](Index begin, Index end, Total& total) {
    for (Index top = begin; top < end; top += kPanelWidth) {
      if (top % kColumnsUnchecked == 0) runtime::checkpoint();
      visit(top, total);
    }
  };
  const Index shares = 2 * std::min<Index>(padded / kSharedFrom, 4);
  if (shares == 0) {
    add_panels(0, padded, zero);
    return zero;
  }
  const auto start = [&](Index share) {
    const double left = std::sqrt(1 - static_cast<double>(share) / static_cast<double>(shares));
    return padded - LowerTriangle::top_of(static_cast<Index>(left * static_cast<double>(padded)));
  };
  std::vector<Total> totals(static_cast<std::size_t>(shares), zero);
  runtime::parallel_for(shares, [&](Index share) {
    add_panels(start(share), start(share + 1), totals.data()[share]);
  });
  for (const Total& total : totals) zero += total;
  return zero;
}

}  // namespace

template <class T>
Triangle<T>::Triangle(Index size)
    : size_(size), padded_(top_of(size + width - 1)), values_(start_of(padded_)) {
  for (Index j = 0; padded_ > size && j < padded_; ++j) {
    const Index padding = j < size ? padded_ - size : width;
    std::fill_n(values_.data() + start_of(j + 1) - padding, padding, T(0));
  }
}

template <class T>
Triangle<T>::Triangle(MatrixView symmetric) : Triangle(symmetric.rows) {
  if (symmetric.col_stride == 1) std::swap(symmetric.row_stride, symmetric.col_stride);
  runtime::parallel_columns(size_, size_, [&](Index j) {
    T* const target = &values_[start_of(j)];
    for (Index top = top_of(j), i = top; i < size_; ++i) target[i - top] = T(symmetric(i, j));
  });
}

template <class T>
std::vector<Index> Triangle<T>::diagonal_positions() const {
  std::vector<Index> positions(static_cast<std::size_t>(size_));
  for (Index j = 0; j < size_; ++j) positions.data()[j] = from_diagonal(j) - values_.data();
  return positions;
}

template <class T>
double Triangle<T>::trace() const {
  double total = 0;
  for (Index j = 0; j < size_; ++j) total += *from_diagonal(j);
  return total;
}

template <class T>
auto Triangle<T>::padded(ConstColumnsRef vectors) const -> Columns {
  Columns longer = Columns::Zero(padded_, vectors.cols());
  longer.topRows(size_) = vectors;
  return longer;
}

template <class T>
auto Triangle<T>::times(ConstColumnsRef vectors) const -> Columns {
  const Columns factors = padded(vectors);
  const auto add = [&](Index top, Columns& products) {
    for (Index k = 0; k < vectors.cols(); ++k) {
      add_panel_product(from_diagonal(top), padded_ - top, &factors(top, k), &products(top, k));
    }
  };
  return sum_over_panels<Columns>(padded_, Columns::Zero(padded_, vectors.cols()), add)
      .topRows(size_);
}

template <class T>
auto Triangle<T>::subtract(ConstColumnsRef left, ConstColumnsRef right) -> Values {
  const Columns down = padded(left), across = padded(right);
  const auto add = [&](Index top, Values& sums) {
    subtract_from_panel(&values_[start_of(top)], padded_ - top, down.data() + top,
                        across.data() + top, padded_, down.cols(), &sums[top]);
  };
  const Values squares = sum_over_panels<Values>(padded_, Values::Zero(padded_), add);
  // To the last bit, so that whole() changes no product.
  mirror_squares();
  return squares.head(size_);
}

template <class T>
void Triangle<T>::mirror_squares() {
  for (Index top = 0; top < padded_; top += width) {
    T* const square = &values_[start_of(top)];
    const Index height = padded_ - top;
    for (Index j = 1; j < width; ++j) {
      for (Index i = 0; i < j; ++i) square[j * height + i] = square[i * height + j];
    }
  }
}

template <class T>
auto Triangle<T>::lower_half() const -> Columns {
  Columns copy(size_, size_);
  runtime::parallel_columns(size_, size_, [&](Index j) {
    std::copy_n(&values_[start_of(j)], size_ - top_of(j), &copy(top_of(j), j));
  });
  return copy;
}

template <class T>
std::optional<double> Triangle<T>::invert() {
  Columns square = lower_half();
  const std::optional<double> log_determinant = invert_definite<T>(square);
  runtime::parallel_columns(size_, size_, [&](Index j) {
    std::copy_n(&square(j, j), size_ - j, &values_[start_of(j) + j % width]);
  });
  mirror_squares();
  return log_determinant;
}

template <class T>
auto Triangle<T>::whole() const -> Columns {
  Columns copy = lower_half();
  mirror_lower(copy);
  return copy;
}

template <class T>
Triangle<T> Triangle<T>::sum(Span<Triangle> terms, ConstVectorRef weights) {
  using Chunk = Eigen::Array<T, width * kLanes<T>, 1>;
  constexpr Index chunk = Chunk::SizeAtCompileTime;
  Triangle total(terms[0].size());
  runtime::parallel_tiles(total.values_.size(), Index{1} << 18, [&](Index first, Index count) {
    for (Index at = first; at < first + count; at += chunk) {
      Chunk part = Chunk::Zero();
      for (Index k = 0; k < terms.size; ++k) {
        if (weights[k] != 0) part += T(weights[k]) * Chunk::Map(&terms[k].values_[at]);
      }
      Chunk::Map(&total.values_[at]) = part;
    }
  });
  return total;
}

template <class T>
Dense Triangle<T>::inner_products(Span<Triangle> left, Span<Triangle> right) {
  const bool is_symmetric = left.begin() == right.begin() && left.size == right.size;
  const Index padded = left[0].padded_;
  const auto add = [&](Index top, Dense& sums) {
    for (Index k = 0; k < right.size; ++k) {
      for (Index j = is_symmetric ? k : 0; j < left.size; ++j) {
        sums(j, k) += panel_inner_product(left[j].from_diagonal(top), right[k].from_diagonal(top),
                                          padded - top);
      }
    }
  };
  Dense products = sum_over_panels<Dense>(padded, Dense::Zero(left.size, right.size), add);
  if (is_symmetric) mirror_lower(products);
  return products;
}

template class Triangle<double>;
template class Triangle<float>;

}  // namespace omicsieve::linalg
