#include "inference/f_tests.hpp"

#include <algorithm>
#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

namespace rpensemble::detail {
namespace {

/// Columns that are multiplied together.
constexpr Index kWidth = 64;
constexpr Index kFewestSharing = 10;
/// Permuted residuals with fewer degrees of freedom have tails that are too heavy.
constexpr double kFewestPermutedDegrees = 15;
constexpr double kMostPriorDegrees = 1000;

using Lanes = Eigen::Array<float, kWidth, 1>;

/// Of the variance that the levels explain, as a share of all.
double explained_share(const Contrasts::Fit& fit, const VariancePrior& prior) {
  return fit.between / (fit.between + fit.residual + prior.degrees * prior.variance + 1e-300);
}

/// The chance of an F at least so large.
double f_tail(double f, double above, double below) {
  return Eigen::numext::betainc(below / 2, above / 2, below / (below + above * f));
}

/// The mean and the variance of the logarithm of a mean square whose expectation is 1.
Eigen::Array2d log_moments(double degrees) {
  return {Eigen::numext::digamma(degrees / 2) - std::log(degrees / 2),
          Eigen::numext::zeta(2.0, degrees / 2)};
}

}  // namespace

double f_test(const Contrasts::Fit& fit, Index n_contrasts, const VariancePrior& prior) {
  if (!(fit.between > 0)) return 1;
  const double degrees = fit.degrees + prior.degrees;
  const double variance = (fit.residual + prior.degrees * prior.variance) / degrees;
  return f_tail(ratio(fit.between / variance, n_contrasts), static_cast<double>(n_contrasts),
                1 / (1 / degrees + 1 / fit.useful_degrees - 1 / fit.degrees));
}

std::vector<VariancePrior> share_variances(const std::vector<Contrasts::Fit>& fits,
                                           const std::vector<double>& scales) {
  std::vector<VariancePrior> priors(fits.size());
  Rows sharing = numbers_where(std::ssize(fits),
                               [&](Index j) { return scales[j] > 0 && fits[j].degrees > 0; });
  const auto log_variance = [&](Index j) {
    return std::log(fits[j].residual / fits[j].degrees) + 2 * std::log(scales[j]);
  };
  std::vector<Eigen::Array2d> moments(fits.size());
  Eigen::Array2d known = {0, 0};
  for (double last = 0; const Index j : sharing) {
    if (std::exchange(last, fits[j].degrees) != fits[j].degrees) known = log_moments(last);
    moments[j] = known;
  }
  double degrees = 0;
  double log_prior = 0;
  for (int round = 0; round < 3; ++round) {
    if (std::ssize(sharing) < kFewestSharing) return priors;
    const auto logs = collect(sharing, [&](Index j) { return log_variance(j) - moments[j][0]; });
    const double by_chance =
        as_array(collect(sharing, [&](Index j) { return moments[j][1]; })).mean();
    const double spread = (as_array(logs) - as_array(logs).mean()).square().mean();
    // Variances that agree better than chance allows were made equal, and then tell nothing.
    // Those that differ vastly are in different units.
    if (spread < by_chance / 2 || (round == 2 && spread > by_chance + 3)) return priors;
    // The excess is itself uncertain. Twice the inverse of the trigamma function follows, to 5%.
    const double excess = std::max(spread - by_chance, by_chance / std::sqrt(sharing.size()) / 4);
    degrees =
        std::min(excess < 1 ? 2 / excess + 0.9 : 2.9 / std::pow(excess, 0.62), kMostPriorDegrees);
    log_prior = as_array(logs).mean() + log_moments(degrees)[0];
    const double rare = ratio(0.25, sharing.size());
    std::erase_if(sharing, [&](Index j) {
      const double distance = log_variance(j) - log_prior;
      if (std::abs(distance) < std::sqrt(spread)) return false;
      const double tail = f_tail(std::exp(distance), fits[j].degrees, degrees);
      return !(rare < tail && tail < 1 - rare / 100);
    });
  }
  for (const Index j : sharing)
    priors[j] = {degrees, std::exp(log_prior - 2 * std::log(scales[j]))};
  return priors;
}

/// How often statistics from 0 to 1 reached each value.
class Resampling::Histogram {
 public:
  void add(float statistic) { ++counts_[bin_of(statistic)]; }
  void add(const Histogram& other) { as_array(counts_) += as_array(other.counts_); }
  /// From now on each bin counts the higher ones too.
  void accumulate() { std::partial_sum(counts_.rbegin(), counts_.rend(), counts_.rbegin()); }
  /// Rounding must not part a statistic from those that equal it.
  double n_reaching(double statistic) const {
    return static_cast<double>(counts_[bin_of(static_cast<float>(statistic * 0.9999))]);
  }

