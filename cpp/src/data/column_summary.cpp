#include "data/column_summary.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "support/random.hpp"

namespace rpensemble::detail {
namespace {

using Values = Eigen::Map<const Eigen::ArrayXd>;

/// For a column without NaN.
Moments complete_moments(const Column& column, const FingerprintWeights& weights) {
  const Index stored = std::ssize(column.values);
  if (stored == 0) return {};
  const Values values(column.values.data(), stored);
  const auto zeros = static_cast<double>(column.n_zeros);
  const double lowest = std::min(values.minCoeff(), zeros > 0 ? 0 : values[0]);
  const double highest = std::max(values.maxCoeff(), zeros > 0 ? 0 : values[0]);
  const double largest = std::max(-lowest, highest);
  if (highest - lowest <= 4 * std::numeric_limits<double>::epsilon() * largest ||
      largest < std::numeric_limits<double>::min()) {
    return {.mean = lowest};
  }
  // An exact change of unit keeps the squares in range.
  const double unit = std::ldexp(1.0, -std::ilogb(largest));
  const double n = static_cast<double>(stored) + zeros;
  const double origin = zeros > 0 ? 0 : lowest * unit;
  const double mean = origin + (values * unit - origin).sum() / n;
  const auto centred = values * unit - mean;
  const double deviation = std::sqrt((centred.square().sum() + zeros * mean * mean) / n);

  Moments result = {.mean = mean / unit, .deviation = deviation / unit};
  for (int f = 0; f < 2; ++f) {
    double sum = 0;
    if (column.rows == nullptr) {
      sum = (centred * Values(weights.by_row[f].data(), stored)).sum();
    } else {
      double stored_weight = 0;
      for (Index i = 0; i < stored; ++i) {
        sum += centred[i] * weights.by_row[f][column.rows[i]];
        stored_weight += weights.by_row[f][column.rows[i]];
      }
      if (zeros > 0) sum -= mean * (weights.totals[f] - stored_weight);
    }
    result.fingerprint[f] = sum / deviation;
  }
  return result;
}

}  // namespace

FingerprintWeights::FingerprintWeights(Index n_rows) {
  Random random(0);
  const double scale = 1 / std::sqrt(static_cast<double>(n_rows));
  for (int f = 0; f < 2; ++f) {
    by_row[f].resize(n_rows);
    for (double& weight : by_row[f]) totals[f] += weight = (random.uniform() - 0.5) * scale;
  }
}

Moments moments(const Column& column, const FingerprintWeights& weights) {
  if (!std::isnan((Values(column.values.data(), std::ssize(column.values)) * 0).sum())) {
    return complete_moments(column, weights);
  }
  std::vector<double> values;
  std::vector<std::int32_t> rows;
  for (std::int32_t i = 0; i < std::ssize(column.values); ++i) {
    if (std::isnan(column.values[i])) continue;
    values.push_back(column.values[i]);
    rows.push_back(column.rows != nullptr ? column.rows[i] : i);
  }
  return complete_moments({values, rows.data(), column.n_zeros}, weights);
}

std::array<double, 3> quartiles(const Column& column) {
  const auto begin = column.values.begin();
  const auto end =
      std::partition(begin, column.values.end(), [](double value) { return !std::isnan(value); });
  const Index n = end - begin + column.n_zeros;
  const Index n_negative = std::count_if(begin, end, [](double value) { return value < 0; });
  // Ranks are asked for in rising order, so each selection starts where the last one ended.
  auto settled = begin;
  const auto ranked = [&](Index rank) {
    if (rank >= n_negative && rank < n_negative + column.n_zeros) return 0.0;
    const auto place = begin + (rank < n_negative ? rank : rank - column.n_zeros);
    if (place == settled) {
      std::iter_swap(place, std::min_element(place, end));
    } else if (place > settled) {
      std::nth_element(settled, place, end);
    }
    settled = std::max(settled, place + 1);
    return *place;
  };
  std::array<double, 3> result = {};
  for (Index q = 0; q < 3 && n > 0; ++q) {
    const Index quarters = (q + 1) * (n - 1);
    const double share = static_cast<double>(quarters % 4) / 4;
    const double below = ranked(quarters / 4);
    result[q] = share > 0 ? below + (ranked(quarters / 4 + 1) * share - below * share) : below;
  }
  return result;
}

Anchor anchor(const Column& column, const Moments& summary) {
  constexpr Index kRows = 8;
  std::array<double, kRows> first = {};
  const Index n = std::min(kRows, std::ssize(column.values) + column.n_zeros);
  for (Index i = 0; i < std::min(n, std::ssize(column.values)); ++i) {
    const Index row = column.rows != nullptr ? column.rows[i] : i;
    if (row < n) first[row] = column.values[i];
  }
  // The gap is the smaller of two halves' largest, so that a wild value in one is passed over.
  Anchor result = {first[0], summary.deviation};
  for (Index i = 1; i < n; ++i) {
    const bool nearer = std::abs(first[i] - summary.mean) < std::abs(result.center - summary.mean);
    result.center = nearer ? first[i] : result.center;
  }
  std::array<double, 2> largest = {};
  for (Index i = 0; i < n; ++i) {
    largest[i % 2] = std::max(largest[i % 2], std::abs(first[i] - result.center));
  }
  if (const double gap = std::min(largest[0], largest[1]); gap > 0) result.gap = gap;
  return result;
}

std::optional<Moments> moments_without_wild(const Column& column, const Moments& summary,
                                            double gap, const FingerprintWeights& weights) {
  constexpr double kWildRatio = 30;
  // Quartiles are slow, and the first rows clear most columns.
  if (gap != summary.deviation && summary.deviation < 3 * gap) return std::nullopt;
  const auto [lower, median, upper] = quartiles(column);
  const double reach = kWildRatio * (upper - lower);
  if (reach == 0 || summary.deviation <= reach) return std::nullopt;
  std::vector<double> tame;
  for (const double value : column.values) {
    if (std::abs(value - median) <= reach) tame.push_back(value);
  }
  const Moments result =
      moments({tame, nullptr, std::abs(median) <= reach ? column.n_zeros : 0}, weights);
  return result.deviation > 0 ? std::optional(result) : std::nullopt;
}

}  // namespace rpensemble::detail
