#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <thread>
#include <variant>
#include <vector>

#include "rpensemble/execution.hpp"
#include "rpensemble/matrix_view.hpp"
#include "support/team.hpp"

namespace rpensemble::detail {

enum class Threads : std::uint8_t { one, all };
/// Which threads run a loop: by rule, or by a rough cost in nanoseconds of all its tasks together.
using Sharing = std::variant<double, Threads>;

/// One call into the library, or a part of one: its threads, its progress and its cancellation.
class Job {
 public:
  explicit Job(const Execution& execution);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  /// A part with a plan of its own, which counts as so many planned units of this job.
  Job part(Index units) { return {*this, units, n_threads_}; }
  Job on_one_thread() { return {*this, 0, 1}; }

  const Execution& execution() const { return call_->execution; }
  Index n_threads() const { return n_threads_; }

  /// Runs task(number, thread) for each number, and rethrows the first exception. Cheap loops, and
  /// nested ones, stay on this thread.
  void for_each(Index n_tasks, Sharing sharing, const std::function<void(Index, Index)>& task);

  /// The same over ranges of at most `step` items: task(begin, end, thread).
  void for_ranges(Index n_items, Index step, Sharing sharing,
                  const std::function<void(Index, Index, Index)>& task);

  /// Hands the result of each make(number, thread) to use(number, result) in order, so that threads
  /// do not change the rounding. At most `wave` results are held at once.
  template <class Make, class Use>
  void for_each_in_order(Index n_tasks, Index wave, Sharing sharing, const Make& make,
                         const Use& use) {
    for (Index first = 0; first < n_tasks; first += wave) {
      std::vector<decltype(make(0, 0))> results(std::min(wave, n_tasks - first));
      for_each(std::ssize(results), sharing,
               [&](Index i, Index thread) { results[i] = make(first + i, thread); });
      for (Index i = 0; i < std::ssize(results); ++i) use(first + i, results[i]);
    }
  }

  /// Throws Cancelled once the job is to stop. Any thread may call it, and long tasks must.
  void checkpoint();

  /// Progress is the share of planned units that are done.
  void plan(Index units) { planned_ += units; }
  void advance(Index units);

 private:
  using Clock = std::chrono::steady_clock;

  /// What the parts of a call share.
  struct Call {
    Execution execution;
    std::thread::id caller = std::this_thread::get_id();
    Clock::time_point last_report = Clock::now();
    bool in_parallel = false;
    std::atomic<bool> stopped = false;
    double share_reported = 0;
    const Job* whole = nullptr;
    Team team;
  };

  Job(Job& parent, Index units, Index n_threads);
  /// In steps much finer than a unit.
  void add_progress(Index amount);

  std::shared_ptr<Call> call_;
  Job* parent_ = nullptr;
  Index units_in_parent_ = 0;
  Index n_threads_;
  std::atomic<Index> planned_ = 0;
  std::atomic<Index> done_ = 0;
  std::atomic<Index> passed_on_ = 0;
};

/// A vector of n zeros. Clearing a gigabyte takes long enough to need checkpoints.
template <class Vector>
Vector zeros(Index n, Job& job) {
  Vector values;
  values.reserve(n);
  while (std::ssize(values) < n) {
    job.checkpoint();
    values.resize(std::min<Index>(n, std::ssize(values) + (Index{1} << 22)));
  }
  return values;
}

}  // namespace rpensemble::detail
