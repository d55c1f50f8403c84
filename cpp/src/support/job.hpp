#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "rpensemble/execution.hpp"
#include "rpensemble/matrix_view.hpp"

namespace rpensemble::detail {

/// One call into the library: its threads, its progress and its cancellation.
class Job {
 public:
  explicit Job(const Execution& execution);

  [[nodiscard]] const Execution& execution() const { return execution_; }
  [[nodiscard]] Index n_threads() const { return n_threads_; }

  /// Runs task(number, thread) for each number, and rethrows the first exception. `nanoseconds`
  /// is a rough cost of all tasks together: cheap loops, and nested ones, stay on this thread.
  void for_each(Index n_tasks, double nanoseconds, const std::function<void(Index, Index)>& task);

  /// The same over ranges of at most `step` items: task(begin, end, thread).
  void for_ranges(Index n_items, Index step, double nanoseconds,
                  const std::function<void(Index, Index, Index)>& task);

  /// Throws Cancelled once the job is to stop. Any thread may call it, and long tasks must.
  void checkpoint();

  /// Progress is the share of planned units that are done.
  void plan(Index units) { planned_ += units; }
  void advance(Index units) { done_ += units; }

 private:
  using Clock = std::chrono::steady_clock;

  Execution execution_;
  Index n_threads_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point last_report_ = Clock::now();
  bool in_parallel_ = false;
  std::atomic<bool> stopped_ = false;
  std::atomic<Index> planned_ = 0;
  std::atomic<Index> done_ = 0;
};

}  // namespace rpensemble::detail
