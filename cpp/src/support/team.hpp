// The only code that starts threads. They are OpenMP's if the library was built with it, and
// otherwise the standard library's.
#pragma once

#include <functional>
#include <memory>

namespace rpensemble::detail {

/// Those that this process may run on.
int count_processors();
/// What OMP_NUM_THREADS or limit_threads allows the calling thread.
int allowed_threads();
/// Those that led to this process since the library was loaded.
int count_forks();
/// False in a forked child too, since OpenMP's threads do not survive a fork.
bool uses_openmp();

/// The threads of one call into the library. Standard threads end with it, so that a fork or an
/// exit finds none.
class Team {
 public:
  using Work = std::function<void(int thread, int n_threads)>;

  Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  /// Runs the work, which must not throw, on up to `size` threads. The caller is thread 0.
  void run(int size, const Work& work);

 private:
  class Helpers;
  std::unique_ptr<Helpers> helpers_;
};

}  // namespace rpensemble::detail
