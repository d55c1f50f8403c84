#include "rpensemble/build_info.hpp"

#include "kernels/dispatch.hpp"
#include "support/job.hpp"

namespace rpensemble {

BuildInfo build_info() {
  BuildInfo info = {.version = RPENSEMBLE_VERSION,
                    .compiler = RPENSEMBLE_COMPILER,
                    .simd = kernels::active().name,
                    .lanes = static_cast<int>(kernels::active().lanes),
                    .n_threads = static_cast<int>(detail::Job({}).n_threads()),
                    .threads = detail::uses_openmp() ? "openmp" : "standard"};
  for (const kernels::Table* table : kernels::available()) {
    info.simd_available.emplace_back(table->name);
  }
  return info;
}

}  // namespace rpensemble
