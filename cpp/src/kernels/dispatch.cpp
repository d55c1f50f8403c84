#include "kernels/dispatch.hpp"

#include <cstdlib>
#include <string_view>

#include "support/check.hpp"

namespace rpensemble::kernels {

extern const Table baseline_table;
extern const Table avx2_table;
extern const Table avx512_table;

namespace {

const Table& choose() {
  const char* setting = std::getenv("RPENSEMBLE_SIMD");
  const std::string_view cap = setting != nullptr ? setting : "";
  detail::require(cap.empty() || cap == "baseline" || cap == "avx2" || cap == "avx512",
                  "RPENSEMBLE_SIMD is '", cap,
                  "'. Set it to baseline, avx2 or avx512, or unset it.");
  const std::vector<const Table*> tables = available();
  for (const Table* table : tables) {
    if (table->name == cap) return *table;
  }
  return *tables.back();
}

}  // namespace

std::vector<const Table*> available() {
  std::vector<const Table*> tables = {&baseline_table};
#ifdef RPENSEMBLE_X86_KERNELS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    tables.push_back(&avx2_table);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
      tables.push_back(&avx512_table);
    }
  }
#endif
  return tables;
}

const Table& active() {
  static const Table& table = choose();
  return table;
}

}  // namespace rpensemble::kernels
