#include "data/scaler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/dispatch.hpp"

namespace rpensemble::detail {
namespace {

/// Blocks of columns whose parameters stay in cache.
constexpr Index kWidth = 512;
constexpr Index kCopiedRows = 8;
constexpr float kNoFence = std::numeric_limits<float>::infinity();

double power_of_two_near(double value) {
  return std::ldexp(1.0, std::clamp(std::ilogb(value), -1000, 1000));
}

double common_unit(const std::vector<ColumnSummary>& summaries) {
  const double largest =
      std::ranges::max_element(summaries, {}, &ColumnSummary::deviation)->deviation;
  return largest > 0 ? power_of_two_near(largest) : 1;
}

}  // namespace

Scaler::Units Scaler::units_of(const ColumnSummary& summary, Scaling scaling) {
  if (summary.deviation == 0) return {summary.mean};
  if (scaling == Scaling::none) return {summary.anchor};
  if (scaling == Scaling::standard) return {summary.mean, summary.deviation};
  // A range that rounding alone could give is none.
  const bool has_range = summary.quartile_range > std::max(1e-6 * summary.deviation, 1e-300) &&
                         std::isfinite(summary.quartile_range);
  return {summary.median,
          has_range ? summary.quartile_range : kNormalQuartileRange * summary.deviation};
}

Scaler::Scaler(const std::vector<ColumnSummary>& summaries, Scaling scaling, Index n_rows,
               Gaps gaps)
    : keeps_gaps_(gaps == Gaps::kept) {
  choose_columns(summaries, scaling);
  if (scaling == Scaling::none) unit_ = common_unit(summaries);
  for (const Index j : columns_) add_feature(summaries[j], units_of(summaries[j], scaling), n_rows);
  if (scaling == Scaling::none) {
    drop_limits();
    for (Index f = 0; f < n_features(); ++f) spread_[f] = summaries[columns_[f]].deviation / unit_;
  }
  set_factors();
}

Scaler Scaler::in_own_units(const std::vector<ColumnSummary>& summaries, Index n_rows) {
  Scaler scaler;
  scaler.keeps_gaps_ = true;
  scaler.choose_columns(summaries, Scaling::standard);
  if (scaler.columns_.empty()) return scaler;
  auto deviations = collect(scaler.columns_, [&](Index j) { return summaries[j].deviation; });
  scaler.unit_ = power_of_two_near(upper_median(deviations));
  for (const Index j : scaler.columns_) {
    const ColumnSummary& column = summaries[j];
    const double size = column.deviation / scaler.unit_;
    const double center = std::abs(column.mean) / 1000 > column.deviation ? column.mean : 0;
    const double scale = 1e-9 < size && size < 1e5 ? 1 : power_of_two_near(size);
    scaler.add_feature(column, {center, scale}, n_rows);
  }
  scaler.set_factors();
  return scaler;
}

Scaler Scaler::of_all_columns(const std::vector<ColumnSummary>& summaries, bool centred) {
  Scaler scaler = of_columns(numbers_below(std::ssize(summaries)), std::ssize(summaries));
  scaler.keeps_gaps_ = false;
  scaler.unit_ = common_unit(summaries);
  for (Index j = 0; centred && j < scaler.n_features(); ++j)
    scaler.center_[j] = units_of(summaries[j], Scaling::none).center;
  scaler.set_factors();
  return scaler;
}

Scaler Scaler::of_columns(Rows columns, Index n_columns) {
  Scaler scaler;
  scaler.n_columns_ = n_columns;
  scaler.columns_ = std::move(columns);
  scaler.keeps_gaps_ = true;
  scaler.center_.assign(scaler.n_features(), 0);
  scaler.scale_ = scaler.spread_ = std::vector<double>(scaler.n_features(), 1);
  scaler.drop_limits();
  scaler.set_factors();
  return scaler;
}

void Scaler::choose_columns(const std::vector<ColumnSummary>& summaries, Scaling scaling) {
  n_columns_ = std::ssize(summaries);
  const Rows originals = find_copied_columns(summaries, scaling);
  for (std::int32_t j = 0; j < n_columns_; ++j) {
    if (originals[j] == j) {
      columns_.push_back(j);
    } else if (originals[j] >= 0) {
      copies_.push_back(j);
      originals_.push_back(place_among(columns_, originals[j]));
    }
  }
}

void Scaler::add_feature(const ColumnSummary& summary, Units units, Index n_rows) {
  center_.push_back(units.center);
  scale_.push_back(units.scale);
  spread_.push_back(1);
  const double factor = 1 / units.scale / unit_;
  const auto scaled = [&](double value) { return (value - units.center) * factor; };
  const auto add_limit = [&](const Tail& tail, double side, auto& fences, auto& values) {
    const Limit limit = limit_of(tail, summary.mean, summary.deviation, n_rows);
    const double step = side * summary.deviation * factor;
    fences.push_back(static_cast<float>(scaled(summary.mean) + limit.fence * step));
    // An outlier that becomes the edge has to equal it, as a flag's 0 or 1 does.
    values.push_back(static_cast<float>(
        tail.n_outliers > 1 ? scaled(summary.mean) + limit.value * step : scaled(tail.edge)));
    const double origin = scaled(summary.mean);
    if (limit.rise > 0)
      ramps_.push_back({std::ssize(center_) - 1, origin, scaled(tail.nearest_outlier) - origin,
                        scaled(tail.furthest_outlier) - origin, limit.rise * step});
  };
  add_limit(summary.low, -1, low_fence_, low_value_);
  add_limit(summary.high, 1, high_fence_, high_value_);
}

void Scaler::drop_limits() {
  ramps_.clear();
  low_fence_ = low_value_ = std::vector(n_features(), -kNoFence);
  high_fence_ = high_value_ = std::vector(n_features(), kNoFence);
}

void Scaler::set_factors() {
  factor_ = collect(scale_, [&](double scale) { return 1 / scale / unit_; });
}

Scaler::Scaler(const Record& record, Index n_columns)
    : n_columns_(record.between("n_columns", n_columns, n_columns)),
      columns_(record.list<std::int32_t>("columns")),
      center_(record.list<double>("center", n_features())),
      scale_(record.list<double>("scale", n_features())),
      unit_(record.value<double>("unit")),
      low_fence_(record.list<float>("low_fence", n_features())),
      low_value_(record.list<float>("low_value", n_features())),
      high_fence_(record.list<float>("high_fence", n_features())),
      high_value_(record.list<float>("high_value", n_features())),
      keeps_gaps_(record.between("keeps_gaps", false, true)),
      spread_(record.list<double>("spread", n_features())),
      copies_(record.list<std::int32_t>("copies")),
      originals_(record.list<std::int32_t>("originals", std::ssize(copies_))) {
  require_stored(!columns_.empty() && all_below(columns_, n_columns) && is_ascending(columns_) &&
                     all_below(copies_, n_columns) && all_below(originals_, n_features()),
                 "list of features");
  const auto ramps = record.has("ramps") ? record.list<double>("ramps") : std::vector<double>();
  for (std::size_t i = 0; i + 4 < ramps.size(); i += 5) {
    const double first = ramps_.empty() ? 0 : static_cast<double>(ramps_.back().feature);
    require_stored(first <= ramps[i] && ratio(ramps[i], n_features()) < 1, "ramps");
    ramps_.push_back(
        {static_cast<Index>(ramps[i]), ramps[i + 1], ramps[i + 2], ramps[i + 3], ramps[i + 4]});
  }
  set_factors();
}

std::shared_ptr<const Scaler> Scaler::read(const Record& record, Index n_columns) {
  return record.shared<Scaler>([&] { return std::make_shared<Scaler>(record, n_columns); });
}

Record Scaler::record() const {
  Record record("scaler");
  record.set("n_columns", n_columns_).set("columns", columns_).set("keeps_gaps", keeps_gaps_);
  record.set("center", center_).set("scale", scale_).set("unit", unit_).set("spread", spread_);
  record.set("low_fence", low_fence_).set("low_value", low_value_);
  record.set("high_fence", high_fence_).set("high_value", high_value_);
  record.set("copies", copies_).set("originals", originals_);
  std::vector<double> ramps;
  for (const auto& [f, origin, nearest, furthest, rise] : ramps_)
    append(ramps, std::array{static_cast<double>(f), origin, nearest, furthest, rise});
  if (!ramps.empty()) record.set("ramps", ramps);
  return record;
}

Scaler Scaler::for_features(std::span<const std::int32_t> features) const {
  Scaler result;
  result.n_columns_ = n_columns_;
  result.unit_ = unit_;
  result.keeps_gaps_ = keeps_gaps_;
  const auto keep = [&](auto... lists) {
    for (const Index f : features) ((result.*lists).push_back((this->*lists)[f]), ...);
  };
  keep(&Scaler::columns_, &Scaler::center_, &Scaler::scale_, &Scaler::factor_, &Scaler::spread_,
       &Scaler::low_fence_, &Scaler::low_value_, &Scaler::high_fence_, &Scaler::high_value_);
  for (Ramp ramp : ramps_) {
    const auto place = std::ranges::lower_bound(features, ramp.feature);
    if (place == features.end() || *place != std::exchange(ramp.feature, place - features.begin()))
      continue;
    result.ramps_.push_back(ramp);
  }
  return result;
}

template <class In, class Out>
void Scaler::scale(const In* in, Index in_stride, Index n_rows, Index first, Index count, Out* out,
                   Index out_stride) const {
  kernels::ColumnScaling job = {.in_stride = in_stride,
                                .n_rows = n_rows,
                                .n_columns = count,
                                .center = &center_[first],
                                .factor = &factor_[first],
                                .low_fence = &low_fence_[first],
                                .low_value = &low_value_[first],
                                .high_fence = &high_fence_[first],
                                .high_value = &high_value_[first],
                                .gap_value = keeps_gaps_ ? std::nan("") : 0,
                                .out_stride = out_stride};
  std::get<const In*&>(std::tie(job.floats, job.doubles)) = in;
  std::get<Out*&>(std::tie(job.out_floats, job.out_doubles)) = out;
  kernels::active().scale_columns(job);
  for (auto ramp = std::ranges::lower_bound(ramps_, first, {}, &Ramp::feature);
       ramp != ramps_.end() && ramp->feature < first + count; ++ramp) {
    const Index f = ramp->feature;
    for (Index row = 0; row < n_rows; ++row) {
      const double scaled = (in[row * in_stride + f - first] - center_[f]) * factor_[f];
      const double times = (scaled - ramp->origin) / ramp->nearest;
      if (!(times > 1)) continue;
      const double share = std::log(times) / std::log(ramp->furthest / ramp->nearest);
      out[row * out_stride + f - first] += static_cast<Out>(ramp->rise * (share < 1 ? share : 1));
    }
  }
}

void Scaler::apply(Index feature, std::span<const double> values, float* out) const {
  scale(values.data(), 1, std::ssize(values), feature, 1, out, 1);
}

template <class T>
void Scaler::apply_sparse(const MatrixView& X, T* out) const {
  const Index p = n_features();
  if (X.n_rows == 0) return;
  scale(std::vector<double>(p).data(), 0, 1, 0, p, out, 0);
  for (Index i = 1; i < X.n_rows; ++i) std::copy_n(out, p, out + i * p);
  for (Index i = 0; i < X.n_rows; ++i) {
    for_each_nonzero(X, i, [&](std::int32_t column, double value) {
      const Index f = place_among(columns_, column);
      if (f < p && columns_[f] == column) scale(&value, 0, 1, f, 1, out + i * p + f, 0);
    });
  }
}

template <class T>
void Scaler::apply(const MatrixView& X, Index begin, Index width, T* out) const {
  with_values(X, [&](const auto* values) {
    using In = std::remove_cvref_t<decltype(*values)>;
    for (Index first = begin; first < begin + width; first += kWidth) {
      const Index count = std::min(kWidth, begin + width - first);
      const std::int32_t* columns = &columns_[first];
      if (X.column_stride == 1 && columns[count - 1] - columns[0] == count - 1) {
        scale(values + columns[0], X.row_stride, X.n_rows, first, count, out + (first - begin),
              width);
        continue;
      }
      // Scattered cells are first copied side by side.
      std::array<In, kCopiedRows * kWidth> copy;  // NOLINT(*-member-init): written before use
      const Index step = std::ssize(copy) / count;
      for (Index row = 0; row < X.n_rows; row += step) {
        const Index n = std::min(step, X.n_rows - row);
        for (Index j = 0; j < count; ++j) {
          const In* cell = values + row * X.row_stride + columns[j] * X.column_stride;
          for (Index i = 0; i < n; ++i) copy[i * count + j] = cell[i * X.row_stride];
        }
        scale(copy.data(), count, n, first, count, out + row * width + (first - begin), width);
      }
    }
  });
}

template void Scaler::apply(const MatrixView&, Index, Index, float*) const;
template void Scaler::apply(const MatrixView&, Index, Index, double*) const;
template void Scaler::apply_sparse(const MatrixView&, float*) const;

void Scaler::add_by_column(std::span<const double> by_feature, std::span<double> totals) const {
  std::vector<double> n_sharing(n_features(), 1);
  for (const Index f : originals_) ++n_sharing[f];
  for (Index f = 0; f < n_features(); ++f) totals[columns_[f]] += by_feature[f] / n_sharing[f];
  for (Index i = 0; i < std::ssize(copies_); ++i) {
    totals[copies_[i]] += by_feature[originals_[i]] / n_sharing[originals_[i]];
  }
}

void require_features(Index n_features, const MatrixView& X) {
  require(n_features > 0, "All ", X.n_columns, " feature(s) of X are constant over its ", X.n_rows,
          " rows, so nothing tells the classes apart. Pass at least one column that varies.");
}

}  // namespace rpensemble::detail
