// The one way to run in parallel, report progress and be cancelled.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "omicsieve/runtime.hpp"
#include "omicsieve/views.hpp"

namespace omicsieve::core {

struct Call;

/// Opened first in each public function that takes a Control. Everything below acts on the open
/// call of this thread, and runs serially where there is none. A scope opened inside another one
/// does nothing, so public functions may call each other.
class CallScope {
 public:
  explicit CallScope(const Control& control);
  ~CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

 private:
  std::unique_ptr<Call> call_;
};

/// Runs body(task) for each task in [0, count), in no fixed order, and rethrows the first
/// exception. For the same bits at any thread count, tasks must not depend on thread_count().
/// A loop inside another parallel loop runs serially. A call's first loop starts its threads.
void parallel_for(Index count, const std::function<void(Index task)>& body);

/// The same over [0, size) in consecutive ranges of `tile`.
void parallel_tiles(Index size, Index tile,
                    const std::function<void(Index first, Index count)>& body);

/// The most threads that a parallel_for started here would use.
int thread_count();

/// Throws Cancelled if the call should end. It costs about 30 ns; long loops call it.
void checkpoint();

/// Progress, in any unit: add to the total, and add to what is done.
void expect_work(std::int64_t units);
void report_work(std::int64_t units = 1);

}  // namespace omicsieve::core
