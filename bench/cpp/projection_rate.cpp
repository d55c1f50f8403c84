// Prints the GFLOP/s of the projection kernel on one batch. usage: projection_rate N P D
#include <iostream>
#include <string>
#include <vector>

#include "ensemble/projection/lane_buffer.hpp"
#include "timing.hpp"

int main(int count, char** arguments) {
  using namespace rpensemble;
  if (count != 4) return 2;
  const Index n = std::stol(arguments[1]);
  const Index p = std::stol(arguments[2]);
  const Index width = std::stol(arguments[3]) * detail::lanes();
  const std::vector<float> X(n * p, 0.5F);
  const detail::Buffer<float> coefficients(p * width, 0.25F);
  detail::Buffer<float> z(n * width);
  const auto project = [&] {
    kernels::active().multiply_floats(
        {X.data(), p, 1, coefficients.data(), width, z.data(), width, n, p, width});
  };
  std::cout << 2e-9 * static_cast<double>(n * p * width) / best_seconds(project, 0.3) << '\n';
}
