#include "inference/contrasts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "algebra/gram.hpp"
#include "data/folds.hpp"

namespace rpensemble::detail {
namespace {

/// Columns that are tested together.
constexpr Index kWidth = 64;
/// With fewer groups, a half-sample takes half of the rows of each.
constexpr Index kFewestGroupsToHalve = 8;

using Row = Eigen::Array<float, kWidth, 1>;

}  // namespace

StudyUnits::StudyUnits(const Labels& labels) : of_row(labels.n_rows()), starts(1) {
  std::vector<Rows> groups(labels.n_groups());
  for (std::int32_t row = 0; row < labels.n_rows(); ++row)
    groups[labels.group_of(row)].push_back(row);
  const auto add_unit = [&](std::span<const std::int32_t> rows) {
    for (const Index row : rows) of_row[row] = static_cast<std::int32_t>(size());
    y.push_back(labels.y[rows[0]]);
    n_rows.push_back(static_cast<double>(rows.size()));
    strata.push_back(static_cast<std::int32_t>(n_strata()));
  };
  const auto is_mixed = [&](const Rows& rows) {
    return std::ranges::any_of(rows, [&](Index row) { return labels.y[row] != labels.y[rows[0]]; });
  };
  for (const Rows& rows : groups) {
    if (!is_mixed(rows)) add_unit(rows);
  }
  if (size() > 0) starts.push_back(size());
  for (const Rows& rows : groups) {
    if (!is_mixed(rows)) continue;
    for (const std::int32_t& row : rows) add_unit({&row, 1});
    starts.push_back(size());
  }
}

void StudyUnits::align(std::span<double> by_row) const {
  std::vector<double> means(n_strata());
  std::vector<double> counts(n_strata());
  for (Index row = 0; row < std::ssize(by_row); ++row) {
    const Index stratum = strata[of_row[row]];
    if (!std::isnan(by_row[row]))
      means[stratum] += (by_row[row] - means[stratum]) / ++counts[stratum];
  }
  for (Index row = 0; row < std::ssize(by_row); ++row) by_row[row] -= means[strata[of_row[row]]];
}

void Histogram::add(const Histogram& other) {
  std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
}

std::vector<double> Histogram::n_reaching(std::span<const float> statistics) const {
  std::vector<Index> tails(kBins);
  std::partial_sum(counts_.rbegin(), counts_.rend(), tails.rbegin());
  std::vector<double> result;
  result.reserve(statistics.size());
  // Rounding must not part a statistic from those that equal it.
  for (const float own : statistics)
    result.push_back(static_cast<double>(tails[bin_of(own * 0.9999F)]));
  return result;
}

/// Some columns' values, [unit][column], and what multiplies their squared totals, [class][column].
struct Contrasts::Panel {
  Buffer<float> values;
  Buffer<float> factors;
  Buffer<float> totals;
  std::vector<double> by_unit;
};

Contrasts::Contrasts(const Labels& labels, Index n_permutations, Key seed)
    : units_(labels),
      n_classes_(labels.n_classes()),
      variance_shares_(units_.n_strata() * n_classes_),
      class_weights_(n_classes_, 1) {
  const Index n = units_.size();
  for (Index unit = 0; unit < n; ++unit) {
    ++variance_shares_[units_.strata[unit] * n_classes_ + units_.y[unit]];
    class_weights_[units_.y[unit]] -= 1 / static_cast<double>(n);
  }
  for (Index at = 0; at < std::ssize(variance_shares_); ++at) {
    const auto size =
        static_cast<double>(units_.starts[at / n_classes_ + 1] - units_.starts[at / n_classes_]);
    variance_shares_[at] *= (size - variance_shares_[at]) / (size * std::max(size - 1, 1.0));
  }

  const std::vector<bool> all(n, true);
  add_labeling(units_.y, all, 1);
  Labels halved = labels;
  if (labels.n_groups() < kFewestGroupsToHalve) halved.groups.clear();
  for (Index i = 0; i < kHalfSamples; ++i) {
    std::vector<bool> used(n);
    const Split split =
        split_rows(numbers_below(labels.n_rows()), 0.5, halved, derive(seed, Stream::halves, i));
    for (const Index row : split.train) used[units_.of_row[row]] = true;
    add_labeling(units_.y, used, std::numbers::sqrt2);
  }
  std::vector<int> y = units_.y;
  Random random(derive(seed, Stream::permutations));
  for (Index i = 0; i < n_permutations; ++i) {
    for (Index stratum = 0; stratum < units_.n_strata(); ++stratum) {
      std::span own(y.begin() + units_.starts[stratum], y.begin() + units_.starts[stratum + 1]);
      random.shuffle(own);
    }
    add_labeling(y, all, 1);
  }
}

/// Indicators of the classes, centred among the used units of each stratum.
void Contrasts::add_labeling(const std::vector<int>& y, const std::vector<bool>& used,
                             double factor) {
  ++n_labelings_;
  for (int k = 1; k < n_classes_; ++k) {
    for (Index stratum = 0; stratum < units_.n_strata(); ++stratum) {
      double share = 0;
      double count = 0;
      for (Index unit = units_.starts[stratum]; unit < units_.starts[stratum + 1]; ++unit) {
        if (used[unit]) share += ((y[unit] == k ? 1 : 0) - share) / ++count;
      }
      for (Index unit = units_.starts[stratum]; unit < units_.starts[stratum + 1]; ++unit) {
        indicators_.push_back(
            used[unit] ? static_cast<float>(factor * ((y[unit] == k ? 1 : 0) - share)) : 0);
      }
    }
  }
}

void Contrasts::read_column(const float* column, Index place, double least_variance,
                            Panel& panel) const {
  std::vector<double>& values = panel.by_unit;
  values.assign(units_.size(), 0);
  for (const Index unit : units_.of_row) values[unit] += *column++ / units_.n_rows[unit];
  std::vector<double> variances(n_classes_);
  double squares = 0;
  double least_squares = 0;
  for (Index stratum = 0; stratum < units_.n_strata(); ++stratum) {
    const Index first = units_.starts[stratum];
    const Index size = units_.starts[stratum + 1] - first;
    auto own = Eigen::ArrayXd::Map(&values[first], size);
    own -= own.mean();
    const double sum = own.square().sum();
    squares += sum;
    least_squares += least_variance * static_cast<double>(size - 1) *
                     Eigen::ArrayXd::Map(&units_.n_rows[first], size).inverse().mean();
    for (Index k = 0; k < n_classes_; ++k)
      variances[k] += sum * variance_shares_[stratum * n_classes_ + k];
  }
  for (Index unit = 0; unit < units_.size(); ++unit)
    panel.values[unit * kWidth + place] = static_cast<float>(values[unit]);
  for (Index k = 0; k < n_classes_; ++k) {
    const bool varies = variances[k] > 1e-9;
    panel.factors[k * kWidth + place] =
        varies ? static_cast<float>(class_weights_[k] / variances[k] * squares /
                                    std::max(squares, least_squares))
               : 0;
  }
}

void Contrasts::test_panel(Panel& panel, Index count, float* statistics, Histogram* permuted,
                           Job& job) const {
  const Index n = units_.size();
  const Index n_free = n_classes_ - 1;
  const Index step = ceil_div(240, n_free);
  const Index end = permuted != nullptr ? n_labelings_ : kStatistics;
  float* totals = room(panel.totals, step * n_free * kWidth);
  for (Index first = 0; first < end; first += step) {
    job.checkpoint();
    const Index n_labelings = std::min(step, end - first);
    multiply({&indicators_[first * n_free * n], n, 1, panel.values.data(), kWidth, totals, kWidth,
              n_labelings * n_free, n, kWidth});
    for (Index labeling = first; labeling < first + n_labelings; ++labeling) {
      // The totals sum to 0 over the classes, which gives the first's.
      Row of_first = Row::Zero();
      Row sums = Row::Zero();
      for (Index k = 0; k < n_free; ++k) {
        const auto own = Row::Map(totals + ((labeling - first) * n_free + k) * kWidth);
        of_first -= own;
        sums += own.square() * Row::Map(&panel.factors[(k + 1) * kWidth]);
      }
      sums += of_first.square() * Row::Map(panel.factors.data());
      for (Index j = 0; labeling < kStatistics && j < count; ++j)
        statistics[j * kStatistics + labeling] = sums[j];
      if (permuted == nullptr || (0 < labeling && labeling < kStatistics)) continue;
      for (Index j = 0; j < count; ++j) permuted->add(sums[j]);
    }
  }
}

std::vector<float> Contrasts::test(const float* columns, Index count, double least_variance,
                                   Histogram* permuted, Job& job) const {
  std::vector<float> statistics(count * kStatistics);
  std::vector<Panel> panels(job.n_threads());
  std::vector<Histogram> histograms(permuted != nullptr ? job.n_threads() : 0);
  const auto test_range = [&](Index begin, Index end, Index thread) {
    Panel& panel = panels[thread];
    room(panel.values, units_.size() * kWidth);
    room(panel.factors, n_classes_ * kWidth);
    for (Index j = begin; j < end; ++j)
      read_column(columns + j * std::ssize(units_.of_row), j - begin, least_variance, panel);
    test_panel(panel, end - begin, &statistics[begin * kStatistics],
               permuted != nullptr ? &histograms[thread] : nullptr, job);
  };
  job.for_ranges(count, kWidth, 20.0 * static_cast<double>(count * units_.size()), test_range);
  for (const Histogram& own : histograms) permuted->add(own);
  return statistics;
}

}  // namespace rpensemble::detail