 private:
  static constexpr Index kBins = 16'384;
  static Index bin_of(float statistic) {
    return static_cast<Index>(std::min(kBins - 1.0F, statistic * kBins));
  }

  std::vector<Index> counts_ = std::vector<Index>(kBins);
};

/// What multiplies a column's sum of squared contrasts, and where that goes when permuted.
struct Resampling::Column {
  float on_halves = 0;
  float permuted = 0;
  /// Its prior would let real effects show through permuted labels, so its residuals are permuted.
  bool is_moderated = false;
};

Resampling::Resampling(const Contrasts& contrasts, Index n_permutations, Key seed)
    : contrasts_(contrasts), n_arrangements_(contrasts.study().n_permutations()) {
  const Study& study = contrasts.study();
  const std::vector<Index>& strata = contrasts.strata();
  for (Index i = 0; i < kHalfSamples; ++i) {
    std::vector<bool> is_used(study.n_rows());
    for (const Index row : study.half(derive(seed, Stream::halves, i))) is_used[row] = true;
    Eigen::MatrixXd half = contrasts.basis() * std::numbers::sqrt2;
    for (Index term = 0; term < half.rows(); ++term) {
      if (!is_used[contrasts.first_row(term)]) half.row(term).setConstant(std::nan(""));
    }
    for (auto contrast : half.colwise()) contrasts.centre(contrast);
    add_labeling(half);
  }
  Random random(derive(seed, Stream::permutations));
  Rows order = numbers_below(contrasts.n_terms());
  for (Index i = 0; i < n_permutations && ratio(i, 20) < n_arrangements_; ++i) {
    for (std::size_t s = 0; s + 1 < strata.size(); ++s) {
      auto own = std::span(order).subspan(strata[s], strata[s + 1] - strata[s]);
      random.shuffle(own);
    }
    // The true labels would bring the real effects with them, which shows among a few rows.
    const Eigen::MatrixXd permuted = contrasts.basis()(order, kAll);
    if ((contrasts.basis().transpose() * permuted.col(0)).squaredNorm() < 0.99)
      add_labeling(permuted);
  }
}

void Resampling::add_labeling(const Eigen::MatrixXd& basis) {
  ++n_labelings_;
  for (const double value : basis.reshaped()) labelings_.push_back(static_cast<float>(value));
}

std::vector<Contrasts::Fit> Resampling::fit(std::span<const float> columns, Job& job) const {
  const Index n = contrasts_.study().n_rows();
  std::vector<Contrasts::Fit> fits(columns.size() / n);
  job.for_each(std::ssize(fits), 20.0 * static_cast<double>(columns.size()), [&](Index j, Index) {
    fits[j] = contrasts_.fit(std::vector<double>(&columns[j * n], &columns[j * n] + n));
  });
  return fits;
}

std::vector<float> Resampling::resample(std::span<const float> columns,
                                        const std::vector<Column>& plans,
                                        std::vector<Histogram>& histograms, Job& job) const {
  const Index n_rows = contrasts_.study().n_rows();
  const Index n = contrasts_.n_terms();
  const Index count = contrasts_.count();
  const Index step = ceil_div(240, count);
  const Index n_used = histograms.empty() ? kHalfSamples : n_labelings_;
  const Eigen::MatrixXf basis = contrasts_.basis().cast<float>();
  std::vector<float> on_halves(plans.size() * kHalfSamples);
  std::vector<std::vector<Histogram>> by_thread(job.n_threads(), histograms);
  const auto resample_range = [&](Index begin, Index end, Index thread) {
    Buffer<float> terms(n * kWidth);
    Buffer<float> totals(step * count * kWidth);
    for (Index j = begin; j < end; ++j) {
      const float* column = &columns[j * n_rows];
      Eigen::MatrixXf::Map(terms.data(), kWidth, n).row(j - begin) =
          contrasts_.terms(std::vector<double>(column, column + n_rows)).cast<float>();
    }
    for (Index first = 0, n_labelings = 0; first < n_used; first += n_labelings) {
      job.checkpoint();
      n_labelings = std::min(step, (first < kHalfSamples ? kHalfSamples : n_used) - first);
      for (Index j = begin; first == kHalfSamples && j < end; ++j) {
        auto own = Eigen::MatrixXf::Map(terms.data(), kWidth, n).row(j - begin);
        if (plans[j].is_moderated)
          own -= (basis * (basis.transpose() * own.transpose()).eval()).eval();
      }
      multiply(packed_product(&labelings_[first * count * n], terms.data(), totals.data(),
                              n_labelings * count, n, kWidth));
      for (Index labeling = first; labeling < first + n_labelings; ++labeling) {
        Lanes sums = Lanes::Zero();
        for (Index c = 0; c < count; ++c)
          sums += Lanes::Map(&totals[((labeling - first) * count + c) * kWidth]).square();
        for (Index j = begin; labeling < kHalfSamples && j < end; ++j)
          on_halves[j * kHalfSamples + labeling] = sums[j - begin] * plans[j].on_halves;
        for (Index j = begin; labeling >= kHalfSamples && j < end; ++j)
          by_thread[thread][plans[j].is_moderated ? 1 : 0].add(sums[j - begin] * plans[j].permuted);
      }
    }
  };
  job.for_ranges(std::ssize(plans), kWidth, 20.0 * static_cast<double>(columns.size()),
                 resample_range);
  for (const std::vector<Histogram>& found : by_thread) {
    for (std::size_t i = 0; i < found.size(); ++i) histograms[i].add(found[i]);
  }
  return on_halves;
}

// A permuted statistic of any column counts, so the p-values are uniform on average over the
// columns, which is all that a false discovery rate needs.
Resampling::Tests Resampling::test(std::span<const float> columns,
                                   const std::vector<double>& scales, Job& job) const {
  const std::vector<Contrasts::Fit> fits = fit(columns, job);
  const std::vector<VariancePrior> priors = share_variances(fits, scales);
  const auto count = static_cast<double>(contrasts_.count());
  // From a share of the variance to about chi-squared, and from that to the histogram's range.
  std::array<double, 2> ranges = {1, 1};
  const auto degrees_of = [&](std::size_t j) {
    return fits[j].degrees + priors[j].degrees + count;
  };
  const auto kind_of = [&](std::size_t j) { return priors[j].degrees > 0 ? 1 : 0; };
  for (std::size_t j = 0; j < fits.size(); ++j)
    ranges[kind_of(j)] = std::max(ranges[kind_of(j)], std::min(degrees_of(j), 128 + 4 * count));
  std::vector<Column> plans(fits.size());
  std::array<double, 2> n_columns = {};
  for (std::size_t j = 0; j < fits.size(); ++j) {
    if (fits[j].total == 0) continue;
    const double prior = priors[j].degrees * priors[j].variance;
    const double scale = kind_of(j) == 1 ? 1 + count / fits[j].degrees : 1;
    const double permuted = kind_of(j) == 1 ? fits[j].residual * scale : fits[j].total;
    plans[j] = {static_cast<float>(degrees_of(j) / (fits[j].total + prior)),
                static_cast<float>(degrees_of(j) * scale / (permuted + prior) / ranges[kind_of(j)]),
                kind_of(j) == 1};
    ++n_columns[kind_of(j)];
  }
  std::vector<Histogram> histograms(2);
  Tests tests = {std::vector<double>(fits.size(), 1), resample(columns, plans, histograms, job)};
  for (Histogram& histogram : histograms) histogram.accumulate();

  const auto n_drawn = static_cast<double>(std::max<Index>(n_labelings_ - kHalfSamples, 1));
  const double repeats = std::max(2 * n_drawn / n_arrangements_, 1.0);
  job.for_each(std::ssize(fits), 500.0 * static_cast<double>(fits.size()), [&](Index j, Index) {
    if (fits[j].total == 0) return;
    const int kind = kind_of(j);
    const double n_reaching = histograms[kind].n_reaching(explained_share(fits[j], priors[j]) *
                                                          degrees_of(j) / ranges[kind]);
    // The count is lowered by its own noise, which would only ever raise the larger of the two.
    const bool is_checked = kind == 0 || fits[j].degrees >= kFewestPermutedDegrees;
    const double permuted =
        !is_checked ? 0
                    : (n_reaching - std::sqrt(n_reaching * repeats)) / n_drawn / n_columns[kind];
    tests.p_values[j] = std::min(std::max({f_test(fits[j], contrasts_.count(), priors[j]), permuted,
                                           scales[j] > 0 ? 0 : 1 / n_arrangements_}),
                                 1.0);
  });
  return tests;
}

Resampling::Tests Resampling::test_roughly(std::span<const float> columns, double least_variance,
                                           Job& job) const {
  const auto count = static_cast<double>(contrasts_.count());
  std::vector<Column> plans;
  std::vector<double> p_values;
  const double least = least_variance * contrasts_.sampling_variance();
  for (const Contrasts::Fit& found : fit(columns, job)) {
    const double variance =
        std::max((found.between + found.residual) / (found.degrees + count), least);
    plans.push_back({static_cast<float>(1 / variance)});
    p_values.push_back(std::max(Eigen::numext::igammac(count / 2, found.between / variance / 2),
                                1 / n_arrangements_));
  }
  std::vector<Histogram> none;
  return {std::move(p_values), resample(columns, plans, none, job)};
}

}  // namespace rpensemble::detail
