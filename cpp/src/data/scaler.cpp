#include "data/scaler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "data/column_summary.hpp"
#include "support/buffer.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

/// Scaled values stop here, so that their squares and sums of squares stay finite.
template <class T>
constexpr double kLargestScaled = sizeof(T) == sizeof(float) ? 1e9 : 1e140;

/// A wild cell would flatten the rest of its column, or else swamp every covariance that it enters.
/// So its column is scaled by the other cells, and held within this.
constexpr double kWildBound = 10;

/// How one column is scaled.
template <class T>
struct ColumnMap {
  ColumnMap(const Scaler& scaler, Index column)
      : center(scaler.center[column]),
        factor(1 / scaler.scale[column] / scaler.unit),
        bound(std::min(kLargestScaled<T>, std::abs(scaler.bound[column]))) {}

  T operator()(double value) const {
    const double scaled = (value - center) * factor;
    return static_cast<T>(std::isnan(scaled) ? 0 : std::min(std::max(scaled, -bound), bound));
  }

  double center;
  double factor;
  double bound;
};

template <class T>
T soft_clip(T value, T inverse_clip) {
  return value / std::sqrt(1 + value * value * (inverse_clip * inverse_clip));
}

/// For each column, the first one that it copies (itself, mostly), or -1 if it is constant.
/// Once scaled, a column in other units is a copy too.
std::vector<std::int32_t> find_originals(const std::vector<Moments>& summaries, bool scaled) {
  const double tolerance = scaled ? 1e-9 : 0;
  std::vector<std::pair<double, std::int32_t>> order;
  std::vector<std::int32_t> originals(summaries.size(), -1);
  for (std::int32_t j = 0; j < std::ssize(summaries); ++j) {
    const Moments& own = summaries[j];
    if (own.deviation == 0) continue;
    order.emplace_back(scaled ? own.fingerprint[0] : own.fingerprint[0] * own.deviation + own.mean,
                       j);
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

template <class T>
void transform_sparse(const Scaler& scaler, const MatrixView& X, T* out, Index row_stride,
                      Index feature_stride) {
  for (Index f = 0; f < scaler.n_features(); ++f) {
    const T zero = ColumnMap<T>(scaler, scaler.columns[f])(0);
    for (Index i = 0; i < X.n_rows; ++i) out[i * row_stride + f * feature_stride] = zero;
  }
  for (Index i = 0; i < X.n_rows; ++i) {
    for (Index at = X.row_starts[i]; at < X.row_starts[i + 1]; ++at) {
      const Index j = X.column_indices[at];
      const Index f = scaler.feature_of[j];
      if (f < 0 || scaler.columns[f] != j) continue;
      out[i * row_stride + f * feature_stride] = ColumnMap<T>(scaler, j)(X.doubles[at]);
    }
  }
}

/// In tiles, so that both sides stay in cache whatever their layouts.
template <class Source, class T>
void transform_dense(const Scaler& scaler, const Source* values, const MatrixView& X, T* out,
                     Index row_stride, Index feature_stride) {
  constexpr Index kTile = 64;
  if (X.column_stride == 1 && feature_stride == 1 && scaler.n_features() >= 16) {
    std::vector<ColumnMap<T>> maps;
    for (Index first = 0; first < scaler.n_features(); first += 8 * kTile) {
      maps.clear();
      const std::int32_t* columns = &scaler.columns[first];
      const Index count = std::min(8 * kTile, scaler.n_features() - first);
      for (Index f = 0; f < count; ++f) maps.emplace_back(scaler, columns[f]);
      for (Index i = 0; i < X.n_rows; ++i) {
        const Source* source = values + i * X.row_stride;
        T* target = out + i * row_stride + first;
        for (Index f = 0; f < count; ++f) target[f] = maps[f](source[columns[f]]);
      }
    }
    return;
  }
  for (Index first = 0; first < X.n_rows; first += kTile) {
    const Index end = std::min(X.n_rows, first + kTile);
    for (Index f = 0; f < scaler.n_features(); ++f) {
      const Index j = scaler.columns[f];
      const ColumnMap<T> map(scaler, j);
      const Source* source = values + j * X.column_stride;
      T* target = out + f * feature_stride;
      for (Index i = first; i < end; ++i) {
        target[i * row_stride] = map(source[i * X.row_stride]);
      }
    }
  }
}

}  // namespace

Scaler::Scaler(const MatrixView& X, Scaling scaling, Job& job)
    : feature_of(X.n_columns, -1),
      center(X.n_columns),
      scale(X.n_columns, 1),
      bound(X.n_columns, std::numeric_limits<double>::infinity()),
      spread(X.n_columns, 1) {
  const FingerprintWeights weights(X.n_rows);
  std::vector<Moments> summaries(X.n_columns);
  std::vector<double> gaps(X.n_columns);
  for_each_column(X, job, [&](Index j, const Column& column) {
    const Moments& own = summaries[j] = moments(column, weights);
    center[j] = own.mean;
    if (own.deviation == 0) return;
    const Anchor first_rows = anchor(column, own);
    const std::optional<Moments> tame = moments_without_wild(column, own, first_rows.gap, weights);
    // Columns that are wild in the same row look alike, unless their other cells count.
    if (tame) summaries[j].fingerprint[1] += std::log(own.deviation) - std::log(tame->deviation);
    if (scaling == Scaling::none) {
      center[j] = first_rows.center;
      gaps[j] = first_rows.gap;
      spread[j] = tame.value_or(own).deviation;
      return;
    }
    if (tame) bound[j] = kWildBound;
    if (scaling == Scaling::standard) {
      center[j] = tame.value_or(own).mean;
      scale[j] = tame.value_or(own).deviation;
    } else {
      const auto [lower, median, upper] = quartiles(column);
      center[j] = median;
      scale[j] = upper - lower > 1e-300 ? upper - lower : kNormalQuartileRange * own.deviation;
    }
  });
  if (scaling == Scaling::none) {
    unit = std::ldexp(1.0, std::clamp(std::ilogb(std::ranges::max(gaps)), -1000, 1000));
    for (double& value : spread) value /= unit;
  }

  const auto originals = find_originals(summaries, scaling != Scaling::none);
  for (std::int32_t j = 0; j < X.n_columns; ++j) {
    const Moments& own = summaries[j];
    digest += Random(std::bit_cast<Key>(own.mean + own.deviation * own.fingerprint[0]) + j).bits();
    if (originals[j] == j) {
      feature_of[j] = static_cast<std::int32_t>(columns.size());
      columns.push_back(j);
    } else if (originals[j] >= 0) {
      feature_of[j] = feature_of[originals[j]];
    }
  }
  require(!columns.empty(), "All ", X.n_columns, " feature(s) of X are constant over its ",
          X.n_rows,
          " rows, so nothing tells the classes apart. Pass at least one column that varies.");
}

Scaler Scaler::for_columns(std::vector<std::int32_t> chosen) const {
  Scaler result = *this;
  result.columns = std::move(chosen);
  std::ranges::fill(result.feature_of, -1);
  for (std::int32_t f = 0; f < result.n_features(); ++f) result.feature_of[result.columns[f]] = f;
  return result;
}

template <class T>
void Scaler::transform(const MatrixView& X, T* out, Index row_stride, Index feature_stride) const {
  if (X.is_sparse()) {
    transform_sparse(*this, X, out, row_stride, feature_stride);
  } else {
    with_values(X, [&](const auto* values) {
      transform_dense(*this, values, X, out, row_stride, feature_stride);
    });
  }
  const bool by_column = row_stride == 1;
  // Calls update(value, row) in the order of memory.
  const auto for_each_value = [&](const auto& update) {
    for (Index f = 0; by_column && f < n_features(); ++f) {
      for (Index i = 0; i < X.n_rows; ++i) update(out[f * feature_stride + i], i);
    }
    for (Index i = 0; !by_column && i < X.n_rows; ++i) {
      for (Index f = 0, end = n_features(); f < end; ++f) update(out[i * row_stride + f], i);
    }
  };
  if (taming.clip > 0) {
    const auto inverse_clip = static_cast<T>(1 / taming.clip);
    for_each_value([=](T& value, Index) { value = soft_clip(value, inverse_clip); });
  }
  if (taming.directions) {
    std::vector<T> factors(X.n_rows, static_cast<T>(1e-12));
    for_each_value([&](const T& value, Index row) { factors[row] += value * value; });
    for (T& factor : factors) factor = std::sqrt(static_cast<T>(n_features()) / factor);
    for_each_value([&](T& value, Index row) { value *= factors[row]; });
  }
}

template <class T>
void Scaler::transform(const MatrixView& X, T* out, Index row_stride, Index feature_stride,
                       Job& job) const {
  // Equal parts for the threads; whole tiles, unless the rows are long enough to matter singly.
  const Index n_parts =
      round_up(ceil_div(X.n_rows * n_features(), Index{1} << 19), job.n_threads());
  const Index step = round_up(ceil_div(std::max<Index>(X.n_rows, 1), std::max<Index>(n_parts, 1)),
                              n_features() > 2000 ? 4 : 64);
  job.for_ranges(X.n_rows, step, static_cast<double>(X.n_rows * n_features()),
                 [&](Index begin, Index end, Index) {
                   transform(row_range(X, begin, end), out + begin * row_stride, row_stride,
                             feature_stride);
                 });
}

template void Scaler::transform(const MatrixView&, float*, Index, Index) const;
template void Scaler::transform(const MatrixView&, double*, Index, Index) const;
template void Scaler::transform(const MatrixView&, float*, Index, Index, Job&) const;
template void Scaler::transform(const MatrixView&, double*, Index, Index, Job&) const;

float Scaler::transform(double value, Index column) const {
  const float scaled = ColumnMap<float>(*this, column)(value);
  return taming.clip > 0 ? soft_clip(scaled, static_cast<float>(1 / taming.clip)) : scaled;
}

void Scaler::validate(Index expected_columns) const {
  // A smaller clip could overflow, and the searches rely on scaled values never being NaN.
  require_stored(taming.clip == 0 || taming.clip >= 1, "clipping");
  require_stored(n_columns() == expected_columns && scale.size() == center.size() &&
                     spread.size() == center.size() && bound.size() == center.size() &&
                     feature_of.size() == center.size(),
                 "size of the scaling");
  require_stored(
      !columns.empty() && all_below(columns, n_columns()) &&
          std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end() &&
          std::ranges::all_of(feature_of, [&](Index f) { return -1 <= f && f < n_features(); }),
      "list of features");
}

}  // namespace rpensemble::detail
