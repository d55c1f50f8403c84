#include "support/job.hpp"

#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>

#include "rpensemble/errors.hpp"
#include "support/buffer.hpp"
#include "support/cpu_quota.hpp"

namespace rpensemble::detail {
namespace {

constexpr std::chrono::milliseconds kReportInterval{50};
constexpr Index kStepsPerUnit = 10'000;
// Waking a sleeping thread costs about a third of this.
constexpr double kNanosecondsPerThread = 100'000;

Index resolve_threads(int requested) {
  static const int quota = cpu_quota();
  const int n_usable = count_processors();
  const int processors = std::min(n_usable, quota);
  // Far more threads than processors only risks failing to create them, which libgomp makes fatal.
  const int most = 4 * n_usable;
  if (requested == 0) {
    // OpenMP's own default ignores a change of affinity made after the program started.
    const bool asked_for = std::getenv("OMP_NUM_THREADS") != nullptr;
    return std::min(allowed_threads(), asked_for ? most : processors);
  }
  if (requested < 0) return std::max(1, processors + 1 + requested);
  return std::min(requested, most);
}

}  // namespace

Job::Job(const Execution& execution)
    : call_(std::make_shared<Call>()), n_threads_(resolve_threads(execution.n_threads)) {
  call_->execution = execution;
  call_->whole = this;
}

Job::Job(Job& parent, Index units, Index n_threads)
    : call_(parent.call_), parent_(&parent), units_in_parent_(units), n_threads_(n_threads) {}

Job::~Job() {
  if (parent_ == nullptr) return;
  parent_->add_progress(std::max<Index>(units_in_parent_ * kStepsPerUnit - passed_on_, 0));
}

void Job::advance(Index units) { add_progress(units * kStepsPerUnit); }

void Job::add_progress(Index amount) {
  done_ += amount;
  if (parent_ == nullptr || planned_ == 0) return;
  const auto part =
      static_cast<Index>(ratio(amount, planned_) * static_cast<double>(units_in_parent_));
  const Index total = passed_on_ += part;
  if (total <= units_in_parent_ * kStepsPerUnit) parent_->add_progress(part);
}

void Job::checkpoint() {
  Call& call = *call_;
  if (call.stopped) throw Cancelled();
  if (!call.execution.on_progress || std::this_thread::get_id() != call.caller) return;
  if (Clock::now() - call.last_report < kReportInterval) return;
  const double share =
      ratio(call.whole->done_, std::max<Index>(call.whole->planned_ * kStepsPerUnit, 1));
  call.share_reported = std::clamp(share, call.share_reported, 1.0);
  if (!call.execution.on_progress(call.share_reported)) throw Cancelled();
  call.last_report = Clock::now();
}

void Job::for_each(Index n_tasks, Sharing sharing, const std::function<void(Index, Index)>& task) {
  auto team =
      static_cast<int>(sharing == Sharing(Threads::one) ? 1 : std::min(n_threads_, n_tasks));
  if (const double* nanoseconds = std::get_if<double>(&sharing))
    team = static_cast<int>(std::min<double>(team, *nanoseconds / kNanosecondsPerThread));
  if (team < 2 || call_->in_parallel) {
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
  const auto wait_for_team = [&](int size) {
    const auto all_finished = [&] { return n_finished == size - 1; };
    const auto spin_until = Clock::now() + std::chrono::milliseconds(1);
    while (!all_finished() && Clock::now() < spin_until) std::this_thread::yield();
    while (!all_finished()) {
      checkpoint();
      std::unique_lock lock(mutex);
      finished.wait_for(lock, kReportInterval, all_finished);
    }
  };

  call_->in_parallel = true;
  call_->team.run(team, [&](int thread, int size) {
    try {
      for (Index number = next++; number < n_tasks; number = next++) {
        checkpoint();
        task(number, thread);
      }
      if (thread == 0) wait_for_team(size);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
      call_->stopped = true;
    }
    if (thread != 0) {
      const std::scoped_lock lock(mutex);
      ++n_finished;
      finished.notify_one();
    }
  });
  call_->in_parallel = false;
  if (failure) std::rethrow_exception(failure);
}

void Job::for_ranges(Index n_items, Index step, Sharing sharing,
                     const std::function<void(Index, Index, Index)>& task) {
  for_each(ceil_div(n_items, step), sharing, [&](Index number, Index thread) {
    task(number * step, std::min(n_items, (number + 1) * step), thread);
  });
}

}  // namespace rpensemble::detail
