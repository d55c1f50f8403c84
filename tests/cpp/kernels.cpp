// Kernels against plain scalar code.
#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "ensemble/projection/lane_buffer.hpp"
#include "testing.hpp"

namespace testing {
namespace {

using detail::Buffer;

TEST(products_of_every_tile_shape) {
  detail::Random random(1);
  for (const Index rows : {1, 7, 250}) {
    for (const Index depth : {1, 300}) {
      for (Index width = 16; width <= 112; width += 16) {
        std::vector<float> a(rows * depth);
        std::vector<float> b(depth * width);
        std::vector<float> c(rows * width, 1);
        for (float& value : a) value = static_cast<float>(random.below(9) - 4);
        for (float& value : b) value = static_cast<float>(random.below(9) - 4);
        kernels::active().multiply_floats(
            {a.data(), 1, rows, b.data(), width, c.data(), width, rows, depth, width, true});
        for (Index at = 0; at < rows * width; at += 3) {
          float expected = 1;
          for (Index k = 0; k < depth; ++k)
            expected += a[k * rows + at / width] * b[k * width + at % width];
          CHECK(c[at] == expected);
        }
      }
    }
  }
}

TEST(normals_are_box_muller_on_xoshiro) {
  const Index lanes = detail::lanes();
  std::vector<std::uint32_t> state(4 * lanes);
  detail::Random random(2);
  for (auto& word : state) word = static_cast<std::uint32_t>(random.bits());
  const std::vector<std::uint32_t> initial = state;
  Buffer<float> draws(200 * lanes);
  kernels::active().draw_normals(state.data(), 200, draws.data());
  for (Index lane = 0; lane < lanes; ++lane) {
    std::array<std::uint32_t, 4> s = {};
    for (Index i = 0; i < 4; ++i) s[i] = initial[i * lanes + lane];
    const auto next = [&s] {
      const std::uint32_t result = s[0] + s[3];
      s = {s[0] ^ s[3] ^ s[1], s[1] ^ s[2] ^ s[0], s[2] ^ s[0] ^ (s[1] << 9),
           std::rotl(s[3] ^ s[1], 11)};
      return result;
    };
    for (Index i = 0; i < 200; i += 2) {
      const std::uint32_t bits = next();
      const double sign = (bits & 0x80U) != 0 ? -1 : 1;
      const double radius = sign * std::sqrt(-2 * std::log(((bits >> 8) + 0.5) * 0x1p-24));
      const double angle = std::bit_cast<std::int32_t>(next()) * std::numbers::pi * 0x1p-32;
      CHECK(std::abs(draws[i * lanes + lane] - radius * std::cos(angle)) < 3e-5);
      CHECK(std::abs(draws[(i + 1) * lanes + lane] - radius * std::sin(angle)) < 3e-5);
    }
  }
}

TEST(probabilities_are_the_softmax) {
  const Index lanes = detail::lanes();
  Buffer<float> scores(2 * lanes);
  for (Index lane = 0; lane < lanes; ++lane) scores[lane] = 2.3F * static_cast<float>(lane) - 3;
  const Buffer<float> before = scores;
  kernels::active().to_probabilities(scores.data(), 1, 2, true);
  for (Index lane = 0; lane < lanes; ++lane) {
    CHECK(std::abs(scores[lanes + lane] * (1 + std::exp(double{before[lane]})) - 1) < 3e-6);
  }
}

TEST(chi_squared_has_its_mean_and_variance) {
  detail::Random random(3);
  constexpr int kDraws = 20'000;
  for (const Index degrees : {2, 40}) {
    const auto mean = static_cast<double>(degrees);
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < kDraws; ++i) {
      const double gap = random.chi_squared(degrees, random.normal()) - mean;
      sum += gap;
      squares += gap * gap;
    }
    CHECK(std::abs(sum) < 4 * std::sqrt(2 * mean * kDraws));
    CHECK(std::abs(squares / kDraws / (2 * mean) - 1) < 0.08);
  }
}

}  // namespace
}  // namespace testing
