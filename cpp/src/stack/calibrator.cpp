#include "stack/calibrator.hpp"

#include <algorithm>
#include <cmath>

namespace rpensemble::detail {
namespace {

// A hundred rows cannot settle dozens of free weights. So each family is first calibrated alone,
// and the weights are shrunk towards an average in which each counts by a power of its likelihood.
constexpr double kTempering = 0.35;
constexpr double kUsualWeight = 1;
constexpr double kPrecisionAlone = 0.25;
constexpr double kPrecisionTogether = 16;
constexpr double kOffsetPrecision = 1;
/// Alone, a family keeps some weight, so that its threshold exists.
constexpr double kLeastWeightAlone = 0.01;
/// A few dozen parameters are settled long before this many rows times classes.
constexpr Index kMostEntries = 40'000;

/// Log class frequencies, shrunk towards equal ones by as much as chance could explain.
std::vector<double> shrunk_log_priors(const Labels& labels) {
  const auto n_classes = static_cast<double>(labels.n_classes());
  const double expected = static_cast<double>(labels.n_rows()) / n_classes;
  double chi_squared = 0;
  for (const Index count : labels.counts) {
    chi_squared += std::pow(static_cast<double>(count) - expected, 2) / expected;
  }
  const double kept = chi_squared > n_classes ? 1 - n_classes / chi_squared : 0;
  std::vector<double> result;
  result.reserve(labels.counts.size());
  for (const Index count : labels.counts)
    result.push_back(kept * std::log(static_cast<double>(count) / expected));
  return result;
}

}  // namespace

/// Some rows' evidence for the tested classes, as fit_logistic takes it.
struct Calibrator::Table {
  std::vector<double> evidence;
  std::vector<int> y;
  /// The log frequencies of the classes in these rows.
  std::vector<double> log_shares;
};

Calibrator::Calibrator(const Problem& problem, std::vector<const LearnerFit*> fits,
                       Combination combination, Job& job)
    : problem_(problem),
      fits_(std::move(fits)),
      combination_(combination),
      links_(fits_.size()),
      covered_(numbers_below(problem.n_rows())),
      log_priors_(shrunk_log_priors(problem.labels)),
      // Rows of one group repeat each other to an unknown degree, between not at all and wholly.
      // They are discounted by the geometric mean of the two.
      redundancy_(std::sqrt(static_cast<double>(problem.n_rows()) /
                            static_cast<double>(problem.labels.n_groups()))),
      evidence_(problem.n_rows() * n_families() * problem.n_classes()) {
  std::erase_if(covered_, [&](Index row) { return !fits_[0]->held_out.covers(row); });
  std::vector<bool> tested(problem.n_classes());
  for (const Index row : covered_) tested[problem.labels.y[row]] = true;
  for (int k = 0; k < problem.n_classes(); ++k) {
    if (tested[k]) tested_.push_back(k);
  }
  job.for_each(n_families(), 50.0 * static_cast<double>(evidence_.size()), [&](Index m, Index) {
    links_[m] = Link::fit(fits_[m]->scorer->kind(), fits_[m]->held_out, problem.labels);
    for (const Index row : covered_) {
      double* own = &evidence_[(row * n_families() + m) * problem.n_classes()];
      fits_[m]->held_out.mean(row, own);
      links_[m].apply(own, own);
    }
  });
}

void Calibrator::half_evidence(Index row, Index family, int half, double* out) const {
  fits_[family]->held_out.half_mean(row, half, out);
  links_[family].apply(out, out);
}

Calibrator::Table Calibrator::tabulate(const Rows& rows) const {
  Rows used;
  if (informative()) std::ranges::set_intersection(rows, covered_, std::back_inserter(used));
  const Index n_classes = std::ssize(tested_);
  used = subsample(used, std::max(20 * n_classes, kMostEntries / std::max<Index>(n_classes, 1)),
                   problem_.labels, 0);
  Table table = {.log_shares = std::vector<double>(n_classes)};
  for (const Index row : used) {
    table.y.push_back(static_cast<int>(std::ranges::lower_bound(tested_, problem_.labels.y[row]) -
                                       tested_.begin()));
    ++table.log_shares[table.y.back()];
  }
  for (double& share : table.log_shares) share = std::log(std::max(share, 0.5));
  table.evidence.reserve(n_families() * n_classes * used.size());
  for (Index m = 0; m < n_families(); ++m) {
    for (const int k : tested_) {
      for (const Index row : used) table.evidence.push_back(evidence(row, m)[k]);
    }
  }
  return table;
}

/// On the families from `first` on. The rows' own class frequencies are taken out of the offsets,
/// and those of all rows put in, so that leaving rows out does not lean against their classes.
LogisticFit Calibrator::regress(const Table& table, Index first, const std::vector<double>& mean,
                                double precision, const Coefficients* start, Job& job) const {
  if (table.y.empty()) return {{mean, log_priors_}};
  const LogisticPrior prior = {.mean = {mean, table.log_shares},
                               .weight_precision = precision * redundancy_,
                               .offset_precision = kOffsetPrecision * redundancy_,
                               .least_weight = mean.size() == 1 ? kLeastWeightAlone : 0};
  Coefficients from = prior.mean;
  if (start != nullptr) from.weights = start->weights;
  for (std::size_t i = 0; start != nullptr && i < tested_.size(); ++i) {
    from.offsets[i] += start->offsets[tested_[i]] - log_priors_[tested_[i]];
  }
  const std::size_t size = table.y.size() * tested_.size();
  LogisticFit fit =
      fit_logistic(std::span(table.evidence).subspan(first * size, mean.size() * size), table.y,
                   prior, from, job);
  std::vector<double> offsets = log_priors_;
  for (std::size_t i = 0; i < tested_.size(); ++i) {
    offsets[tested_[i]] += fit.coefficients.offsets[i] - table.log_shares[i];
  }
  fit.coefficients.offsets = std::move(offsets);
  return fit;
}

std::vector<LogisticFit> Calibrator::fit_alone(const Table& table, const Calibration* start,
                                               Job& job) const {
  std::vector<LogisticFit> alone(n_families());
  job.for_each(
      n_families(), 100.0 * static_cast<double>(table.evidence.size()), [&](Index m, Index) {
        alone[m] = regress(table, m, {kUsualWeight}, kPrecisionAlone,
                           start != nullptr ? &start->alone[m].coefficients : nullptr, job);
      });
  return alone;
}

std::vector<LogisticFit> Calibrator::fit_alone(Job& job) const {
  return fit_alone(tabulate(covered_), nullptr, job);
}

double Calibrator::gain(Job& job) const {
  const Table table = tabulate(covered_);
  if (table.y.empty()) return 0;
  const auto n = static_cast<double>(table.y.size());
  double entropy = std::log(n);
  for (const int label : table.y) entropy -= table.log_shares[label] / n;
  return entropy - fit_alone(table, nullptr, job)[0].loss / n;
}

std::vector<double> Calibrator::plausibilities(const std::vector<LogisticFit>& alone) const {
  const double least = std::ranges::min(alone, {}, &LogisticFit::loss).loss;
  std::vector<double> shares;
  shares.reserve(alone.size());
  for (const LogisticFit& fit : alone)
    shares.push_back(std::exp(kTempering / redundancy_ * (least - fit.loss)));
  normalise_votes(shares);
  return shares;
}

Coefficients Calibrator::only(const Calibration& calibration, Index family) const {
  const Coefficients& own = calibration.alone[family].coefficients;
  Coefficients result = {std::vector<double>(n_families()), own.offsets};
  result.weights[family] = own.weights[0];
  return result;
}

Calibration Calibrator::fit(const Rows& rows, const Calibration* start, Job& job) const {
  const Table table = tabulate(rows);
  Calibration result = {.alone = fit_alone(table, start, job)};
  std::vector<double> mean = plausibilities(result.alone);
  if (combination_ == Combination::best || n_families() == 1) {
    result.together = only(result, first_largest(mean));
    return result;
  }
  for (Index m = 0; m < n_families(); ++m) mean[m] *= result.alone[m].coefficients.weights[0];
  result.together = regress(table, 0, mean, kPrecisionTogether,
                            start != nullptr ? &start->together : nullptr, job)
                        .coefficients;
  return result;
}

}  // namespace rpensemble::detail
