#include "knockoffs/clusters.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <unordered_map>

#include "knockoffs/constants.hpp"
#include "knockoffs/rounded_pairs.hpp"
#include "linalg/dense.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::knockoffs {
namespace {

constexpr Index kBand = 1024;
constexpr Index kRun = 64;  // Correlations that one vectorized test can pass over.

bool stronger(const Pair& a, const Pair& b) { return a.strength > b.strength; }

/// A stable radix sort, strongest first. Positive floats order as their bits do.
void sort_by_strength(std::vector<Pair>& pairs) {
  std::vector<Pair> sorted(pairs.size());
  for (int shift = 0; shift < 32; shift += 8) {
    const auto digit = [shift](const Pair& pair) {
      std::uint32_t bits;
      std::memcpy(&bits, &pair.strength, sizeof bits);
      return (~bits >> shift) % 256;
    };
    std::array<std::size_t, 257> starts{};
    for (const Pair& pair : pairs) ++starts[digit(pair) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Pair& pair : pairs) sorted[starts[digit(pair)]++] = pair;
    pairs.swap(sorted);
  }
}

/// Calls visit(earlier, later, size) as visit_likely_pairs() would, from exact matrix products.
template <class Visit>
void visit_strong_pairs(linalg::ConstDenseFRef columns, const linalg::VectorF& limits,
                        Visit&& visit) {
  const Index genes = columns.cols(), panel = genes > 4096 ? 384 : 96;
  const Index panels = (genes + panel - 1) / panel;
  runtime::parallel_for(panels, [&](Index task) {
    const Index first = (panels - 1 - task) * panel;  // The longest tasks start first.
    const Index width = std::min(panel, genes - first), end = first + width;
    linalg::DenseF products(std::min(kBand, end), width);
    for (Index top = 0; top < end; top += kBand) {
      runtime::checkpoint();
      const Index height = std::min(kBand, end - top);
      linalg::gemm(columns.middleCols(top, height), linalg::Op::transpose,
                   columns.middleCols(first, width), linalg::Op::none, products.topRows(height));
      for (Index gene = std::max(first, top + 1); gene < end; ++gene) {
        const auto earlier = products.col(gene - first).head(std::min(height, gene - top));
        for (Index start = 0; start < earlier.size(); start += kRun) {
          const auto run = earlier.segment(start, std::min(kRun, earlier.size() - start));
          if (run.cwiseAbs().maxCoeff() <= limits[gene]) continue;
          for (Index at = 0; at < run.size(); ++at) {
            visit(top + start + at, gene, std::abs(run[at]));
          }
        }
      }
    }
  });
}

}  // namespace

std::vector<Pair> strong_pairs(linalg::ConstDenseFRef columns, double threshold) {
  // Each gene's pairs with earlier ones, the strongest first, and what another must exceed.
  std::vector<std::vector<Pair>> found(columns.cols());
  linalg::VectorF limits = linalg::VectorF::Constant(columns.cols(), threshold);
  const auto offer = [&](Index earlier, Index later, float strength) {
    if (strength <= limits[later]) return;
    std::vector<Pair>& own = found[later];
    const Pair pair{strength, static_cast<std::int32_t>(earlier), static_cast<std::int32_t>(later)};
    if (Index(own.size()) == kPairsPerGene) own.pop_back();
    own.insert(std::upper_bound(own.begin(), own.end(), pair, stronger), pair);
    if (Index(own.size()) == kPairsPerGene) limits[later] = own.back().strength;
  };
  const bool screened = visit_likely_pairs(columns, limits, [&](Index earlier, Index later) {
    offer(earlier, later, std::abs(columns.col(earlier).dot(columns.col(later))));
  });
  if (!screened) visit_strong_pairs(columns, limits, offer);
  std::vector<Pair> pairs;
  for (const auto& some : found) pairs.insert(pairs.end(), some.begin(), some.end());
  sort_by_strength(pairs);
  return pairs;
}

Labels renumber(IndexView labels) {
  std::unordered_map<std::int64_t, std::int64_t> numbers;
  Labels result;
  for (const std::int64_t label : labels) {
    result.push_back(numbers.try_emplace(label, numbers.size()).first->second);
  }
  return result;
}

Labels merge(const Labels& sets, const std::vector<Pair>& pairs, Index limit) {
  Labels parents(sets.size());
  std::iota(parents.begin(), parents.end(), 0);
  std::vector<Index> sizes(sets.size());
  for (const std::int64_t set : sets) ++sizes[set];
  const auto root = [&](std::int64_t set) {
    while (parents[set] != set) set = parents[set] = parents[parents[set]];
    return set;
  };
  for (const Pair& pair : pairs) {
    const std::int64_t a = root(sets[pair.first]), b = root(sets[pair.second]);
    if (a == b || sizes[a] + sizes[b] > limit) continue;
    parents[b] = a;
    sizes[a] += sizes[b];
  }
  Labels roots(sets.size());
  std::transform(sets.begin(), sets.end(), roots.begin(), root);
  return renumber(roots);
}

std::vector<std::vector<Index>> members(const Labels& sets) {
  std::vector<std::vector<Index>> genes(1 + *std::max_element(sets.begin(), sets.end()));
  for (std::size_t gene = 0; gene < sets.size(); ++gene) genes[sets[gene]].push_back(gene);
  return genes;
}

}  // namespace omicsieve::knockoffs
