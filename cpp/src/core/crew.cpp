#include "core/crew.hpp"

namespace omicsieve::core {
namespace {

/// Most waits are shorter than it takes a sleeping core to wake, so stay awake for a moment.
template <class Condition>
void linger(Condition ready) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
  while (!ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

Crew::Crew(int helpers) {
  const auto lead = [this]([[maybe_unused]] int size) {
#ifdef _OPENMP
#pragma omp parallel num_threads(size)
#endif
    help();
  };
  leader_ = std::thread(lead, helpers);
}

Crew::~Crew() {
  {
    const std::lock_guard lock(mutex_);
    dismissed_ = true;
    ++round_;
  }
  changed_.notify_all();
  leader_.join();
}

void Crew::open(const std::function<void()>& work) {
  {
    const std::lock_guard lock(mutex_);
    work_ = &work;
    ++round_;
  }
  changed_.notify_all();
}

void Crew::close() {
  const std::lock_guard lock(mutex_);
  work_ = nullptr;
}

bool Crew::wait_until(std::chrono::steady_clock::time_point deadline) {
  const auto idle = [this] { return working_ == 0; };
  linger(idle);
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, idle);
}

void Crew::help() {
  for (std::uint64_t seen = 0;;) {
    const auto called = [&] { return round_ != seen; };
    linger(called);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, called);
    if (dismissed_) return;
    seen = round_;
    const std::function<void()>* work = work_;
    if (!work) continue;
    ++working_;
    lock.unlock();
    (*work)();
    lock.lock();
    if (--working_ == 0) changed_.notify_all();
  }
}

}  // namespace omicsieve::core
