#include "knockoffs/rounded_pairs.hpp"

#ifdef __AVX2__

#include <immintrin.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "runtime/parallel.hpp"

namespace omicsieve::knockoffs {
namespace {

// A step multiplies four rows of kStrip columns, signed, by those of kQuad columns, with kOffset
// added. It sums each two rows into a lane of 16 bits, which is emptied after kLaneSteps steps.
constexpr Index kStrip = 16, kQuad = 4, kLaneSteps = 16;
// No entry is larger in size, so that two products fit a lane: 2 × 180 × 90 < 2¹⁵.
constexpr int kOffset = 90;
// Of a lane's rows before rounding, so that their products fit too: (178 + √32 / 2)² < 2¹⁵.
constexpr float kLaneLength = 178;
// One exact product out of the cache costs as much as about this many in a matrix product.
constexpr double kExactCost = 50;

class RoundedColumns {
 public:
  explicit RoundedColumns(linalg::ConstDenseFRef columns)
      : steps_((columns.rows() + 3) / 4),
        runs_((steps_ + kLaneSteps - 1) / kLaneSteps),
        strips_((columns.cols() + kStrip - 1) / kStrip),
        signed_(4 * kStrip * steps_, strips_),
        shifted_(4 * steps_, kStrip * strips_),
        starts_(2 * kStrip * runs_, strips_),
        units_(kStrip * strips_),
        errors_(kStrip * strips_) {
    runtime::parallel_tiles(strips_, 8, [&](Index first, Index count) {
      Eigen::ArrayXf values(4 * kLaneSteps * runs_);
      for (Index column = kStrip * first; column < kStrip * (first + count); ++column) {
        values.setZero();
        if (column < columns.cols()) values.head(columns.rows()) = columns.col(column);
        round(column, values);
      }
    });
  }

  double mean_error() const { return errors_.mean(); }

  /// For the columns of a strip and kQuad from `first`: a bit for each product that may pass its
  /// limit, kStrip bits for each of the latter.
  std::uint64_t likely(Index strip, Index first, const float* limits) const {
    const auto load = [](const void* at) {
      return _mm256_loadu_si256(static_cast<const __m256i*>(at));
    };
    const std::int8_t* rows = &signed_(0, strip);
    const std::uint8_t* others = &shifted_(0, first);
    const Index stride = shifted_.rows();
    __m256i totals[kQuad][2] = {}, lanes[kQuad][2];
    for (Index run = 0, step = 0; run < runs_; ++run) {
      for (auto& lane : lanes) {
        for (int half = 0; half < 2; ++half) {
          lane[half] = load(&starts_(kStrip * (2 * run + half), strip));
        }
      }
      for (const Index end = std::min(step + kLaneSteps, steps_); step < end; ++step) {
        const __m256i low = load(rows + 64 * step), high = load(rows + 64 * step + 32);
        for (int j = 0; j < kQuad; ++j) {
          std::int32_t four;
          std::memcpy(&four, others + j * stride + 4 * step, sizeof four);
          const __m256i other = _mm256_set1_epi32(four);
          lanes[j][0] = _mm256_add_epi16(lanes[j][0], _mm256_maddubs_epi16(other, low));
          lanes[j][1] = _mm256_add_epi16(lanes[j][1], _mm256_maddubs_epi16(other, high));
        }
      }
      for (int j = 0; j < kQuad; ++j) {
        for (int half = 0; half < 2; ++half) {
          const __m256i sums = _mm256_madd_epi16(lanes[j][half], _mm256_set1_epi16(1));
          totals[j][half] = _mm256_add_epi32(totals[j][half], sums);
        }
      }
    }
    std::uint64_t bits = 0;
    for (int j = 0; j < kQuad; ++j) {
      for (int half = 0; half < 2; ++half) {
        const Index at = kStrip * strip + 8 * half;
        const __m256 bound = _mm256_cvtepi32_ps(_mm256_abs_epi32(totals[j][half])) *
                                 _mm256_loadu_ps(&units_[at]) * _mm256_set1_ps(units_[first + j]) +
                             _mm256_loadu_ps(&errors_[at]);
        const __m256 limit = _mm256_set1_ps(limits[j] - errors_[first + j]);
        const std::uint64_t passed = _mm256_movemask_ps(_mm256_cmp_ps(bound, limit, _CMP_GT_OQ));
        bits |= passed << (kStrip * j + 8 * half);
      }
    }
    return bits;
  }

