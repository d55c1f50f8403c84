#include "data/column_summary.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/gram.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {
namespace {

/// The row weights of the fingerprints.
struct FingerprintWeights {
  explicit FingerprintWeights(Index n_rows) {
    Random random(0);
    const double scale = 1 / std::sqrt(static_cast<double>(n_rows));
    for (int f = 0; f < 2; ++f) {
      by_row[f].resize(n_rows);
      for (double& weight : by_row[f]) totals[f] += weight = (random.uniform() - 0.5) * scale;
    }
  }

  std::array<std::vector<double>, 2> by_row;
  std::array<double, 2> totals = {};
};

/// Measures and centres a column without NaN, and returns whether it may have outliers.
bool measure(const Column& column, const FingerprintWeights& weights, ColumnSummary& summary) {
  const Index stored = std::ssize(column.values);
  if (stored == 0) return false;
  auto values = as_array(column.values);
  const auto zeros = static_cast<double>(column.n_zeros);
  const double lowest = std::min(values.minCoeff(), zeros > 0 ? 0 : values[0]);
  const double highest = std::max(values.maxCoeff(), zeros > 0 ? 0 : values[0]);
  summary.low.edge = summary.mean = lowest;
  summary.high.edge = highest;
  summary.deviation = 0;
  if (is_rounding_noise(column.values, lowest, highest)) return false;
  double n_at_ends = zeros;
#pragma omp simd reduction(+ : n_at_ends)
  for (Index i = 0; i < stored; ++i) {
    n_at_ends +=
        (column.values[i] == lowest ? 1.0 : 0.0) + (column.values[i] == highest ? 1.0 : 0.0);
  }

  // An exact change of unit keeps the powers in range.
  const double unit = std::ldexp(1.0, -std::ilogb(std::max(-lowest, highest)));
  const double n = static_cast<double>(stored) + zeros;
  const double origin = zeros > 0 ? 0 : lowest * unit;
  const double mean = origin + (values * unit - origin).sum() / n;
  values = values * unit - mean;
  const double variance = (values.square().sum() + zeros * mean * mean) / n;
  const double deviation = std::sqrt(variance);
  summary.mean = mean / unit;
  summary.deviation = deviation / unit;
  summary.skewness =
      (values.cube().sum() - zeros * mean * mean * mean) / (n * variance * deviation);
  for (int f = 0; f < 2; ++f) {
    double sum = 0;
    if (column.rows == nullptr) {
      sum = (values * as_array(weights.by_row[f]).head(stored)).sum();
    } else {
      double stored_weight = 0;
      for (Index i = 0; i < stored; ++i) {
        sum += values[i] * weights.by_row[f][column.rows[i]];
        stored_weight += weights.by_row[f][column.rows[i]];
      }
      if (zeros > 0) sum -= mean * (weights.totals[f] - stored_weight);
    }
    summary.fingerprint[f] = sum / deviation;
  }
  return n_at_ends > 2 || zeros > 0 ||
         may_have_outliers(stored, values.square().square().sum() / (n * variance * variance),
                           std::max(highest * unit - mean, mean - lowest * unit) / deviation);
}

/// The same for the cells that `keeps` accepts.
template <class Keeps>
bool measure_some(const Column& column, const Keeps& keeps, const FingerprintWeights& weights,
                  ColumnSummary& summary) {
  Rows rows(column.values.size());
  Index count = 0;
  for (std::int32_t i = 0; i < std::ssize(column.values); ++i) {
    rows[count] = column.rows != nullptr ? column.rows[i] : i;
    column.values[count] = column.values[i];
    count += keeps(column.values[i]) ? 1 : 0;
  }
  return measure({column.values.first(count), rows.data(), keeps(0.0) ? column.n_zeros : 0},
                 weights, summary);
}

/// Whether a column needs sorting to find its outliers.
bool summarise(const Column& column, const FingerprintWeights& weights, ColumnSummary& summary) {
  if (!std::isnan((as_array(column.values) * 0).sum())) return measure(column, weights, summary);
  summary.n_gaps = std::ranges::count_if(column.values, [](double x) { return std::isnan(x); });
  return measure_some(column, [](double x) { return !std::isnan(x); }, weights, summary);
}

double nearest_to_mean(const Column& column, std::span<const double> first_values, double mean) {
  if (column.n_zeros > 0 || first_values.empty()) return 0;
  return *std::ranges::min_element(first_values, {}, [=](double x) { return std::abs(x - mean); });
}

}  // namespace

