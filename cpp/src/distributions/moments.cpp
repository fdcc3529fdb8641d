#include "distributions/moments.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

namespace omicsieve::distributions {

namespace {

constexpr int highest_power = 8;

// The sizes of blocks in falling order, padded with zeros.
using Blocks = std::array<int, highest_power>;

constexpr std::array<Blocks, pattern_count> patterns{{{4},
                                                      {2, 2},
                                                      {6},
                                                      {4, 2},
                                                      {3, 3},
                                                      {2, 2, 2},
                                                      {8},
                                                      {6, 2},
                                                      {5, 3},
                                                      {4, 4},
                                                      {4, 2, 2},
                                                      {3, 3, 2},
                                                      {2, 2, 2, 2}}};

int order_of(const Blocks& blocks) { return std::accumulate(blocks.begin(), blocks.end(), 0) / 2; }

int count_of(const Blocks& blocks) {
  return static_cast<int>(std::find(blocks.begin(), blocks.end(), 0) - blocks.begin());
}

Blocks sorted(Blocks blocks) {
  std::sort(blocks.rbegin(), blocks.rend());
  return blocks;
}

// The moment of this order of a chi-square with `freedom` degrees of freedom.
double chi2_moment(Index freedom, int order) {
  double moment = 1;
  for (int k = 0; k < order; ++k) moment *= static_cast<double>(freedom + 2 * k);
  return moment;
}

// A polynomial in moments: each key lists the orders of the moments in one product.
using Polynomial = std::map<Blocks, double>;

void add_product(Polynomial& sum, const Polynomial& left, const Polynomial& right, double factor) {
  for (const auto& [first, first_coefficient] : left) {
    for (const auto& [second, second_coefficient] : right) {
      Blocks joined = first;
      std::copy_n(second.begin(), count_of(second), joined.begin() + count_of(first));
      sum[sorted(joined)] += factor * first_coefficient * second_coefficient;
    }
  }
}

// Each pattern's product of cumulants, in terms of moments.
std::vector<Polynomial> expand_patterns() {
  std::vector<Polynomial> cumulants(highest_power + 1);
  for (int order = 1; order <= highest_power; ++order) {
    cumulants[order][Blocks{order}] = 1;
    double binomial = 1;
    for (int lower = 1; lower < order; ++lower) {
      add_product(cumulants[order], cumulants[lower], {{Blocks{order - lower}, 1}}, -binomial);
      binomial = binomial * (order - lower) / lower;
    }
  }
  std::vector<Polynomial> expansions;
  for (const Blocks& pattern : patterns) {
    Polynomial product{{Blocks{}, 1}};
    for (int k = 0; k < count_of(pattern); ++k) {
      const Polynomial earlier = std::exchange(product, {});
      add_product(product, earlier, cumulants[pattern[k]], 1);
    }
    expansions.push_back(std::move(product));
  }
  return expansions;
}

// Means of products of powers of the scores, each power at a different sample.
class DistinctMeans {
 public:
  explicit DistinctMeans(const PowerSums& sums) : samples_(Index(sums[0])), power_sums_(sums) {}

  double mean(const Blocks& powers) {
    // With too few samples no term has this many different indices, and any value will do.
    if (count_of(powers) > samples_) return 0;
    double mean = sum(powers);
    for (int k = 0; k < count_of(powers); ++k) mean /= static_cast<double>(samples_ - k);
    return mean;
  }

 private:
  // The last index runs over every sample, less the cases where it meets another index.
  double sum(const Blocks& powers) {
    const int count = count_of(powers);
    if (count == 0) return 1;
    if (const auto found = sums_.find(powers); found != sums_.end()) return found->second;
    Blocks rest = powers;
    const int last = std::exchange(rest[count - 1], 0);
    double total = power_sums_[last] * sum(rest);
    for (int k = 0; k < count - 1; ++k) {
      Blocks met = rest;
      met[k] += last;
      total -= sum(sorted(met));
    }
    return sums_[powers] = total;
  }

