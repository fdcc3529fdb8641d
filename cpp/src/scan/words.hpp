// The matrix product of both scans' first tiers. An x86 processor multiplies and adds 16-bit
// integers up to twice as fast as floats, and a screen needs no more digits. Elsewhere they are
// floats.
#pragma once

#include <cmath>
#include <cstdint>

#include "scan/lanes.hpp"

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace omicsieve::scanning {

#if (defined(__SSE2__) && EIGEN_MAX_ALIGN_BYTES == 16) || \
    (defined(__AVX2__) && EIGEN_MAX_ALIGN_BYTES == 32) || \
    (defined(__AVX512BW__) && EIGEN_MAX_ALIGN_BYTES == 64)
/// Two neighbouring entries.
using Word = std::int32_t;
using Digit = std::int16_t;
#else
#define OMICSIEVE_FLOAT_WORDS
using Word = float;
using Digit = float;
#endif

constexpr Index kSamplesPerWord = sizeof(Word) / sizeof(Digit);
typedef Word Words __attribute__((vector_size(sizeof(Lanes)), aligned(4), may_alias));

/// In each lane, the sum of the products of the two words' entries.
inline Words multiply_words(Words left, Words right) {
#if defined(OMICSIEVE_FLOAT_WORDS)
  return left * right;
#elif EIGEN_MAX_ALIGN_BYTES == 64
  return Words(_mm512_madd_epi16(__m512i(left), __m512i(right)));
#elif EIGEN_MAX_ALIGN_BYTES == 32
  return Words(_mm256_madd_epi16(__m256i(left), __m256i(right)));
#else
  return Words(_mm_madd_epi16(__m128i(left), __m128i(right)));
#endif
}

/// Writes a padded column as words, and returns what one unit then stands for. Its
/// length becomes about 2¹⁵, so by Cauchy and Schwarz no sum of products of two can overflow.
inline float write_words(const Eigen::Ref<const linalg::VectorF>& column, Word* out) {
  typedef Digit Aliased __attribute__((may_alias));
  constexpr float length = 32000, half = kSamplesPerWord > 1 ? 0.5F : 0;
  const float unit = std::max(column.norm(), 1e-12F) / length, scale = 1 / unit;
  const float* values = column.data();
  Aliased* digits = reinterpret_cast<Aliased*>(out);
#pragma omp simd
  for (Index i = 0; i < column.size(); ++i) {
    // To the nearest, since errors towards zero would add up where most entries have one sign.
    digits[i] = static_cast<Digit>(scale * values[i] + std::copysign(half, values[i]));
  }
  return unit;
}

// Six left columns by two registers of genes fill three quarters of AVX2's registers.
constexpr Index kStrip = 6;
constexpr Index kGroup = 2 * kLanes;
using GroupValues = Eigen::Array<float, kGroup, 1>;
using StripValues = Eigen::Array<float, kGroup, kStrip>;

/// The products of kStrip columns, which `left` holds one after another, with kGroup columns, which
/// `panel` holds side by side. Each has `length` words.
void multiply_strip(const Word* left, const Word* panel, Index length, StripValues& products);

}  // namespace omicsieve::scanning
