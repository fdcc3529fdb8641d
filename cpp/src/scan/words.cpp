#include "scan/words.hpp"

namespace omicsieve::scanning {

// It is kept out of line, where it has all the registers to itself.
[[gnu::noinline]] void multiply_strip(const Word* left, const Word* panel, Index length,
                                      StripValues& products) {
  Words sums[kStrip][2] = {};
  const Words* genes = reinterpret_cast<const Words*>(panel);
  for (Index i = 0; i < length; ++i, genes += 2) {
#pragma GCC unroll 6
    for (Index k = 0; k < kStrip; ++k) {
      const Words word = left[k * length + i] - Words{};
      sums[k][0] += multiply_words(word, genes[0]);
      sums[k][1] += multiply_words(word, genes[1]);
    }
  }
  Lanes* out = reinterpret_cast<Lanes*>(products.data());
#pragma GCC unroll 12
  for (Index k = 0; k < 2 * kStrip; ++k)
    out[k] = __builtin_convertvector(sums[k / 2][k % 2], Lanes);
}

}  // namespace omicsieve::scanning
