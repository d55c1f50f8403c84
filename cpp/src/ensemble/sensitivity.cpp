#include <Eigen/Core>
#include <algorithm>

#include "ensemble/member_batch.hpp"
#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {

Buffer<float> measure_sensitivities(const Base& base, const FittedBatch& fitted,
                                    const SortedRows& sample, const float* z,
                                    BaseScratch& scratch) {
  const Index n_lanes = lanes();
  const Index n_inputs = base.n_inputs();
  const Index n_classes = sample.n_classes;
  const Index row_size = base.spec().d * n_lanes;
  Buffer<float> rows;
  lane_room(rows, kProbes, base.spec().d);
  std::array<Index, kProbes> truths = {};
  for (Index probe = 0; probe < kProbes; ++probe) {
    const Index row = (2 * probe + 1) * n_fitted(sample) / (2 * kProbes);
    std::copy_n(z + row * row_size, row_size, &rows[probe * row_size]);
    truths[probe] = class_at(sample, row);
  }
  Buffer<float> mapped;
  // A column for each probe, holding its inputs in lanes.
  const Eigen::Map<const Eigen::ArrayXXf> probes(
      map_inputs(base, fitted, rows.data(), kProbes, mapped), n_inputs * n_lanes, kProbes);
  const Eigen::ArrayXf means = probes.rowwise().mean();
  const Eigen::ArrayXf steps =
      (probes.colwise() - means).square().rowwise().mean().sqrt().max(1e-12F);

  Buffer<float> result(n_inputs * kProbes * n_lanes);
  Buffer<float> moved_buffer;
  Buffer<float> scores_buffer;
  Eigen::Map<Eigen::ArrayXXf> moved(lane_room(moved_buffer, 2 * kProbes, n_inputs), probes.rows(),
                                    2 * kProbes);
  float* scores = lane_room(scores_buffer, 2 * kProbes, n_classes);
  moved << probes, probes;
  for (Index input = 0; input < n_inputs; ++input) {
    const auto step = steps.segment(input * n_lanes, n_lanes);
    const auto original = probes.middleRows(input * n_lanes, n_lanes);
    auto varied = moved.middleRows(input * n_lanes, n_lanes);
    varied << original.colwise() + step, original.colwise() - step;
    base.predict(fitted, sample, moved.data(), 2 * kProbes, scores, scratch);
    varied << original, original;
    kernels::active().to_probabilities(scores, 2 * kProbes, n_classes, base.logarithmic());
    for (Index probe = 0; probe < kProbes; ++probe) {
      const float* up = scores + (probe * n_classes + truths[probe]) * n_lanes;
      const float* down = up + kProbes * n_classes * n_lanes;
      float* slopes = &result[(input * kProbes + probe) * n_lanes];
      for (Index lane = 0; lane < n_lanes; ++lane) {
        slopes[lane] = (up[lane] - down[lane]) / (2 * step[lane]);
      }
    }
  }
  return result;
}

}  // namespace rpensemble::detail
