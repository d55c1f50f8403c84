#include "neighbors/kernel_density.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "data/column_summary.hpp"
#include "kernels/dispatch.hpp"
#include "neighbors/distinct_points.hpp"
#include "neighbors/neighborhood.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

/// Up to this many points the estimate and its peak are exact.
constexpr Index kMostExactPoints = 4096;

}  // namespace

KernelDensity::KernelDensity(std::vector<double> points, Index d, Job& job)
    : inverse_bandwidths_(d), centers_(std::move(points)), masses_(centers_.size() / d, 1.0) {
  // h_j = min(sd, IQR / 1.349) (4 / ((d + 2) m))^(1 / (d + 4)), over the columns that vary.
  const Index m = std::ssize(masses_);
  const auto size = static_cast<double>(m);
  const auto measure = [&](Index j, const Column& column) {
    if (is_rounding_noise(column.values, column.values.front(), column.values.back())) return;
    const auto values = Eigen::VectorXd::Map(column.values.data(), m);
    const double unit = column.values.back() - column.values.front();
    const double sample_deviation =
        unit * ((values.array() - values.mean()) / unit).matrix().norm() / std::sqrt(size - 1);
    const double robust = (quantile(column, 0.75) - quantile(column, 0.25)) / kNormalQuartileRange;
    inverse_bandwidths_[j] =
        1 / (robust > 0 ? std::min(sample_deviation, robust) : sample_deviation);
  };
  for_each_sorted_column(MatrixView(centers_.data(), m, d), numbers_below(d), job, measure);
  const auto varying = static_cast<double>(d - std::ranges::count(inverse_bandwidths_, 0.0));
  const double factor = std::pow((varying + 2) * size / 4, 1 / (varying + 4));
  for (double& inverse : inverse_bandwidths_) inverse = std::min(inverse * factor, 1e140);
  job.for_ranges(m, ceil_div(Index{1} << 18, d), static_cast<double>(m * d),
                 [&](Index begin, Index end, Index) {
                   to_bandwidths(&centers_[begin * d], end - begin, 0, d);
                 });
  if (m > kMostExactPoints && !is_wide()) merge_cells(job);
  build_index(job);
  find_peak(job);
}

void KernelDensity::to_bandwidths(double* points, Index n, Index first, Index count) const {
  for (Index i = 0; i < n; ++i) {
    auto row = Eigen::ArrayXd::Map(points + i * count, count);
    row = (row * Eigen::ArrayXd::Map(&inverse_bandwidths_[first], count)).max(-1e140).min(1e140);
  }
}

/// Replaces the points in each small cell by their centroid. In low dimension this bounds the
/// number of kernels within reach of a query, however many points there are.
void KernelDensity::merge_cells(Job& job) {
  const Index d = n_columns();
  const double cells_per_bandwidth = d <= 2 ? 4 : 2;
  const std::vector<double> corners =
      collect(centers_, [&](double value) { return std::floor(value * cells_per_bandwidth); });
  const DistinctPoints cells(corners, d, job);
  std::vector<double> centroids(cells.size() * d);
  masses_.resize(cells.size());
  for (Index cell = 0; cell < cells.size(); ++cell) {
    masses_[cell] = static_cast<double>(cells.rows_at(cell).size());
    for (const Index row : cells.rows_at(cell)) {
      for (Index j = 0; j < d; ++j)
        centroids[cell * d + j] += centers_[row * d + j] / masses_[cell];
    }
  }
  centers_ = std::move(centroids);
}

void KernelDensity::build_index(Job& job) {
  if (is_wide()) {
    wide_ = WideTable(std::move(centers_), n_columns(), job);
    tree_order_ = numbers_below(std::ssize(masses_));
    return;
  }
  tree_ = BoxTree(centers_, n_columns(), tree_order_, job);
  tree_masses_.assign(round_up(std::ssize(masses_), kernels::kLeafSize), 0);
  for (Index i = 0; i < std::ssize(masses_); ++i) tree_masses_[i] = masses_[tree_order_[i]];
}

