#include "learners/training_set.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/dispatch.hpp"

namespace rpensemble::detail {

Rows TrainingSet::training_rows(Index split) const {
  return split < problem.n_splits() ? problem.splits[split].train : numbers_below(problem.n_rows());
}

std::vector<double> TrainingSet::screen(Screening statistic, double power, Index split,
                                        Job& job) const {
  const Index n = problem.n_rows();
  const Index p = features.n_features();
  const Index n_subsets = problem.n_splits() + 1;
  const Index stride = round_up(p, kernels::kMaxLanes);
  const auto screen_all = [&] {
    const std::vector<int>& y = problem.labels.y;
    Rows rows;
    std::vector<Index> starts;
    for (Index subset = 0; subset < n_subsets; ++subset) {
      Rows own = training_rows(subset);
      const auto class_of = [&](Index row) { return y[row]; };
      std::ranges::stable_sort(own, {}, class_of);
      for (int k = 0; k < problem.n_classes(); ++k) {
        starts.push_back(std::ssize(rows) +
                         (std::ranges::lower_bound(own, k, {}, class_of) - own.begin()));
      }
      rows.insert(rows.end(), own.begin(), own.end());
    }
    starts.push_back(std::ssize(rows));

    LargeArray<float> all(2 * n_subsets * stride);
    std::vector<std::array<Buffer<float>, 2>> buffers(job.n_threads());
    const auto screen_range = [&](Index begin, Index end, Index thread) {
      auto& [columns, scratch] = buffers[thread];
      kernels::active().screen(
          {.columns = features.columns(begin, end - begin, columns, job),
           .stride = features.stride(),
           .n_features = end - begin,
           .n_rows = n,
           .n_classes = problem.n_classes(),
           .n_subsets = n_subsets,
           .rows = rows.data(),
           .starts = starts.data(),
           .of_means = all.data() + begin,
           .of_both = all.data() + n_subsets * stride + begin,
           .out_stride = stride,
           .scratch = room(scratch, (n + 2 * problem.n_classes()) * kernels::kMaxLanes)});
    };
    if (features.sparse() == nullptr) (void)features.columns(job);
    job.for_ranges(p, round_up(ceil_div(1 << 15, n), kernels::kMaxLanes),
                   static_cast<double>(p * std::ssize(rows)) / 10, screen_range);
    return all;
  };
  const Index row = (statistic == Screening::means ? 0 : n_subsets) + split;
  const float* own = statistics_.get(screen_all).data() + row * stride;
  std::vector<double> result(own, own + p);
  if (power == 2) {
    for (double& value : result) value *= value;
  } else if (power != 1) {
    for (double& value : result) value = std::pow(value, power);
  }
  return result;
}

}  // namespace rpensemble::detail
