#include "kernels/dispatch.hpp"

#include <cstdlib>
#include <string_view>

#include "support/check.hpp"

#ifdef RPENSEMBLE_X86_KERNELS
#include <cpuid.h>
#endif

namespace rpensemble::kernels {

extern const Table baseline_table;
extern const Table avx2_table;
extern const Table avx512_table;

namespace {

#ifdef RPENSEMBLE_X86_KERNELS
/// Whether the processor has AVX, FMA and these extensions, and the system saves these registers.
/// __builtin_cpu_supports would do, but Zig's runtime answers every question with no.
bool supports(unsigned extensions, unsigned registers) {
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  if (__get_cpuid(1, &eax, &ebx, &ecx, &edx) == 0 || !has(ecx, bit_OSXSAVE | bit_AVX | bit_FMA))
    return false;
  asm volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
  return has(eax, registers) && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 &&
         has(ebx, extensions);
}
#endif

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
  // Under a hypervisor each question takes many microseconds.
  static const bool has_avx2 = supports(bit_AVX2, 0x06);
  static const bool has_avx512 =
      supports(bit_AVX2 | bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL, 0xe6);
  if (has_avx2) tables.push_back(&avx2_table);
  if (has_avx512) tables.push_back(&avx512_table);
#endif
  return tables;
}

const Table& active() {
  static const Table& table = choose();
  return table;
}

}  // namespace rpensemble::kernels