 private:
  template <class T>
  using Table = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

  void round(Index column, const Eigen::ArrayXf& values) {
    using Run = Eigen::Map<const Eigen::Array<float, 4, kLaneSteps>>;
    float longest = 0;
    for (Index run = 0; run < runs_; ++run) {
      const Eigen::Array4f squares = Run(&values[4 * kLaneSteps * run]).square().rowwise().sum();
      longest = std::max({longest, squares[0] + squares[1], squares[2] + squares[3]});
    }
    const float unit = units_[column] =
        std::max({values.abs().maxCoeff() / kOffset, std::sqrt(longest) / kLaneLength, 1e-30f});
    const Eigen::ArrayXf rounded = (values * (1 / unit)).rint();
    const float error = (values - unit * rounded).matrix().norm();
    errors_[column] = error * (1 + error) + 1e-5f;

    const Index strip = column / kStrip, place = column % kStrip;
    const Eigen::Array<std::int8_t, Eigen::Dynamic, 1> bytes = rounded.cast<std::int8_t>();
    shifted_.col(column) = (rounded.head(4 * steps_) + kOffset).cast<std::uint8_t>();
    for (Index step = 0; step < steps_; ++step) {
      std::memcpy(&signed_(4 * (kStrip * step + place), strip), &bytes[4 * step], 4);
    }
    // A lane starts at minus what the offset will add to it. On the way it may wrap around.
    for (Index run = 0; run < runs_; ++run) {
      const Eigen::Array4f sums = Run(&rounded[4 * kLaneSteps * run]).rowwise().sum();
      for (int lane = 0; lane < 2; ++lane) {
        starts_(2 * (kStrip * run + place) + lane, strip) = static_cast<std::uint16_t>(
            -kOffset * static_cast<int>(sums[2 * lane] + sums[2 * lane + 1]));
      }
    }
  }

  Index steps_, runs_, strips_;
  Table<std::int8_t> signed_;  // A column for each strip, step by step.
  Table<std::uint8_t> shifted_;
  Table<std::uint16_t> starts_;
  linalg::VectorF units_, errors_;
};

}  // namespace

bool visit_likely_pairs(linalg::ConstDenseFRef columns, const linalg::VectorF& limits,
                        const std::function<void(Index, Index)>& visit) {
  const RoundedColumns rounded(columns);
  const double margin = limits.minCoeff() - 2 * rounded.mean_error();
  if (kExactCost * std::erfc(margin * std::sqrt(columns.rows() / 2.0)) > 1) return false;

  constexpr Index kPanel = 128;  // These later columns stay in the cache.
  const Index genes = columns.cols(), panels = (genes + kPanel - 1) / kPanel;
  runtime::parallel_for(panels, [&](Index task) {
    const Index first = (panels - 1 - task) * kPanel, end = std::min(first + kPanel, genes);
    for (Index top = 0; top < end; top += kStrip) {
      runtime::checkpoint();
      for (Index quad = std::max(first, top); quad < end; quad += kQuad) {
        float own[kQuad];
        for (Index j = 0; j < kQuad; ++j) own[j] = quad + j < end ? limits[quad + j] : INFINITY;
        for (auto bits = rounded.likely(top / kStrip, quad, own); bits != 0; bits &= bits - 1) {
          const Index bit = __builtin_ctzll(bits);
          const Index earlier = top + bit % kStrip, later = quad + bit / kStrip;
          if (earlier < later) visit(earlier, later);
        }
      }
    }
  });
  return true;
}

}  // namespace omicsieve::knockoffs

#else

bool omicsieve::knockoffs::visit_likely_pairs(linalg::ConstDenseFRef, const linalg::VectorF&,
                                              const std::function<void(Index, Index)>&) {
  return false;
}

#endif