/// Tries centres spread evenly through the tree, and then those nearest to the best of them.
void KernelDensity::find_peak(Job& job) {
  constexpr Index kNearPeak = 512;
  const Index d = n_columns();
  const Index m = std::ssize(masses_);
  const auto highest = [&](const std::vector<Index>& chosen) {
    const auto write = [&](Index begin, Index end, Index first, Index count, double* out) {
      for (Index i = begin; i < end; ++i)
        out = std::copy_n(&centers()[chosen[i] * d + first], count, out);
    };
    const std::vector<double> values = log_sums({std::ssize(chosen), write}, false, job);
    log_peak_ = std::ranges::max(values);
    return chosen[first_largest(values)];
  };
  std::vector<Index> spread(std::min(m, kMostExactPoints));
  for (Index i = 0; i < std::ssize(spread); ++i)
    spread[i] = tree_order_[i * m / std::ssize(spread)];
  const Index best = highest(spread);
  if (m <= kMostExactPoints || is_wide()) return;

  std::vector<double> distances(m + 2 * kernels::kLeafSize);
  std::vector<Index> near(distances.size());
  kernels::Candidates found = {kNearPeak,        kernels::kTieFactor, nullptr,
                               distances.data(), near.data(),         0};
  kernels::active().search_tree(tree_.view(), &centers_[best * d], found);
  near.resize(found.count);
  for (Index& center : near) center = tree_order_[center];
  highest(near);
}

KernelDensity::KernelDensity(const Record& record, Index d)
    : inverse_bandwidths_(record.list<double>("inverse_bandwidths", d)),
      centers_(record.list<double>("centers")),
      masses_(record.list<double>("masses")),
      log_peak_(record.value<double>("log_peak")) {
  require_stored(!masses_.empty() && are_coordinates(inverse_bandwidths_) &&
                     std::ssize(centers_) == std::ssize(masses_) * d && are_coordinates(centers_),
                 "density estimate");
  Job job({});
  build_index(job);
}

Record KernelDensity::record() const {
  Record record("kernel_density");
  record.set("inverse_bandwidths", inverse_bandwidths_).set("centers", centers());
  record.set("masses", masses_).set("log_peak", log_peak_);
  return record;
}

/// Only a centre that may be the point itself is measured exactly.
void KernelDensity::log_sums_by_table(const Queries& points, Index begin, Index end, bool as_new,
                                      double* out, Job& job) const {
  const Index m = std::ssize(masses_);
  WideTable::Estimates found = wide_.estimate(points, begin, end, job);
  std::vector<double> exact;
  for (Index i = 0; i < end - begin; ++i) {
    auto distances = Eigen::ArrayXd::Map(&found.distances[i * m], m);
    bool has_own = as_new;
    exact.clear();
    for (Index j = 0; j < m; ++j) {
      if (distances[j] > 1000 * (found.margins[i] + wide_.margin(j))) continue;
      if (exact.empty()) {
        exact.resize(n_columns());
        points.write(begin + i, begin + i + 1, 0, n_columns(), exact.data());
      }
      distances[j] = wide_.measure(exact.data(), j);
      if (distances[j] == 0 && masses_[j] == 1 && std::exchange(has_own, false))
        distances[j] = 1e300;
    }
    const double nearest = distances.minCoeff();
    const double sum = (((nearest - distances) / 2).max(-60.0).exp() * as_array(masses_)).sum();
    out[i] = std::log(sum) - nearest / 2;
  }
}

std::vector<double> KernelDensity::log_sums(const Queries& points, bool as_new, Job& job) const {
  const Index d = n_columns();
  std::vector<double> values(points.n);
  const auto evaluate = [&](Index begin, Index end, Index) {
    if (is_wide()) return log_sums_by_table(points, begin, end, as_new, &values[begin], job);
    std::vector<double> queries((end - begin) * d);
    points.write(begin, end, 0, d, queries.data());
    for (const Index i : tree_.coherent_order(queries.data(), end - begin)) {
      values[begin + i] = kernels::active().log_kernel_sum(tree_.view(), tree_masses_.data(),
                                                           &queries[i * d], as_new ? 1 : 0);
    }
  };
  job.for_ranges(points.n,
                 is_wide() ? wide_.queries_per_task(points.n, job)
                           : short_queries_per_task(points.n, d, nanoseconds(), job),
                 nanoseconds() * static_cast<double>(points.n), evaluate);
  return values;
}

std::vector<double> KernelDensity::log_relative(const Queries& points, bool as_new,
                                                Job& job) const {
  const auto write = [&](Index begin, Index end, Index first, Index count, double* out) {
    points.write(begin, end, first, count, out);
    to_bandwidths(out, end - begin, first, count);
  };
  std::vector<double> values = log_sums({points.n, write}, as_new, job);
  for (double& value : values) value -= log_peak_;
  return values;
}

double KernelDensity::nanoseconds() const {
  return 100 + static_cast<double>(masses_.size() * (n_columns() + 5)) / 20;
}

}  // namespace rpensemble::detail
