#include "ensemble/projection/coefficients.hpp"

#include <algorithm>
#include <cmath>

namespace rpensemble::detail {
namespace {

/// The generator of each lane.
class NormalStreams {
 public:
  NormalStreams(const Draws& draws, Stream stream) {
    const Index n_lanes = lanes();
    for (Index lane = 0; lane < n_lanes; ++lane) {
      Random random(derive(draws.keys[lane], stream));
      for (Index word = 0; word < 4; word += 2) {
        const std::uint64_t bits = random.bits();
        state_[word * n_lanes + lane] = static_cast<std::uint32_t>(bits);
        state_[(word + 1) * n_lanes + lane] = static_cast<std::uint32_t>(bits >> 32);
      }
    }
  }

  void draw(Index count, float* out) { kernels::active().draw_normals(state_.data(), count, out); }

 private:
  std::array<std::uint32_t, 4 * kernels::kMaxLanes> state_ = {};
};

/// Turns d x d normal entries into Bartlett's factor R, for which R^T R is distributed as the Gram
/// matrix of `degrees` rows of normal entries.
void to_wishart_factor(const Draws& draws, Index d, Index degrees, float* square) {
  const Index n_lanes = lanes();
  for (Index i = 0; i < d; ++i) std::fill_n(square + i * d * n_lanes, i * n_lanes, 0.0F);
  for (Index lane = 0; lane < n_lanes; ++lane) {
    Random random(derive(draws.keys[lane], Stream::wishart));
    for (Index i = 0; i < d; ++i) {
      float& diagonal = square[(i * d + i) * n_lanes + lane];
      diagonal = std::sqrt(static_cast<float>(random.chi_squared(degrees - i, diagonal)));
    }
  }
}

void apply_map(const float* in, Index n, Index d, const Buffer<float>& map, Index n_outputs,
               float* out) {
  if (map.empty()) {
    std::copy_n(in, n * d * lanes(), out);
  } else {
    kernels::active().mix(in, n, d, map.data(), n_outputs, out);
  }
}

}  // namespace

Index leading_rows(const Shape& shape, const FeatureSpace& space) {
  return shape.support > 0 ? shape.support : space.n_coordinates();
}

Index remainder_rows(const Shape& shape, const FeatureSpace& space) {
  return shape.support == 0 ? space.n_remainders() : 0;
}

void CoefficientDrawer::orthonormalise(float* matrix, Index n_counted, Index n, Index d) {
  const kernels::Table& kernel = kernels::active();
  kernel.orthonormalise(matrix, n_counted, n, d, room(scratch_, kernel.scratch_bytes(d, 0, false)));
}

const float* CoefficientDrawer::leading(const Shape& shape, const FeatureSpace& space,
                                        const Draws& draws) {
  const Index d = shape.d;
  const Index rows = leading_rows(shape, space);
  const bool has_factor = shape.orthonormal && remainder_rows(shape, space) > 0;
  const Index total = rows + (has_factor ? d : 0);
  float* out = lane_room(leading_, total, d);
  NormalStreams(draws, Stream::leading).draw(total * d, out);
  if (has_factor) to_wishart_factor(draws, d, space.n_features() - rows, out + rows * d * lanes());
  if (shape.orthonormal) orthonormalise(out, total, total, d);
  return out;
}

Buffer<float> CoefficientDrawer::remainder_map(const Shape& shape, const FeatureSpace& space,
                                               const Draws& draws, Job& job) {
  const Index rows = remainder_rows(shape, space);
  if (rows == 0 || !shape.orthonormal) return {};
  const Index d = shape.d;
  const Index width = d * lanes();
  Buffer<float> map;
  const float* factor = leading(shape, space, draws) + space.span().rank * width;
  if (space.remainder() == Remainder::folded) {
    // Coefficients that stand for orthonormal ones in m dimensions have variance 1 / m.
    const auto scale = 1 / std::sqrt(static_cast<float>(space.n_features() - space.span().rank));
    std::transform(factor, factor + d * width, lane_room(map, d, d),
                   [=](float x) { return x * scale; });
    return map;
  }
  float* remainder = lane_room(chunk_, rows + d, d);
  NormalStreams(draws, Stream::remainder).draw(rows * d, remainder);
  space.measure_remainder(remainder, width, mapped_chunk_, job);
  // Rows of the identity, carried along, become the map that orthonormalises the remainder.
  float* identity = remainder + rows * width;
  std::fill_n(identity, d * width, 0.0F);
  for (Index i = 0; i < d; ++i) std::fill_n(identity + i * width + i * lanes(), lanes(), 1.0F);
  orthonormalise(remainder, rows, rows + d, d);
  kernels::active().mix(identity, d, d, factor, d, lane_room(map, d, d));
  return map;
}

void CoefficientDrawer::all(const Shape& shape, const FeatureSpace& space, const Draws& draws,
                            const Buffer<float>& remainder_map, const Buffer<float>& map,
                            Index n_outputs, float* out) {
  constexpr Index kChunk = 64;
  const Index d = shape.d;
  const Index rows = leading_rows(shape, space);
  apply_map(leading(shape, space, draws), rows, d, map, n_outputs, out);
  NormalStreams streams(draws, Stream::remainder);
  const Index remainder = remainder_rows(shape, space);
  for (Index first = 0; first < remainder; first += kChunk) {
    const Index count = std::min(kChunk, remainder - first);
    float* chunk = lane_room(chunk_, kChunk, d);
    streams.draw(count * d, chunk);
    if (!remainder_map.empty()) {
      apply_map(chunk, count, d, remainder_map, d, lane_room(mapped_chunk_, kChunk, d));
      chunk = mapped_chunk_.data();
    }
    apply_map(chunk, count, d, map, n_outputs, out + (rows + first) * n_outputs * lanes());
  }
}

}  // namespace rpensemble::detail
