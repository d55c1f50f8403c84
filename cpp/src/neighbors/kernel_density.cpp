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

KernelDensity::KernelDensity(const std::vector<double>& points, Index d, Job& job)
    : inverse_bandwidths_(d), centers_(points.size()), masses_(points.size() / d, 1.0) {
  // h_j = min(sd, IQR / 1.349) (4 / ((d + 2) m))^(1 / (d + 4)), over the columns that vary.
  const Index m = std::ssize(masses_);
  const auto size = static_cast<double>(m);
  for_each_sorted_column(
      MatrixView(points.data(), m, d), numbers_below(d), job, [&](Index j, const Column& column) {
        if (is_rounding_noise(column.values, column.values.front(), column.values.back())) return;
        const auto values = Eigen::VectorXd::Map(column.values.data(), m);
        const double sample_deviation =
            (values.array() - values.mean()).matrix().stableNorm() / std::sqrt(size - 1);
        const double robust =
            (quantile(column, 0.75) - quantile(column, 0.25)) / kNormalQuartileRange;
        inverse_bandwidths_[j] =
            1 / (robust > 0 ? std::min(sample_deviation, robust) : sample_deviation);
      });
  const auto varying = static_cast<double>(d - std::ranges::count(inverse_bandwidths_, 0.0));
  for (double& inverse : inverse_bandwidths_) {
    inverse = std::min(inverse * std::pow((varying + 2) * size / 4, 1 / (varying + 4)), 1e140);
  }
  for (Index i = 0; i < m; ++i) in_bandwidths(&points[i * d], &centers_[i * d]);
  if (m > kMostExactPoints) merge_cells();
  build_tree(job);
  find_peak(job);
}

void KernelDensity::in_bandwidths(const double* point, double* out) const {
  for (Index j = 0; j < n_columns(); ++j) {
    out[j] = std::clamp(point[j] * inverse_bandwidths_[j], -1e140, 1e140);
  }
}

/// Replaces the points in each small cell by their centroid. In low dimension this bounds the
/// number of kernels within reach of a query, however many points there are.
void KernelDensity::merge_cells() {
  const Index d = n_columns();
  const double cells_per_bandwidth = d <= 2 ? 4 : 2;
  std::vector<double> corners(centers_.size());
  std::ranges::transform(centers_, corners.begin(),
                         [&](double value) { return std::floor(value * cells_per_bandwidth); });
  const DistinctPoints cells(corners, d);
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

void KernelDensity::build_tree(Job& job) {
  tree_ = BoxTree(centers_, n_columns(), tree_order_, job);
  tree_masses_.assign(round_up(std::ssize(masses_), kernels::kLeafSize), 0);
  for (Index i = 0; i < std::ssize(masses_); ++i) tree_masses_[i] = masses_[tree_order_[i]];
}

/// Tries centres spread evenly through the tree, and then those nearest to the best of them.
void KernelDensity::find_peak(Job& job) {
  constexpr Index kNearPeak = 512;
  const Index d = n_columns();
  const Index m = std::ssize(masses_);
  const auto highest = [&](const std::vector<Index>& centers) {
    std::vector<double> values(centers.size());
    job.for_each(std::ssize(centers), nanoseconds() * static_cast<double>(centers.size()),
                 [&](Index i, Index) { values[i] = log_sum(&centers_[centers[i] * d], false); });
    log_peak_ = std::ranges::max(values);
    return centers[first_largest(values)];
  };
  std::vector<Index> spread(std::min(m, kMostExactPoints));
  for (Index i = 0; i < std::ssize(spread); ++i)
    spread[i] = tree_order_[i * m / std::ssize(spread)];
  const Index best = highest(spread);
  if (m <= kMostExactPoints) return;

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
  build_tree(job);
}

Record KernelDensity::record() const {
  Record record("kernel_density");
  record.set("inverse_bandwidths", inverse_bandwidths_).set("centers", centers_);
  record.set("masses", masses_).set("log_peak", log_peak_);
  return record;
}

double KernelDensity::log_sum(const double* point_in_bandwidths, bool as_new) const {
  return kernels::active().log_kernel_sum(tree_.view(), tree_masses_.data(), point_in_bandwidths,
                                          as_new ? 1 : 0);
}

std::vector<double> KernelDensity::log_relative(const std::vector<double>& points, bool as_new,
                                                Job& job) const {
  const Index d = n_columns();
  const Index n = std::ssize(points) / d;
  std::vector<double> values(n);
  const auto evaluate = [&](Index begin, Index end, Index) {
    std::vector<double> queries((end - begin) * d);
    for (Index i = begin; i < end; ++i) in_bandwidths(&points[i * d], &queries[(i - begin) * d]);
    for (const Index i : tree_.coherent_order(queries.data(), end - begin)) {
      values[begin + i] = log_sum(&queries[i * d], as_new) - log_peak_;
    }
  };
  job.for_ranges(n, rows_per_task(n, d, nanoseconds(), job), nanoseconds() * static_cast<double>(n),
                 evaluate);
  return values;
}

double KernelDensity::nanoseconds() const {
  return 100 + static_cast<double>(masses_.size() * (n_columns() + 5)) / 20;
}

}  // namespace rpensemble::detail
