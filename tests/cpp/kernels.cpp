// Kernels against plain scalar code.
#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numbers>

#include "ensemble/bases/base.hpp"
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

/// The mean gap between the bounds on a kNN base's errors, which have to contain its exact score.
template <class Draw>
double gap_between_bounds(Index n_first, Index n, Index d, const std::vector<Index>& ks,
                          bool leave_one_out, const Draw& draw) {
  const Index lanes = detail::lanes();
  const auto base = detail::make_base({.name = "knn", .d = d, .n_classes = 2, .n_neighbors = ks});
  const std::array<Index, 3> starts = {0, n_first, n};
  const std::array<float, 2> costs = {1, 1};
  const kernels::SortedRows sample = {.n_classes = 2,
                                      .fit_starts = starts.data(),
                                      .test_starts = starts.data(),
                                      .costs = costs.data(),
                                      .leave_one_out = leave_one_out};
  Buffer<float> z;
  std::generate_n(detail::lane_room(z, n, d), n * d * lanes,
                  [&] { return static_cast<float>(draw()); });
  detail::Job job({});
  detail::BaseScratch scratch = {.job = &job};
  CHECK(base->can_bound(sample));
  const detail::LossBounds bounds = base->bound(z.data(), sample, scratch);
  const detail::Scores exact = base->score({z.data(), lanes}, sample, nullptr, scratch);
  double gaps = 0;
  for (Index lane = 0; lane < lanes; ++lane) {
    CHECK(bounds.lower[lane] <= exact.losses[lane] && exact.losses[lane] <= bounds.upper[lane]);
    gaps += bounds.upper[lane] - bounds.lower[lane];
  }
  return gaps / static_cast<double>(lanes * n);
}

TEST(bounds_contain_the_errors_of_knn) {
  detail::Random random(4);
  const auto normal = [&] { return random.normal(); };
  const std::vector<std::function<double()>> awkward = {
      [&] { return static_cast<double>(random.below(3)); },
      [&] { return static_cast<double>(random.below(3)) + 1e-6 * normal(); },
      [&] { return std::tan(3 * normal()); },
      [&] { return 1e6 + normal(); },
      [&] { return 1e-22 * normal(); },
      [&] { return 1e14 * normal(); },
      [] { return 0.0; }};
  const std::vector<std::vector<Index>> lists = {{1}, {3, 5, 9, 15, 25}, {61}};
  for (const Index d : {1, 2, 5, 64}) {
    for (const Index n_first : {1, 30, 35}) {
      for (const std::vector<Index>& ks : lists) {
        for (const auto& draw : awkward) gap_between_bounds(n_first, 70, d, ks, true, draw);
        gap_between_bounds(n_first, 69, d, ks, false, normal);
        CHECK(gap_between_bounds(n_first, 71, d, ks, true, normal) < 0.15);
      }
    }
  }
  CHECK(gap_between_bounds(200, 400, 5, lists[1], true, normal) < 0.01);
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
