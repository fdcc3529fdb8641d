// The threads that help the calling thread through the loops of one call.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

namespace omicsieve::core {

/// An OpenMP team that belongs to a short-lived thread and ends with it. A team started by the
/// calling thread would linger, and a forked child would wait forever for its missing workers.
///
/// The team lasts from loop to loop and meets at no barrier, since a thread can take a millisecond
/// to start or wake. A helper that comes late to a loop just misses it.
class Crew {
 public:
  explicit Crew(int helpers);
  ~Crew();

  /// Each helper that is free before close() runs `work` once. It must not throw.
  void open(const std::function<void()>& work);
  void close();

  /// After close(): whether every helper has left the work, waiting until `deadline` at most.
  bool wait_until(std::chrono::steady_clock::time_point deadline);

 private:
  void help();

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* work_ = nullptr;
  bool dismissed_ = false;
  // Written under the mutex, and atomic so that they can be watched without it.
  std::atomic<std::uint64_t> round_{0};
  std::atomic<int> working_{0};
  std::thread leader_;
};

}  // namespace omicsieve::core
