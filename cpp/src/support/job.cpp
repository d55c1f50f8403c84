// The only file that starts threads.
#include "support/job.hpp"

#include <omp.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>

#include "rpensemble/errors.hpp"
#include "support/buffer.hpp"

#ifdef __linux__
#include <pthread.h>
#endif

namespace rpensemble::detail {
namespace {

constexpr std::chrono::milliseconds kReportInterval{50};
// Waking a sleeping thread costs about a third of this.
constexpr double kNanosecondsPerThread = 100'000;

#ifdef __linux__
// A child forked while libgomp's threads exist hangs in its first parallel region.
[[maybe_unused]] const int kForkGuard =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif

Index resolve_threads(int requested) {
  const int processors = omp_get_num_procs();
  if (requested == 0) {
    // OpenMP's own default ignores a change of affinity made after the program started.
    const bool asked_for = std::getenv("OMP_NUM_THREADS") != nullptr;
    return asked_for ? omp_get_max_threads() : std::min(omp_get_max_threads(), processors);
  }
  if (requested < 0) return std::max(1, processors + 1 + requested);
  // Far more threads than processors only risks failing to create them, which libgomp makes fatal.
  return std::min(requested, 4 * processors);
}

}  // namespace

Job::Job(const Execution& execution)
    : execution_(execution), n_threads_(resolve_threads(execution.n_threads)) {}

void Job::checkpoint() {
  if (stopped_) throw Cancelled();
  if (!execution_.on_progress || std::this_thread::get_id() != caller_) return;
  if (Clock::now() - last_report_ < kReportInterval) return;
  const double share =
      static_cast<double>(done_) / static_cast<double>(std::max<Index>(planned_, 1));
  if (!execution_.on_progress(std::min(share, 1.0))) throw Cancelled();
  last_report_ = Clock::now();
}

void Job::for_each(Index n_tasks, double nanoseconds,
                   const std::function<void(Index, Index)>& task) {
  const auto team = static_cast<int>(std::min(static_cast<double>(std::min(n_threads_, n_tasks)),
                                              nanoseconds / kNanosecondsPerThread));
  if (team < 2 || in_parallel_) {
    for (Index number = 0; number < n_tasks; ++number) {
      checkpoint();
      task(number, 0);
    }
    return;
  }

  std::atomic<Index> next = 0;
  std::atomic<int> n_finished = 0;
  std::mutex mutex;
  std::condition_variable finished;
  std::exception_ptr failure;
  // The calling thread alone may report, so it goes on doing so while the others finish.
  const auto wait_for_team = [&] {
    const auto all_finished = [&] { return n_finished == omp_get_num_threads() - 1; };
    const auto spin_until = Clock::now() + std::chrono::milliseconds(1);
    while (!all_finished() && Clock::now() < spin_until) std::this_thread::yield();
    while (!all_finished()) {
      checkpoint();
      std::unique_lock lock(mutex);
      finished.wait_for(lock, kReportInterval, all_finished);
    }
  };

  in_parallel_ = true;
#pragma omp parallel num_threads(team)
  {
    const int thread = omp_get_thread_num();
    try {
      for (Index number = next++; number < n_tasks; number = next++) {
        checkpoint();
        task(number, thread);
      }
      if (thread == 0) wait_for_team();
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
      stopped_ = true;
    }
    if (thread != 0) {
      const std::scoped_lock lock(mutex);
      ++n_finished;
      finished.notify_one();
    }
  }
  in_parallel_ = false;
  if (failure) std::rethrow_exception(failure);
}

void Job::for_ranges(Index n_items, Index step, double nanoseconds,
                     const std::function<void(Index, Index, Index)>& task) {
  for_each(ceil_div(n_items, step), nanoseconds, [&](Index number, Index thread) {
    task(number * step, std::min(n_items, (number + 1) * step), thread);
  });
}

}  // namespace rpensemble::detail
