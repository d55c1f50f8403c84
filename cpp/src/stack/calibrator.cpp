#include "stack/calibrator.hpp"

#include "support/votes.hpp"

namespace rpensemble::detail {
namespace {

// A hundred rows cannot settle dozens of free weights. So each family is first calibrated alone,
// and the weights are shrunk towards an average in which each counts by a power of its likelihood.
// These were set on the design sets of docs/benchmarks.md.
constexpr double kTempering = 0.35;
constexpr double kUsualWeight = 1;
constexpr double kPrecisionAlone = 0.25;
constexpr double kPrecisionTogether = 16;
constexpr double kOffsetPrecision = 1;
/// A few dozen parameters are settled long before this many rows times outputs.
constexpr Index kMostEntries = 40'000;

}  // namespace

/// Some rows, and their evidence as fit_regression takes it.
struct Calibrator::Table {
  Rows rows;
  Eigen::MatrixXd evidence;
};

Calibrator::Calibrator(const Problem& problem, std::span<const FamilyFit> fits,
                       Combination combination, Job& job)
    : problem_(problem),
      outcome_(problem.study.outcome()),
      combination_(combination),
      links_(fits.size()),
      covered_(fits[0].held_out.covered()),
      n_tested_levels_(outcome_.levels().count() -
                       std::ranges::count(outcome_.levels().of_rows(covered_).sizes, 0)),
      baseline_(outcome_.baseline()),
      redundancy_(problem.study.redundancy()),
      evidence_(fits.size(), RowMatrix(problem.n_rows(), problem.n_outputs())) {
  const double cost = 50.0 * static_cast<double>(n_families() * evidence_[0].size());
  job.for_each(n_families(), cost, [&](Index m, Index) {
    const RowMatrix scores = fits[m].held_out.scores(covered_);
    links_[m] = outcome_.link(fits[m].scorer->kind(), covered_, scores);
    for (Index i = 0; i < scores.rows(); ++i)
      links_[m].apply(&scores(i, 0), &evidence_[m](covered_[i], 0));
  });
}

Calibrator::Table Calibrator::tabulate(const Rows& rows) const {
  if (!informative()) return {};
  Rows used;
  std::ranges::set_intersection(rows, covered_, std::back_inserter(used));
  Table table = {problem_.study.sample(
      used, std::max(20 * n_tested_levels_, kMostEntries / n_tested_levels_), 0)};
  table.evidence.resize(std::ssize(table.rows) * problem_.n_outputs(), n_families());
  for (Index m = 0; m < n_families(); ++m) {
    Eigen::MatrixXd::Map(table.evidence.col(m).data(), std::ssize(table.rows),
                         problem_.n_outputs()) = evidence_[m](table.rows, kAll);
  }
  return table;
}

/// On the families from `first` on.
RegressionFit Calibrator::regress(const Table& table, Index first, const std::vector<double>& mean,
                                  double precision, const Coefficients* start, Job& job) const {
  const RegressionPrior prior = {.mean = {mean, std::vector<double>(problem_.n_outputs())},
                                 .weight_precision = precision * redundancy_,
                                 .offset_precision = kOffsetPrecision * redundancy_,
                                 .least_weight = mean.size() == 1 ? kLeastWeightAlone : 0};
  if (table.rows.empty()) return {prior.mean};
  return fit_regression(table.evidence.middleCols(first, std::ssize(mean)),
                        *outcome_.loss(table.rows, covered_), prior,
                        start != nullptr ? *start : prior.mean, job);
}

std::vector<RegressionFit> Calibrator::fit_alone(const Table& table, const Calibration* start,
                                                 Job& job) const {
  std::vector<RegressionFit> alone(n_families());
  const double cost = 100.0 * static_cast<double>(table.evidence.size());
  job.for_each(n_families(), cost, [&](Index m, Index) {
    alone[m] = regress(table, m, {kUsualWeight}, kPrecisionAlone,
                       start != nullptr ? &start->alone[m].coefficients : nullptr, job);
  });
  return alone;
}

std::vector<RegressionFit> Calibrator::fit_alone(Job& job) const {
  return fit_alone(tabulate(covered_), nullptr, job);
}

double Calibrator::gain(Job& job) const {
  const Table table = tabulate(covered_);
  const Index n = std::ssize(table.rows);
  if (n == 0) return 0;
  const double blind =
      outcome_.loss(table.rows, covered_)->value(Eigen::MatrixXd::Zero(n, problem_.n_outputs()));
  return (blind - std::ranges::min(fit_alone(table, nullptr, job), {}, &RegressionFit::loss).loss) /
         static_cast<double>(n);
}

std::vector<double> Calibrator::plausibilities(const std::vector<RegressionFit>& alone) const {
  const double least = std::ranges::min(alone, {}, &RegressionFit::loss).loss;
  std::vector<double> shares = collect(alone, [&](const RegressionFit& fit) {
    return std::exp(kTempering / redundancy_ * (least - fit.loss));
  });
  normalise_votes(shares);
  return shares;
}

Coefficients Calibrator::only(const Calibration& calibration, Index family) const {
  const Coefficients& alone = calibration.alone[family].coefficients;
  Coefficients result = {std::vector<double>(n_families()), alone.offsets};
  result.weights[family] = alone.weights[0];
  return result;
}

std::vector<double> Calibrator::offsets(const Coefficients& coefficients) const {
  std::vector<double> sums = baseline_;
  as_array(sums) += as_array(coefficients.offsets);
  return sums;
}

RowMatrix Calibrator::outputs(const Rows& rows, const Coefficients& coefficients) const {
  RowMatrix sums = RowMatrix::Map(offsets(coefficients).data(), 1, problem_.n_outputs())
                       .replicate(std::ssize(rows), 1);
  for (Index m = 0; m < n_families(); ++m) {
    if (coefficients.weights[m] != 0) sums += coefficients.weights[m] * evidence_[m](rows, kAll);
  }
  return sums;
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
  const Coefficients* earlier = start != nullptr ? &start->together : nullptr;
  result.together = regress(table, 0, mean, kPrecisionTogether, earlier, job).coefficients;
  return result;
}

}  // namespace rpensemble::detail