  Index samples_;
  PowerSums power_sums_;
  std::map<Blocks, double> sums_;
};

}  // namespace

MomentWeights spherical_weights(Index freedom) {
  MomentWeights weights{};
  for (std::size_t k = 0; k < pattern_count; ++k) {
    if (patterns[k][0] == 2) weights[k] = 1 / chi2_moment(freedom, order_of(patterns[k]));
  }
  return weights;
}

PowerSums power_sums(linalg::ConstVectorRef scores, linalg::ConstVectorRef deviations) {
  linalg::Vector residuals = scores.cwiseProduct(deviations);
  residuals = (residuals.array() - residuals.mean()).matrix().normalized();
  Eigen::ArrayXd power = Eigen::ArrayXd::Ones(scores.size()), expected = power;
  PowerSums sums;
  for (double& sum : sums) {
    sum = power.sum() / expected.mean();
    power *= residuals.array();
    expected *= deviations.array();
  }
  return sums;
}

MomentWeights permutation_weights(const PowerSums& sums, Index freedom) {
  static const std::vector<Polynomial> expansions = expand_patterns();
  DistinctMeans means(sums);
  const Index whole = Index(sums[0]) - 1;
  MomentWeights weights{};
  for (std::size_t k = 0; k < pattern_count; ++k) {
    for (const auto& [powers, coefficient] : expansions[k]) {
      weights[k] += coefficient * means.mean(powers);
    }
    // Permuted scores lose part of their length to the covariates, and real ones do not.
    const int order = order_of(patterns[k]);
    weights[k] *= chi2_moment(whole, order) / chi2_moment(freedom, order);
    // Residuals mix the errors, which makes their higher cumulants look more normal than they are.
    for (const int block : patterns[k]) {
      if (block > 2) weights[k] *= std::pow(double(whole) / double(freedom), block / 2.0);
    }
  }
  return weights;
}

PatternAccumulator::PatternAccumulator(linalg::Vector diagonal, linalg::Vector spread,
                                       linalg::Vector row_norms)
    : diagonal_(std::move(diagonal)),
      spread_(std::move(spread)),
      row_norms_(std::move(row_norms)),
      rounded_diagonal_(diagonal_.cast<float>()) {}

template <class T>
void PatternAccumulator::add(Index length, const T* diagonal, const T* matrix, const T* square) {
  T aaa = 0, daaa = 0, aad = 0, aaaa = 0, ab = 0, dab = 0, aab = 0, bb = 0;
#pragma omp simd reduction(+ : aaa, daaa, aad, aaaa, ab, dab, aab, bb)
  for (Index i = 0; i < length; ++i) {
    const T a = matrix[i], b = square[i], d = diagonal[i], aa = a * a;
    aaa += aa * a;
    daaa += aa * (a * d);
    aad += aa * d;
    aaaa += aa * aa;
    ab += a * b;
    dab += (a * d) * b;
    aab += aa * b;
    bb += b * b;
  }
  // Entries below the diagonal count twice, and the diagonal once.
  const double d = diagonal[0], b = square[0], dd = d * d;
  aaa_ += 2 * aaa - dd * d;
  daaa_ += daaa + d * aaa - dd * dd;
  daad_ += 2 * d * aad - dd * dd;
  aaaa_ += 2 * aaaa - dd * dd;
  ab_ += 2 * ab - d * b;
  dab_ += dab + d * ab - dd * b;
  aab_ += 2 * aab - dd * b;
  bb_ += 2 * bb - b * b;
}

void PatternAccumulator::add(Index column, const double* matrix, const double* square) {
  add(diagonal_.size() - column, &diagonal_[column], matrix, square);
}

void PatternAccumulator::add(Index column, const float* matrix, const float* square) {
  add(diagonal_.size() - column, &rounded_diagonal_[column], matrix, square);
}

void PatternAccumulator::correct(Index row, double weight, const linalg::Vector& matrix,
                                 const linalg::Vector& estimated, const linalg::Vector& square) {
  const linalg::Vector change = weight * (square - estimated);
  const double ab = matrix.dot(change);
  ab_ += ab;
  dab_ += diagonal_[row] * ab;
  aab_ += matrix.cwiseAbs2().dot(change);
  bb_ += (square + estimated).dot(change);
}

PatternSums PatternAccumulator::sums() const {
  const auto d = diagonal_.array(), b = row_norms_.array(), spread = spread_.array();
  const double dd = d.square().sum(), aa = b.sum();
  // The factors count the pairings of indices that give the same sum.
  return {dd,
          2 * aa,
          d.cube().sum(),
          12 * (d * b).sum(),
          4 * aaa_ + 6 * (d * spread).sum(),
          8 * ab_,
          d.square().square().sum(),
          24 * (d.square() * b).sum(),
          24 * (d.square() * spread).sum() + 32 * daaa_,
          3 * dd * dd + 24 * daad_ + 8 * aaaa_,
          12 * dd * aa + 96 * dab_ + 48 * b.square().sum(),
          96 * aab_ + 48 * spread.square().sum() + 96 * (b * spread).sum(),
          48 * bb_ + 12 * aa * aa};
}

Shape shape_of(const PatternSums& sums, const MomentWeights& weights) {
  std::array<double, 5> moments{};
  for (std::size_t k = 0; k < pattern_count; ++k) {
    moments[order_of(patterns[k])] += sums[k] * weights[k];
  }
  if (!(moments[2] > 0)) return {};
  const double deviation = std::sqrt(moments[2]);
  return {deviation, moments[3] / moments[2] / deviation, moments[4] / moments[2] / moments[2]};
}

}  // namespace omicsieve::distributions
