// glibc hands freed matrices back to the system, and faulting their pages in again takes 40% of a
// test on 500 samples. Its settings belong to the host, so the library keeps a few blocks itself.
// The linker sends the library's own calls here (cmake/Library.cmake), and nobody else's. Each
// block is one of malloc's, which any code may free.
#ifdef __linux__

#include <malloc.h>
#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>

extern "C" {
void* __real_malloc(std::size_t size);
void* __real_calloc(std::size_t count, std::size_t size);
void __real_free(void* block);
}

namespace omicsieve::runtime {
namespace {

constexpr std::size_t kSmallestSpare = 64 << 10;  // Smaller blocks stay in glibc's heap anyway.
constexpr std::size_t kLargestSpare = 32 << 20;   // On larger ones the arithmetic dominates.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kMostSpareBytes = 0;  // A use after free must not go unseen.
#else
constexpr std::size_t kMostSpareBytes = 64 << 20;
#endif
constexpr int kMostSpares = 64;

/// Nobody waits for the mutex, so a child that was forked while it was held only does without.
class SpareBlocks {
 public:
  /// The newest block that is large enough and wastes under a quarter; or null.
  void* take(std::size_t size) {
    if (size < kSmallestSpare) return nullptr;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    for (int at = lock ? count_ : 0; at-- > 0;) {
      if (spares_[at].size >= size && spares_[at].size - size < size / 4) return remove(at);
    }
    return nullptr;
  }

  /// Whether the block was kept. The oldest ones make room for it.
  bool keep(void* block) {
    const std::size_t size = malloc_usable_size(block);
    if (size < kSmallestSpare || size > kLargestSpare || size > kMostSpareBytes) return false;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    while (count_ == kMostSpares || bytes_ + size > kMostSpareBytes) __real_free(remove(0));
    spares_[count_++] = {block, size};
    bytes_ += size;
    return true;
  }

 private:
  struct Spare {
    void* block;
    std::size_t size;
  };

  void* remove(int at) {
    const Spare spare = spares_[at];
    for (--count_; at < count_; ++at) spares_[at] = spares_[at + 1];
    bytes_ -= spare.size;
    return spare.block;
  }

  std::mutex mutex_;
  Spare spares_[kMostSpares] = {};
  int count_ = 0;
  std::size_t bytes_ = 0;
};

SpareBlocks spare_blocks;

/// Asks for huge pages under a new block, as NumPy does. A refusal costs only page faults.
void* with_huge_pages(void* block, std::size_t size) {
  constexpr std::uintptr_t kHugePage = 2 << 20;
  if (!block || size < 2 * kHugePage) return block;
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  const std::uintptr_t skipped = -address % kHugePage;
  madvise(static_cast<char*>(block) + skipped, (size - skipped) / kHugePage * kHugePage,
          MADV_HUGEPAGE);
  return block;
}

}  // namespace

extern "C" void* __wrap_malloc(std::size_t size) {
  void* block = spare_blocks.take(size);
  return block ? block : with_huge_pages(__real_malloc(size), size);
}

/// The compiler turns a matrix of zeros into this.
extern "C" void* __wrap_calloc(std::size_t count, std::size_t size) {
  const bool fits = count <= kLargestSpare && size <= kLargestSpare;
  void* block = fits ? spare_blocks.take(count * size) : nullptr;
  return block ? std::memset(block, 0, count * size)
               : with_huge_pages(__real_calloc(count, size), count * size);
}

extern "C" void __wrap_free(void* block) {
  if (block && !spare_blocks.keep(block)) __real_free(block);
}

}  // namespace omicsieve::runtime

#endif
