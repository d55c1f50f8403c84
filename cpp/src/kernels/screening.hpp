// One-feature statistics, with a feature in each lane.
#pragma once

#include "kernels/elementary.hpp"
#include "kernels/gather.hpp"

namespace rpensemble::kernels {
namespace {

struct Spread {
  Floats mean;
  Floats scatter;
};

/// In one pass, from the first of the rows, which is near enough to their mean.
RP_INLINE Spread measure_rows(const Floats* values, const std::int32_t* rows, Index n) {
  if (n == 0) return {Floats{}, Floats{}};
  const Floats origin = values[rows[0]];
  Floats sums[2] = {};
  Floats squares[2] = {};
  const auto add = [&](Index i, int part) {
    const Floats gap = values[rows[i]] - origin;
    sums[part] += gap;
    squares[part] = fma(gap, gap, squares[part]);
  };
  if (n % 2 == 0) add(n - 1, 0);
  for (Index i = 1; i + 1 < n; i += 2) {
    add(i, 0);
    add(i + 1, 1);
  }
  const Floats sum = sums[0] + sums[1];
  const Floats shift = sum * splat<Floats>(1.0 / static_cast<double>(n));
  return {origin + shift, max(fma(-shift, sum, squares[0] + squares[1]), Floats{})};
}

void screen_subset(const FeatureScreen& job, Index subset, Index first_feature) {
  const auto* values = reinterpret_cast<const Floats*>(job.scratch);
  const Index* starts = job.starts + subset * job.n_classes;
  const Index n = starts[job.n_classes] - starts[0];
  auto* classes = reinterpret_cast<Spread*>(job.scratch + job.n_rows * kLanes);
  Floats mean = {};
  Floats within = {};
  for (Index k = 0; k < job.n_classes; ++k) {
    classes[k] = measure_rows(values, job.rows + starts[k], starts[k + 1] - starts[k]);
    mean = fma(classes[k].mean, splat<Floats>(starts[k + 1] - starts[k]), mean);
    within += classes[k].scatter;
  }
  mean /= splat<Floats>(n);
  Floats total = within;
  for (Index k = 0; k < job.n_classes; ++k) {
    const Floats gap = classes[k].mean - mean;
    total = fma(gap * gap, splat<Floats>(starts[k + 1] - starts[k]), total);
  }
  // Two imaginary rows of average spread keep a class without spread from deciding everything.
  const Floats precision = splat<Floats>(n) / max(total, splat<Floats>(1e-20));
  const auto deviance = [&](Floats scatter, Index rows) {
    const auto count = static_cast<double>(rows);
    return splat<Floats>(-count) *
           log(fma(scatter, precision, splat<Floats>(2)) * splat<Floats>(1 / (count + 2)));
  };
  Floats separate = {};
  for (Index k = 0; k < job.n_classes; ++k) {
    separate += deviance(classes[k].scatter, starts[k + 1] - starts[k]);
  }
  const auto varies = total > splat<Floats>(1e-12) * splat<Floats>(n) * mean * mean;
  const Index at = subset * job.out_stride + first_feature;
  store(job.of_means + at, varies ? max(deviance(within, n), Floats{}) : Floats{});
  store(job.of_both + at, varies ? max(separate, Floats{}) : Floats{});
}

void screen(const FeatureScreen& job) {
  for (Index first = 0; first < job.n_features; first += kLanes) {
    const float* columns[kLanes];
    for (Index l = 0; l < kLanes; ++l) {
      columns[l] = job.columns + min(first + l, job.n_features - 1) * job.stride;
    }
    gather(columns, 1, job.n_rows, nullptr, job.scratch);
    for (Index subset = 0; subset < job.n_subsets; ++subset) screen_subset(job, subset, first);
  }
}

}  // namespace
}  // namespace rpensemble::kernels
