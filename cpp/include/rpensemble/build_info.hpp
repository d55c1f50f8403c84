#pragma once

#include <string>
#include <vector>

namespace rpensemble {

struct BuildInfo {
  std::string version;
  std::string compiler;
  /// The instruction set in use: the widest available, unless RPENSEMBLE_SIMD caps it.
  std::string simd;
  /// Those that this build has and this processor runs, narrowest first.
  std::vector<std::string> simd_available;
  int lanes = 0;      ///< projections scored at once
  int n_threads = 0;  ///< the default for a call now
  /// "openmp" or "standard".
  std::string threads;
};

BuildInfo build_info();

}  // namespace rpensemble