std::vector<ColumnSummary> summarise_columns(const MatrixView& X, Scaling scaling, Job& job) {
  const FingerprintWeights weights(X.n_rows);
  std::vector<ColumnSummary> summaries(X.n_columns);
  Rows columns = numbers_below(X.n_columns);
  std::vector<char> needs_sorting(X.n_columns);
  for_each_column(X, columns, job, [&](Index j, const Column& column) {
    std::array<double, 8> first = {};
    const std::size_t count = std::min(first.size(), column.values.size());
    std::copy_n(column.values.begin(), count, first.begin());
    const bool suspect = summarise(column, weights, summaries[j]);
    needs_sorting[j] =
        summaries[j].deviation > 0 && (suspect || scaling == Scaling::robust) ? 1 : 0;
    if (scaling != Scaling::none) return;
    summaries[j].anchor = nearest_to_mean(column, std::span(first).first(count), summaries[j].mean);
  });

  std::erase_if(columns, [&](Index j) { return needs_sorting[j] == 0; });
  for_each_sorted_column(X, columns, job, [&](Index i, const Column& sorted) {
    ColumnSummary& summary = summaries[columns[i]];
    const auto [low, high] = find_tails(sorted);
    summary.low = low;
    summary.high = high;
    summary.median = quantile(sorted, 0.5);
    summary.quartile_range = quantile(sorted, 0.75) - quantile(sorted, 0.25);
    if (low.n_outliers + high.n_outliers > 0)
      summary.anchor = std::clamp(summary.anchor, low.edge, high.edge);
  });

  std::erase_if(columns, [&](Index j) {
    return summaries[j].low.n_outliers + summaries[j].high.n_outliers == 0;
  });
  for_each_column(X, columns, job, [&](Index i, const Column& column) {
    ColumnSummary& summary = summaries[columns[i]];
    // The outliers still tell two columns apart, through the first fingerprint.
    const double with_outliers = summary.fingerprint[0];
    const double low = summary.low.edge;
    const double high = summary.high.edge;
    measure_some(column, [=](double x) { return low <= x && x <= high; }, weights, summary);
    summary.fingerprint[0] = with_outliers;
  });
  return summaries;
}

bool are_skewed(std::vector<double> skewnesses, Index n_rows) {
  // The second term is three standard errors of that median for normal columns.
  return median(skewnesses) > std::max(0.25, 9 / std::sqrt(n_rows * std::ssize(skewnesses)));
}

Rows find_copied_columns(const std::vector<ColumnSummary>& summaries, Scaling scaling) {
  const bool scaled = scaling != Scaling::none;
  const double tolerance = scaled ? 1e-9 : 0;
  std::vector<std::pair<double, std::int32_t>> order;
  Rows originals(summaries.size(), -1);
  for (std::int32_t j = 0; j < std::ssize(summaries); ++j) {
    const ColumnSummary& column = summaries[j];
    if (column.deviation == 0) continue;
    order.emplace_back(
        scaled ? column.fingerprint[0] : column.fingerprint[0] * column.deviation + column.mean, j);
  }
  std::ranges::sort(order);
  std::vector<std::int32_t> run;
  for (Index i = 0; i < std::ssize(order); ++i) {
    run.push_back(order[i].second);
    if (i + 1 < std::ssize(order) && order[i + 1].first - order[i].first <= tolerance) continue;
    std::ranges::sort(run);
    auto distinct_end = run.begin();
    for (const auto j : run) {
      const auto twin = std::find_if(run.begin(), distinct_end, [&](auto other) {
        return std::abs(summaries[other].fingerprint[1] - summaries[j].fingerprint[1]) <=
                   tolerance &&
               (scaled || summaries[other].deviation == summaries[j].deviation);
      });
      if (twin == distinct_end) *distinct_end++ = j;
      originals[j] = *twin;
    }
    run.clear();
  }
  return originals;
}

}  // namespace rpensemble::detail
