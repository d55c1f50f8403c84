#include "inference/contrasts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rpensemble::detail {
namespace {

/// Columns that are tested together.
constexpr Index kWidth = 64;

using Row = Eigen::Array<float, kWidth, 1>;

}  // namespace

bool Contrasts::align(std::span<double> by_row) const {
  if (units_.n_strata() == 1) return false;
  std::vector<double> means(units_.n_strata());
  std::vector<double> counts(units_.n_strata());
  for (Index row = 0; row < std::ssize(by_row); ++row) {
    const Index stratum = units_.strata[units_.of_row[row]];
    if (!std::isnan(by_row[row]))
      means[stratum] += (by_row[row] - means[stratum]) / ++counts[stratum];
  }
  for (Index row = 0; row < std::ssize(by_row); ++row)
    by_row[row] -= means[units_.strata[units_.of_row[row]]];
  return true;
}

void Histogram::add(const Histogram& other) { as_array(counts_) += as_array(other.counts_); }

std::vector<double> Histogram::n_reaching(std::span<const float> statistics) const {
  std::vector<Index> tails(kBins);
  std::partial_sum(counts_.rbegin(), counts_.rend(), tails.rbegin());
  // Rounding must not part a statistic from those that equal it.
  return collect(statistics,
                 [&](float value) { return static_cast<double>(tails[bin_of(value * 0.9999F)]); });
}

/// Some columns' values, [unit][column], and what multiplies their squared totals, [level][column].
struct Contrasts::Slab {
  Buffer<float> values;
  Buffer<float> factors;
  Buffer<float> totals;
  std::vector<double> by_unit;
};

Contrasts::Contrasts(const Study& study, Index n_permutations, Key seed)
    : units_(study.units()),
      n_levels_(study.levels().count()),
      variance_shares_(units_.n_strata() * n_levels_),
      level_weights_(n_levels_, 1) {
  const Index n = units_.size();
  Rows y = study.levels().of_rows(units_.first_rows).of_row;
  for (Index unit = 0; unit < n; ++unit) {
    ++variance_shares_[units_.strata[unit] * n_levels_ + y[unit]];
    level_weights_[y[unit]] -= 1 / static_cast<double>(n);
  }
  for (Index at = 0; at < std::ssize(variance_shares_); ++at) {
    const auto size =
        static_cast<double>(units_.starts[at / n_levels_ + 1] - units_.starts[at / n_levels_]);
    variance_shares_[at] *= (size - variance_shares_[at]) / (size * std::max(size - 1, 1.0));
  }

  const std::vector<bool> all(n, true);
  add_labeling(y, all, 1);
  for (Index i = 0; i < kHalfSamples; ++i) {
    std::vector<bool> used(n);
    for (const Index row : study.half(derive(seed, Stream::halves, i)))
      used[units_.of_row[row]] = true;
    add_labeling(y, used, std::numbers::sqrt2);
  }
  Random random(derive(seed, Stream::permutations));
  for (Index i = 0; i < n_permutations; ++i) {
    units_.shuffle(y, random);
    add_labeling(y, all, 1);
  }
}

/// Indicators of the levels, centred among the used units of each stratum.
void Contrasts::add_labeling(const Rows& y, const std::vector<bool>& used, double factor) {
  ++n_labelings_;
  for (int k = 1; k < n_levels_; ++k) {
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
                            Slab& slab) const {
  std::vector<double>& values = slab.by_unit;
  values.assign(units_.size(), 0);
  for (const Index unit : units_.of_row) values[unit] += *column++ / units_.n_rows[unit];
  std::vector<double> variances(n_levels_);
  double squares = 0;
  double least_squares = 0;
  for (Index stratum = 0; stratum < units_.n_strata(); ++stratum) {
    const Index first = units_.starts[stratum];
    const Index size = units_.starts[stratum + 1] - first;
    auto part = Eigen::ArrayXd::Map(&values[first], size);
    part -= part.mean();
    const double sum = part.square().sum();
    squares += sum;
    least_squares += least_variance * static_cast<double>(size - 1) *
                     Eigen::ArrayXd::Map(&units_.n_rows[first], size).inverse().mean();
    for (Index k = 0; k < n_levels_; ++k)
      variances[k] += sum * variance_shares_[stratum * n_levels_ + k];
  }
  for (Index unit = 0; unit < units_.size(); ++unit)
    slab.values[unit * kWidth + place] = static_cast<float>(values[unit]);
  for (Index k = 0; k < n_levels_; ++k) {
    const bool varies = variances[k] > 1e-9;
    slab.factors[k * kWidth + place] =
        varies ? static_cast<float>(level_weights_[k] / variances[k] * squares /
                                    std::max(squares, least_squares))
               : 0;
  }
}

void Contrasts::test_slab(Slab& slab, Index count, float* statistics, Histogram* permuted,
                          Job& job) const {
  const Index n = units_.size();
  const Index n_free = n_levels_ - 1;
  const Index step = ceil_div(240, n_free);
  const Index end = permuted != nullptr ? n_labelings_ : kStatistics;
  float* totals = room(slab.totals, step * n_free * kWidth);
  for (Index first = 0; first < end; first += step) {
    job.checkpoint();
    const Index n_labelings = std::min(step, end - first);
    multiply(packed_product(&indicators_[first * n_free * n], slab.values.data(), totals,
                            n_labelings * n_free, n, kWidth));
    for (Index labeling = first; labeling < first + n_labelings; ++labeling) {
      // The totals sum to 0 over the levels, which gives the first's.
      Row of_first = Row::Zero();
      Row sums = Row::Zero();
      for (Index k = 0; k < n_free; ++k) {
        const auto total = Row::Map(totals + ((labeling - first) * n_free + k) * kWidth);
        of_first -= total;
        sums += total.square() * Row::Map(&slab.factors[(k + 1) * kWidth]);
      }
      sums += of_first.square() * Row::Map(slab.factors.data());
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
  std::vector<Slab> slabs(job.n_threads());
  std::vector<Histogram> histograms(permuted != nullptr ? job.n_threads() : 0);
  const auto test_range = [&](Index begin, Index end, Index thread) {
    Slab& slab = slabs[thread];
    room(slab.values, units_.size() * kWidth);
    room(slab.factors, n_levels_ * kWidth);
    for (Index j = begin; j < end; ++j)
      read_column(columns + j * std::ssize(units_.of_row), j - begin, least_variance, slab);
    test_slab(slab, end - begin, &statistics[begin * kStatistics],
              permuted != nullptr ? &histograms[thread] : nullptr, job);
  };
  job.for_ranges(count, kWidth, 20.0 * static_cast<double>(count * units_.size()), test_range);
  for (const Histogram& counts : histograms) permuted->add(counts);
  return statistics;
}

}  // namespace rpensemble::detail
