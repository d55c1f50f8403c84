#pragma once

#include <functional>
#include <string>
#include <vector>

namespace rpensemble {

/// How a call runs. Nothing here changes its result.
struct Execution {
  /// 0 takes what OMP_NUM_THREADS or limit_threads allows; -1 all processors, -2 all but one.
  int n_threads = 0;

  /// Called on the calling thread about every 50 ms with the share of the work that is done.
  /// Returning false makes the call throw Cancelled.
  std::function<bool(double share_done)> on_progress;

  /// Runs an ensemble's work elsewhere: given a request, it returns the answers of
  /// search_part (distributed.hpp) for every part of it, in any order.
  std::function<std::vector<std::string>(const std::string& request)> remote_search;
};

/// Sets the default for later calls from this thread. With OpenMP, it is omp_set_num_threads.
void limit_threads(int n_threads);

}  // namespace rpensemble
