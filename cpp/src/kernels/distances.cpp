#include "kernels/distances.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "runtime/parallel.hpp"

namespace omicsieve::kernels {

using linalg::Dense;
using linalg::Vector;

namespace {

constexpr Index kTileRows = 16;
constexpr Index kTileColumns = 4;
using Lanes = Eigen::Array<double, kTileRows, 1>;

// Each run of kTileRows samples becomes one column, feature after feature, padded with zeros.
Dense pack(linalg::ConstDenseRef features) {
  const Index panels = (features.rows() + kTileRows - 1) / kTileRows;
  Dense packed = Dense::Zero(kTileRows * features.cols(), panels);
  for (Index k = 0; k < features.cols(); ++k) {
    for (Index panel = 0; panel < panels; ++panel) {
      const Index count = std::min(kTileRows, features.rows() - panel * kTileRows);
      packed.col(panel).segment(k * kTileRows, count) =
          features.col(k).segment(panel * kTileRows, count);
    }
  }
  return packed;
}

template <Metric metric>
void fill_panel(const Dense& packed, Index col_panel, Dense& distances) {
  const Index samples = distances.rows();
  for (Index row = col_panel * kTileRows; row < samples; row += kTileRows) {
    const Index rows = std::min(kTileRows, samples - row);
    const double* left = packed.col(row / kTileRows).data();
    for (Index offset = 0; offset < kTileRows; offset += kTileColumns) {
      const double* right = packed.col(col_panel).data() + offset;
      Lanes sums[kTileColumns] = {Lanes::Zero(), Lanes::Zero(), Lanes::Zero(), Lanes::Zero()};
      for (Index k = 0; k < packed.rows(); k += kTileRows) {
        const Lanes values = Eigen::Map<const Lanes>(left + k);
        for (Index j = 0; j < kTileColumns; ++j) {
          if constexpr (metric == Metric::manhattan) {
            sums[j] += (values - right[k + j]).abs();
          } else {
            sums[j] += (values - right[k + j]).square();
          }
        }
      }
      const Index col = col_panel * kTileRows + offset;
      for (Index j = 0; j < std::min(kTileColumns, samples - col); ++j) {
        distances.col(col + j).segment(row, rows) = sums[j].head(rows);
      }
    }
  }
}

// Rises with the distance, in steps of about 5%.
constexpr std::size_t kBins = 4096;
std::uint32_t bin_of(double distance) {
  const auto single = static_cast<float>(std::min(distance, 1e38));
  std::uint32_t bits;
  std::memcpy(&bits, &single, sizeof bits);
  return (bits >> 19) % kBins;
}

}  // namespace

Dense pairwise_distances(linalg::ConstDenseRef features, Metric metric) {
  const Dense packed = pack(features);
  Dense distances(features.rows(), features.rows());
  const auto fill = [&](Index panel) {
    runtime::checkpoint();
    if (metric == Metric::manhattan) return fill_panel<Metric::manhattan>(packed, panel, distances);
    fill_panel<Metric::squared_euclidean>(packed, panel, distances);
  };
  constexpr Index worth_threads = 10'000'000;
  if (distances.size() * features.cols() > worth_threads) {
    runtime::parallel_for(packed.cols(), fill);
  } else {
    for (Index panel = 0; panel < packed.cols(); ++panel) fill(panel);
  }
  return distances;
}

Vector distances_to(linalg::ConstDenseRef features, linalg::ConstVectorRef point, Metric metric) {
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(features.rows());
  for (Index k = 0; k < features.cols(); ++k) {
    if (metric == Metric::manhattan) {
      sums += (features.col(k).array() - point[k]).abs();
    } else {
      sums += (features.col(k).array() - point[k]).square();
    }
  }
  return sums;
}

double median_distance(Index samples, const std::function<const double*(Index)>& below) {
  const auto each_distance = [&](auto&& visit) {
    for (Index j = 0; j + 1 < samples; ++j) {
      runtime::checkpoint();
      const double* distances = below(j);
      for (Index i = 0; i < samples - j - 1; ++i) visit(distances[i]);
    }
  };
  std::vector<Index> counts(kBins);
  each_distance([&](double distance) { counts[bin_of(distance)] += distance > 0; });
  Index total = 0;
  for (const Index count : counts) total += count;
  if (total == 0) return 0;

  // Only the bins that hold the middle two are collected.
  std::uint32_t first = 0;
  Index before = 0;
  while (before + counts[first] <= (total - 1) / 2) before += counts[first++];
  std::uint32_t last = first;
  for (Index seen = before + counts[first]; seen <= total / 2;) seen += counts[++last];
  std::vector<double> middle;
  each_distance([&](double distance) {
    if (bin_of(distance) - first <= last - first && distance > 0) middle.push_back(distance);
  });
  const auto upper = middle.begin() + (total / 2 - before);
  std::nth_element(middle.begin(), upper, middle.end());
  return total % 2 ? *upper : (*upper + *std::max_element(middle.begin(), upper)) / 2;
}

}  // namespace omicsieve::kernels
