#include "core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <future>
#include <mutex>

#include "core/checks.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace omicsieve::core {

using Clock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(50);

struct Call {
  Control control;
  int threads = 1;
  std::atomic<std::int64_t> done{0};
  std::atomic<std::int64_t> total{0};
  Clock::time_point next_poll = Clock::now();
};

namespace {

/// What the threads of one parallel_for share.
struct Team {
  std::atomic<Index> next_task{0};
  std::atomic<bool> stopping{false};
  std::once_flag first_failure;
  std::exception_ptr failure;

  /// Only the first exception is kept: the later ones are the Cancelled that it causes.
  void fail() {
    std::call_once(first_failure, [this] { failure = std::current_exception(); });
    stopping = true;
  }
};

struct ThreadState {
  Call* call = nullptr;
  Team* team = nullptr;  ///< Null on the calling thread.
  int slot = 0;
};

thread_local ThreadState state;

/// Runs the callbacks outside the call, so that they may use the library themselves.
void poll(Call& call) {
  struct Restore {
    ThreadState saved = state;
    ~Restore() { state = saved; }
  } restore;
  state = {};
  if (call.control.progress && call.total > 0) call.control.progress(call.done, call.total);
  if (call.control.cancel && call.control.cancel()) throw Cancelled();
  call.next_poll = Clock::now() + kPollInterval;
}

/// glibc hands freed memory back to the system until it has seen one large block freed, and the
/// page faults then cost more than the arithmetic on a small matrix. This shows it one, untouched.
[[maybe_unused]] const bool heap_is_kept = [] {
  void* volatile block = std::malloc(30 << 20);
  std::free(block);
  return true;
}();

void run_team([[maybe_unused]] int threads, Call* call, Team& team, Index count,
              const std::function<void(Index)>& body) {
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
#endif
  {
    state = {call, &team, 0};
#ifdef _OPENMP
    state.slot = omp_get_thread_num();
#endif
    try {
      for (Index task; !team.stopping && (task = team.next_task++) < count;) body(task);
    } catch (...) {
      team.fail();
    }
    state = {};
  }
}

}  // namespace

CallScope::CallScope(const Control& control) {
  if (state.call) return;
  require(control.threads >= 0, "threads must not be negative, but is ", control.threads);
  call_ = std::make_unique<Call>();
  call_->control = control;
  if (control.threads != 1) {
    const int allowed = available_threads();
    call_->threads = control.threads == 0 ? allowed : std::min(control.threads, allowed);
  }
  state.call = call_.get();
}

CallScope::~CallScope() {
  if (call_) state = {};
}

int thread_count() { return state.call && !state.team ? state.call->threads : 1; }

int thread_slot() { return state.slot; }

void checkpoint() {
  if (state.team) {
    if (state.team->stopping.load(std::memory_order_relaxed)) throw Cancelled();
  } else if (state.call && Clock::now() >= state.call->next_poll) {
    poll(*state.call);
  }
}

void expect_work(std::int64_t units) {
  if (state.call) state.call->total += units;
}

void report_work(std::int64_t units) {
  if (!state.call) return;
  const bool finished = (state.call->done += units) == state.call->total;
  if (finished && !state.team) poll(*state.call);
}

void parallel_for(Index count, const std::function<void(Index)>& body) {
  const int threads = static_cast<int>(std::min<Index>(thread_count(), count));
  if (threads <= 1) {
    struct Restore {
      int slot = state.slot;
      ~Restore() { state.slot = slot; }
    } restore;
    state.slot = 0;
    for (Index task = 0; task < count; ++task) {
      checkpoint();
      body(task);
    }
    return;
  }

  // The team belongs to a short-lived thread and ends with it. A team started by the calling
  // thread would linger, and a forked child would wait forever for its missing workers.
  checkpoint();
  Call& call = *state.call;
  const std::int64_t done_before = call.done;
  Team team;
  std::future<void> finished =
      std::async(std::launch::async, [&] { run_team(threads, &call, team, count, body); });
  try {
    while (finished.wait_until(call.next_poll) == std::future_status::timeout) poll(call);
  } catch (...) {
    team.fail();
  }
  finished.get();
  if (team.failure) std::rethrow_exception(team.failure);
  if (call.done != done_before && call.done == call.total) poll(call);
}

void parallel_tiles(Index size, Index tile, const std::function<void(Index, Index)>& body) {
  parallel_for((size + tile - 1) / tile,
               [&](Index task) { body(task * tile, std::min(tile, size - task * tile)); });
}

}  // namespace omicsieve::core
