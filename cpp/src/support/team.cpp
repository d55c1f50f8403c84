#include "support/team.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#include "rpensemble/execution.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif
#ifndef _WIN32
#include <pthread.h>
#include <sched.h>
#endif

namespace rpensemble::detail {
namespace {

std::atomic<int> n_forks = 0;

#ifndef _WIN32
// A soft pause ends the forking thread's idle team under GCC's runtime, for the sake of others who
// use it in the child. A hard one would take LLVM's runtime from under the parent's other threads.
void before_fork() {
#ifdef _OPENMP
  omp_pause_resource_all(omp_pause_soft);
#endif
}

[[maybe_unused]] const int kForkGuard = pthread_atfork(before_fork, nullptr, [] { ++n_forks; });
#endif

#ifndef _OPENMP
thread_local int thread_limit = 0;
#endif

}  // namespace

/// A count that one thread raises and another waits for. Parallel loops follow each other closely,
/// so a wait starts awake.
class Signal {
 public:
  void raise() {
    const std::scoped_lock lock(mutex_);
    ++count_;
    raised_.notify_one();
  }

  void wait() {
    const auto is_raised = [&] { return count_ > 0; };
    const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (!is_raised() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
    std::unique_lock lock(mutex_);
    raised_.wait(lock, is_raised);
    --count_;
  }

 private:
  std::atomic<int> count_ = 0;
  std::mutex mutex_;
  std::condition_variable raised_;
};

class Team::Helpers {
 public:
  Helpers() = default;
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;
  ~Helpers() {
    work_ = nullptr;
    for (Signal& start : starts_) start.raise();
    for (std::thread& thread : threads_) thread.join();
  }

  void run(int size, const Work& work) {
    while (std::ssize(threads_) + 1 < size && add_thread()) {
    }
    size_ = std::min(size, static_cast<int>(threads_.size()) + 1);
    work_ = &work;
    for (int thread = 1; thread < size_; ++thread) starts_[thread - 1].raise();
    work(0, size_);
    for (int thread = 1; thread < size_; ++thread) ended_.wait();
  }

 private:
  /// False if the system has no more to give.
  bool add_thread() {
    const int thread = static_cast<int>(threads_.size()) + 1;
    starts_.resize(thread);
    try {
      threads_.emplace_back([this, thread, &start = starts_.back()] {
        for (start.wait(); work_ != nullptr; start.wait()) {
          (*work_)(thread, size_);
          ended_.raise();
        }
      });
    } catch (const std::system_error&) {
      return false;
    }
    return true;
  }

  std::deque<Signal> starts_;
  Signal ended_;
  std::deque<std::thread> threads_;
  /// Null tells a thread to end.
  const Work* work_ = nullptr;
  int size_ = 0;
};

int count_forks() { return n_forks; }

Team::Team() = default;
Team::~Team() = default;

void Team::run(int size, const Work& work) {
#ifdef _OPENMP
  if (uses_openmp()) {
#pragma omp parallel num_threads(size)
    work(omp_get_thread_num(), omp_get_num_threads());
    return;
  }
#endif
  if (!helpers_) helpers_ = std::make_unique<Helpers>();
  helpers_->run(size, work);
}

#ifdef _OPENMP
int count_processors() { return omp_get_num_procs(); }
int allowed_threads() { return omp_get_max_threads(); }
bool uses_openmp() { return n_forks == 0; }
#else
int count_processors() {
#ifdef __linux__
  if (cpu_set_t own; sched_getaffinity(0, sizeof own, &own) == 0) return CPU_COUNT(&own);
#endif
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

int allowed_threads() {
  if (thread_limit > 0) return thread_limit;
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const long count = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  return count > 0 ? static_cast<int>(std::min(count, 1L << 16)) : count_processors();
}

bool uses_openmp() { return false; }
#endif

}  // namespace rpensemble::detail

void rpensemble::limit_threads(int n_threads) {
#ifdef _OPENMP
  omp_set_num_threads(std::max(n_threads, 1));
#else
  detail::thread_limit = std::max(n_threads, 1);
#endif
}
