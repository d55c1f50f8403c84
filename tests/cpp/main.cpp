#include <cstdlib>
#include <iostream>

#include "testing.hpp"

int main() {
  constexpr int kSkipped = 77;
  const char* asked = std::getenv("RPENSEMBLE_SIMD");
  if (asked != nullptr && rpensemble::build_info().simd != asked) return kSkipped;
  std::size_t n_failed = 0;
  for (const auto& [name, run] : testing::cases()) {
    try {
      run();
    } catch (const std::exception& error) {
      std::cout << "FAILED " << name << ": " << error.what() << '\n';
      ++n_failed;
    }
  }
  std::cout << testing::cases().size() - n_failed << " passed, " << n_failed << " failed\n";
  return n_failed == 0 ? 0 : 1;
}
